package stats

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/runfolder"
)

func faultMetric(name, title string) Metric {
	m := metric(name, title, Count, Neither, func(r *round) figure { return r.Measure(name) })
	m.total = name == runfolder.MessagesLost || name == runfolder.MessagesLate
	return m
}

// The metrics of runs with faults.
var (
	MessagesLost  = faultMetric(runfolder.MessagesLost, "Messages lost")
	MessagesLate  = faultMetric(runfolder.MessagesLate, "Messages late")
	ServersAway   = faultMetric(runfolder.ServersAway, "Servers away")
	serversScored = faultMetric(runfolder.ServersScored, "Servers scored")

	allFaults = []Metric{MessagesLost, MessagesLate, ServersAway, serversScored}
)

func isFault(name string) bool {
	return slices.ContainsFunc(allFaults, func(m Metric) bool { return m.Key == name })
}

// faultMetrics lists those that any run has.
func (s *Study) faultMetrics() []Metric {
	return slices.DeleteFunc(slices.Clone(allFaults), func(m Metric) bool {
		return !slices.ContainsFunc(s.Runs, func(r *Run) bool { return slices.Contains(r.Columns.Measures, m.Key) })
	})
}

func (s *Study) faults() Table {
	away := Measure{Column{Key: "mean_servers_away", Title: "Servers away in a round", Unit: Count}, func(r *Run) float64 {
		var counts []float64
		for i := range r.Rounds {
			if s.Measured(r) && r.Rounds[i].Round <= s.Until(r) {
				counts = append(counts, float64(ServersAway.Of(&r.Rounds[i])))
			}
		}
		return Mean(counts...).Mean
	}}
	sent, lost := s.Final(MessagesSent), s.Final(MessagesLost)
	if sent.Better = Neither; !slices.ContainsFunc(s.Runs, func(r *Run) bool { return !math.IsNaN(lost.Of(r)) }) {
		return s.Means("faults", "Faults "+s.When(), "", away)
	}
	return s.Means("faults", "Faults "+s.When(), "A late message was not lost, but missed its deadline.", sent, lost, s.Final(MessagesLate), away)
}

// ScoresOwnModels reports whether the run's test scores are over the servers' own models, and not of a global one.
func (r *Run) ScoresOwnModels() bool {
	return slices.ContainsFunc(r.Rounds, func(row round) bool { return row.ConsensusError.Finite() })
}

// Coverage says whose scores the study has, if absences, adversaries or eval.servers may leave some servers out.
func (s *Study) Coverage() string { return s.coverage(s.measured) }

// CoverageByRound is Coverage for a curve.
func (s *Study) CoverageByRound() string { return s.coverage((*Run).tested) }

func (s *Study) coverage(rounds func(*Run) []round) string {
	var absences, sampled, honestOnly, attacked bool
	var scored, servers []int
	own, counted := 0, true
	for _, r := range s.started() {
		attacked = attacked || len(r.Setup.Adversaries) > 0
		if !r.ScoresOwnModels() {
			continue
		}
		own, honestOnly = own+1, honestOnly || len(r.Setup.Adversaries) > 0
		tested, _ := strconv.Atoi(r.Setting("eval.servers")) // 0 is all
		sampled = sampled || tested > 0 && tested < r.Setup.Servers
		thinned := r.isSet("network.churn.leave") || r.isSet("network.absences")
		absences = absences || thinned && r.isSet("model.init") // only those with no global model have that key
		for _, row := range rounds(r) {
			count := serversScored.Of(&row)
			if !count.Finite() { // the first release did not count
				count, counted = figure(r.Setup.Servers), counted && !thinned && len(r.Setup.Adversaries) == 0 && !r.isSet("eval.servers")
			}
			scored, servers = append(scored, int(count)), append(servers, r.Setup.Servers)
		}
	}
	var sentences []string
	if honestOnly || absences || sampled {
		sentence := choice(own < len(s.started()), "Where servers keep their own models, scores", "Scores") + " cover only " +
			choice(sampled, "a sample of ", "") + "the " + choice(honestOnly, "honest ", "") + "servers" + choice(absences, " that were present", "")
		if counted && len(scored) > 0 {
			sentence += fmt.Sprintf(": %s of %s", span(scored), span(servers))
		}
		sentences = append(sentences, sentence+".")
	}
	if attacked && !honestOnly {
		sentences = append(sentences, "Test scores are of the global model, and all others of the honest servers only.")
	}
	return strings.Join(sentences, " ")
}

func choice(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (r *Run) isSet(key string) bool {
	return !slices.Contains([]string{Unset, "0", "[]"}, r.Setting(key))
}

// ServerName is a server's number, with its site or label if it has one.
func (r *Run) ServerName(server int) string {
	if server >= 0 && server < len(r.Setup.Labels) && r.Setup.Labels[server] != fmt.Sprint(server) {
		return fmt.Sprintf("%d (%s)", server, r.Setup.Labels[server])
	}
	return fmt.Sprint(server)
}

// Adversaries lists the first of the run's adversaries.
func (r *Run) Adversaries() string {
	const most = 30
	all := r.Setup.Adversaries
	var names []string
	for _, server := range all[:min(most, len(all))] {
		names = append(names, r.ServerName(server))
	}
	return strings.Join(names, ", ") + choice(len(all) > most, fmt.Sprintf(" and %d more, all in setup.json", len(all)-most), "")
}
