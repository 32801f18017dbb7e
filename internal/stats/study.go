// Package stats compares runs. It groups those that differ only in their seed,
// and gives means with 95% t-intervals, differences from a baseline paired by
// seed, and what it took to reach a target score. It also chooses among the values
// that a sweep tunes, and applies the config's report section.
//
// A run that diverged, failed or has not ended adds nothing to a mean of final
// figures, but is counted and shown beside it. docs/reports.md has the rules.
package stats

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/task"
)

// The statuses of runs that have no summary to give one.
const (
	StatusUnfinished = "unfinished" // live, or killed
	StatusNotStarted = "not started"
)

// Study is one run, a sweep, or several of either.
type Study struct {
	Name     string
	Dirs     []string
	Sweep    bool             // whether it is exactly one sweep
	Axes     []runfolder.Axis // what tells the groups apart; never the seed
	Method   int              // the axis whose values are compared with each other, or -1
	Runs     []*Run
	Groups   []*Group
	Warnings []string
	Score    task.Score    // what verdicts and figures go by
	Options  config.Report // as applied

	plain    *Study        // before Options
	own      config.Report // the folder's own section
	names    map[string]string
	moment   config.Moment
	swept    []string          // the sweeps' keys, even those with one value
	against  map[string]string // the baseline's values, by key
	cautions []string          // warnings that no choice of moment or baseline changes
}

// Run is a run folder's outline, with its place in a study.
type Run struct {
	runfolder.Run
	Seed   string
	Values []string // one for each axis
	Status string
	Error  string
	Target float64 // eval.target, or 0
	Length int     // the rounds that it was asked for

	settings map[string]string // by dotted key; in one sweep, its own wording of a value wins
	tuning   *tuning           // nil unless its sweep tunes
	measured []round           // see Study.measured
}

// Group is the runs that differ only in their seed.
type Group struct {
	Values   []string // one for each axis
	Runs     []*Run
	Baseline *Group // what it is compared with: itself if it is a baseline, or nil
}

// Facet is the groups that differ only in their method.
type Facet struct {
	Title  string
	Groups []*Group
}

// Facets sorts the groups into facets, of which there is at least one.
func (s *Study) Facets() []Facet {
	var facets []Facet
	places := map[string]int{}
	for _, g := range s.Groups {
		others := slices.Clone(g.Values)
		if s.Method >= 0 {
			others[s.Method] = ""
		}
		id := identity(others)
		if _, known := places[id]; !known {
			places[id], facets = len(facets), append(facets, Facet{Title: s.Label(g.Values, s.Method)})
		}
		facets[places[id]].Groups = append(facets[places[id]].Groups, g)
	}
	return facets
}

// methodKeys are the axes that usually name the methods, the likeliest first.
var methodKeys = []string{"algorithm.name", "algorithm", "algorithm.defense", "cases"}

// compareWith points each group at the one that has baseline's values and is otherwise the same.
func (s *Study) compareWith(baseline map[string]string) {
	// A baseline on a key with one value leaves nothing to compare.
	baseline = maps.Clone(baseline)
	maps.DeleteFunc(baseline, func(key, _ string) bool { return !slices.Contains(s.keys(), key) })
	s.Method, s.against = -1, baseline
	for _, key := range slices.Concat(methodKeys, s.keys()) {
		if _, named := baseline[key]; s.Method < 0 && (named || len(baseline) == 0) {
			s.Method = slices.Index(s.keys(), key)
		}
	}
	groups := map[string]*Group{}
	for _, g := range s.Groups {
		groups[identity(g.Values)] = g
	}
	for _, g := range s.Groups {
		values := slices.Clone(g.Values)
		for axis, key := range s.keys() {
			if value, named := baseline[key]; named {
				values[axis] = value
			}
		}
		if g.Baseline = nil; len(baseline) > 0 {
			g.Baseline = groups[identity(values)]
		}
	}
	// Methods that are compared with each other become neighbours in every table.
	facets := s.Facets()
	s.Groups = nil
	for _, facet := range facets {
		s.Groups = append(s.Groups, facet.Groups...)
	}
}

func (s *Study) keys() []string {
	keys := make([]string, len(s.Axes))
	for i, axis := range s.Axes {
		keys[i] = axis.Key
	}
	return keys
}

func identity(values []string) string { return strings.Join(values, "\x00") }

// group makes an axis of each key that varies, and sorts the runs into groups.
func (s *Study) group(keys []string) {
	for _, key := range keys {
		if values := distinct(s.Runs, func(r *Run) string { return r.Setting(key) }); len(values) > 1 {
			s.Axes = append(s.Axes, runfolder.Axis{Key: key, Values: values})
		}
	}
	groups := map[string]*Group{}
	for _, r := range s.Runs {
		r.Values = r.values(s.keys())
		g := groups[identity(r.Values)]
		if g == nil {
			g = &Group{Values: r.Values}
			groups[identity(r.Values)], s.Groups = g, append(s.Groups, g)
		}
		g.Runs = append(g.Runs, r)
	}
}

// distinct lists the values of a property in order of first appearance.
func distinct(runs []*Run, property func(*Run) string) []string {
	var values []string
	seen := map[string]bool{}
	for _, r := range runs {
		if value := property(r); !seen[value] {
			seen[value], values = true, append(values, value)
		}
	}
	return values
}

// Unset stands for the value of a key that a run goes without. Labels word it otherwise.
const Unset = "unset"

// Setting returns the value of a dotted config key, or Unset.
func (r *Run) Setting(key string) string {
	if value, set := r.settings[key]; set {
		return value
	}
	if value, implied := config.WhenOmitted(key); implied {
		return value
	}
	return Unset
}

// Keys lists the dotted keys that the run's config has inside a section.
func (r *Run) Keys(section string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.settings)), func(key string) bool { return !strings.HasPrefix(key, section+".") })
}

func (r *Run) values(keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = r.Setting(key)
	}
	return values
}

// Outcomes counts runs by status: "3 done", or "2 done, 1 diverged".
func Outcomes(runs []*Run) string {
	counts := map[string]int{}
	for _, r := range runs {
		counts[r.Status]++
	}
	var parts []string
	for _, status := range append([]string{runfolder.StatusDone}, slices.Sorted(maps.Keys(counts))...) {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
			counts[status] = 0
		}
	}
	return strings.Join(parts, ", ")
}
