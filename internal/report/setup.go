package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/stats"
)

// narrator words what the runs' resolved configs say. Where they differ, it lists each value.
type narrator struct {
	*stats.Study
	runs  []*stats.Run // those that have started
	tuned []string
}

func newNarrator(s *stats.Study) narrator {
	return narrator{s, slices.DeleteFunc(slices.Clone(s.Runs), func(r *stats.Run) bool { return r.Config == nil }), s.TunedKeys()}
}

// setup is the experiment as a paragraph for a paper. It is empty until a run has started.
func setup(s *stats.Study) prose {
	n := newNarrator(s)
	if len(n.runs) == 0 {
		return ""
	}
	all := slices.Concat(n.methods(), n.data(), n.training(), n.conditions(), n.tuning(), n.evaluation())
	return prose(strings.Join(slices.DeleteFunc(all, func(sentence string) bool { return sentence == "" }), " "))
}

func and(items []string) string { return english.OxfordWordSeries(items, "and") }
func or(items []string) string  { return english.OxfordWordSeries(items, "or") }

// each lists the distinct words that the runs have for something.
func (n narrator) each(word func(*stats.Run) string) []string {
	var words []string
	for _, r := range n.runs {
		if w := word(r); w != "" && !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	return words
}

func (n narrator) where(keep func(*stats.Run) bool) narrator {
	n.runs = slices.DeleteFunc(slices.Clone(n.runs), func(r *stats.Run) bool { return !keep(r) })
	return n
}

func value(r *stats.Run, key string) string {
	if v := r.Setting(key); v != stats.Unset && v != "none" {
		return stats.Printable(v)
	}
	return ""
}

func (n narrator) values(key string) []string {
	return n.each(func(r *stats.Run) string { return value(r, key) })
}

func (n narrator) count(of func(*stats.Run) int) string {
	var counts []int
	for _, r := range n.runs {
		counts = append(counts, of(r))
	}
	var words []string
	for _, count := range slices.Compact(slices.Sorted(slices.Values(counts))) {
		if count > 0 {
			words = append(words, humanize.Comma(int64(count)))
		}
	}
	if len(words) > 3 {
		return words[0] + " to " + words[len(words)-1]
	}
	return or(words)
}

// mustCite holds the keys whose values are somebody's work.
var mustCite = []string{"algorithm.name", "algorithm.defense", "compression.name", "data.name"}

// title is what a paper calls a value, with its citation.
func (n narrator) title(key, value string) string {
	entry, listed := citations().Names[key][strings.ToLower(value)]
	title := stats.Printable(n.Rename(value))
	if listed && (title == value || key != "algorithm.name") {
		title = entry.Title
	}
	if len(entry.Cite) > 0 || !listed && slices.Contains(mustCite, key) {
		title += cite(entry.Cite...)
	}
	return title
}

// idle holds the keys that mean nothing while another is zero.
var idle = map[string]string{"network.compute.slowdown": "network.compute.stragglers", "network.churn.return": "network.churn.leave"}

// zeroMeans words the values of a method's keys at which 0 is no amount.
var zeroMeans = map[string]string{"algorithm.buffer": "automatic", "algorithm.concurrency": "all", "algorithm.loss_samples": "all"}

func isZero(value string) bool {
	return slices.Contains([]string{"", "0", "0s", "false", "[]", "unlimited"}, value)
}

// settings words the keys of a section that are in use, as "mu = 0.1".
func (n narrator) settings(section string, skip ...string) (words []string) {
	for _, s := range n.inUse(section, skip...) {
		name := strings.NewReplacer("_", " ", ".", " ").Replace(strings.TrimPrefix(s.key, section+"."))
		if n.Rename(s.key) != s.key {
			name = stats.Printable(n.Rename(s.key))
		}
		words = append(words, name+" = "+strings.Join(s.values, " or "))
	}
	return words
}

type setting struct {
	key    string
	values []string
}

// keys lists those that any run has in a section.
func (n narrator) keys(section string) []string {
	var keys []string
	for _, r := range n.runs {
		keys = append(keys, r.Keys(section)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

func within(key string, sections []string) bool {
	return slices.ContainsFunc(sections, func(section string) bool { return strings.HasPrefix(key+".", section+".") })
}

// inUse lists the keys of a section, less those in skip, those tuned, and those that are off by default and here.
func (n narrator) inUse(section string, skip ...string) (used []setting) {
	for _, key := range n.keys(section) {
		short, values := strings.TrimPrefix(key, section+"."), n.values(key)
		off := func(key string) bool {
			return !slices.ContainsFunc(n.values(key), func(v string) bool { return !isZero(v) })
		}
		fallback, fixed := config.Default(key)
		switch {
		case len(values) == 0, slices.Equal(values, []string{"[]"}), short == "name", filepath.IsAbs(values[0]):
		case within(key, slices.Concat(skip, n.tuned)):
		case fixed && isZero(fallback) && off(key), idle[key] != "" && off(idle[key]):
		default:
			if at := slices.Index(values, "0"); at >= 0 && zeroMeans[key] != "" {
				values[at] = zeroMeans[key]
			}
			used = append(used, setting{key, values})
		}
	}
	return used
}

func bracket(words []string) string { return when(len(words) > 0, " ("+strings.Join(words, ", ")+")") }

// parts words each value of a key that names a part, with the settings of its section.
func (n narrator) parts(key string, skip ...string) []string {
	section := key[:strings.LastIndexByte(key, '.')]
	var parts []string
	for _, name := range n.values(key) {
		having := n.where(func(r *stats.Run) bool { return value(r, key) == name })
		parts = append(parts, n.title(key, name)+bracket(having.settings(section, append(skip, key)...)))
	}
	return parts
}

// some qualifies a sentence that holds only of the runs that have a key.
func (n narrator) some(key, sentence string) string {
	switch len(n.where(func(r *stats.Run) bool { return value(r, key) != "" }).runs) {
	case 0:
		return ""
	case len(n.runs):
		return stats.Capital(sentence)
	}
	return "In some runs, " + sentence
}

// defenceKeys are those of the algorithm section that belong to the defence.
var defenceKeys = []string{"algorithm.defense", "algorithm.tolerate", "algorithm.tolerance", "algorithm.credit", "algorithm.defense_options"}

func (n narrator) methods() []string {
	names := n.values("algorithm.name")
	var shared []string // what every method has, with one value
	for _, key := range n.runs[0].Keys("algorithm") {
		if len(names) > 1 && len(n.each(func(r *stats.Run) string { return r.Setting(key) })) == 1 {
			shared = append(shared, key)
		}
	}
	own := slices.DeleteFunc(n.runs[0].Keys("algorithm"), func(key string) bool { return slices.Contains(shared, key) })
	common := n.where(func(r *stats.Run) bool { return r == n.runs[0] }).settings("algorithm", slices.Concat(own, defenceKeys)...)
	verb := "We run "
	if len(names) > 1 {
		verb = "We compare "
	}
	return []string{
		verb + and(n.parts("algorithm.name", slices.Concat(shared, defenceKeys)...)) + ".",
		when(len(common) > 0, "All have "+and(common)+"."),
		n.some("topology.name", "the topology is "+or(n.parts("topology.name"))+"."),
	}
}

func (n narrator) data() []string {
	sets := n.each(func(r *stats.Run) string {
		name := value(r, "data.name")
		if _, listed := citations().Names["data.name"][name]; !listed && value(r, "data.path") != "" {
			return filepath.Base(value(r, "data.path")) + cite()
		}
		return n.title("data.name", name)
	})
	var sizes []string
	for i, count := range []string{
		n.count(func(r *stats.Run) int { return r.Setup.TrainSamples }),
		n.count(func(r *stats.Run) int { return r.Setup.ValidationSamples }),
		n.count(func(r *stats.Run) int { return r.Setup.TestSamples }),
	} {
		if count != "" {
			sizes = append(sizes, count+" "+[]string{"training", "validation", "test"}[i])
		}
	}
	servers := or(n.values("servers"))
	if servers == "" {
		servers = n.count(func(r *stats.Run) int { return r.Setup.Servers })
	}
	return []string{
		"The data set is " + or(sets) + bracket(n.settings("data", "data.validation", "data.test", "data.mirror")) + when(len(sizes) > 0, ", with "+and(sizes)+" samples") + ".",
		n.some("partition.name", "the training samples are dealt to "+servers+" servers "+or(n.parts("partition.name"))+"."),
	}
}

func (n narrator) training() []string {
	work := n.each(func(r *stats.Run) string {
		for _, unit := range []string{"step", "epoch"} {
			if key := "train.local_" + unit + "s"; value(r, key) != "" && !slices.Contains(n.tuned, key) {
				return value(r, key) + " local " + unit + when(value(r, key) != "1", "s")
			}
		}
		return ""
	})
	schedules := n.where(func(r *stats.Run) bool {
		return value(r, "train.schedule.name") != "constant" || value(r, "train.schedule.warmup") != ""
	})
	optimizers := or(n.parts("train.optimizer", "train.schedule", "train.local_steps", "train.local_epochs"))
	return []string{
		"The model is " + or(n.parts("model.name", "model.init")) + ", with " + n.count(func(r *stats.Run) int { return r.Setup.Parameters }) + " parameters.",
		when(slices.Contains(n.values("model.init"), "independent"), "The servers' first weights are "+or(n.values("model.init"))+"."),
		when(len(n.values("model.weights")) > 0, "Training starts from given weights."),
		"Training lasts " + or(n.values("rounds")) + " rounds" + when(len(work) > 0, " of "+or(work)) + when(optimizers != "", ", with "+optimizers) + ".",
		when(len(schedules.values("train.schedule.name")) > 0, "The learning rate's schedule is "+or(schedules.parts("train.schedule.name"))+when(len(schedules.runs) < len(n.runs), " in some runs")+"."),
	}
}

func (n narrator) conditions() []string {
	var defences []string
	for _, name := range n.values("algorithm.defense") {
		having := n.where(func(r *stats.Run) bool { return value(r, "algorithm.defense") == name })
		others := slices.DeleteFunc(having.keys("algorithm"), func(key string) bool { return within(key, defenceKeys[1:]) })
		defences = append(defences, n.title("algorithm.defense", name)+bracket(having.settings("algorithm", others...)))
	}
	feedback := when(slices.Contains(n.values("compression.error_feedback"), "true"), " What is left out is fed back"+cite(citations().Names["compression.error_feedback"]["true"].Cite...)+".")
	return []string{
		n.some("network.latency", "the network is simulated"+bracket(n.settings("network"))+"."),
		n.some("compression.name", "updates are compressed by "+or(n.parts("compression.name"))+"."+feedback),
		n.some("privacy.unit", "training is differentially private, by "+or(n.parts("privacy.unit"))+", and ε comes from "+n.title("statistics", "accountant")+"."),
		n.some("adversary.attack", "adversaries attack by "+or(n.parts("adversary.attack"))+"."),
		n.some("algorithm.defense", "the defence is "+or(defences)+"."),
	}
}

func (n narrator) tuning() []string {
	var grids []string
	for _, key := range n.tuned {
		users := map[string][]string{} // the methods, by their grid
		var order []string
		for _, g := range n.Groups {
			grid, name := strings.Join(g.Grid(key), ", "), n.GroupLabel(g)
			if n.Method >= 0 {
				name = n.ValueLabel(n.Method, g.Values[n.Method])
			}
			if users[grid] == nil {
				order = append(order, grid)
			}
			if !slices.Contains(users[grid], name) {
				users[grid] = append(users[grid], name)
			}
		}
		for _, grid := range slices.DeleteFunc(order, func(grid string) bool { return grid == "" }) {
			grids = append(grids, stats.Printable(fmt.Sprintf("%s from {%s}%s", n.KeyName(key), grid, when(len(users) > 1, " for "+and(users[grid])))))
		}
	}
	return []string{when(len(grids) > 0, "For each method and setting, we choose by "+n.TuningRule()+": "+strings.Join(grids, "; ")+". "+n.TuningAndTest())}
}

func (n narrator) evaluation() []string {
	spread := ", from one seed."
	if n.Seeded() {
		spread = ", as the mean over " + n.Seeds() + " ± " + n.Spread() + "."
	}
	correction := ", without correcting for multiple comparisons."
	if n.Corrected() {
		correction = ", with " + n.title("statistics", "holm") + "."
	}
	held := slices.DeleteFunc(n.values("eval.local"), isZero)
	versions := n.each(func(r *stats.Run) string {
		if r.Summary == nil {
			return ""
		}
		return when(r.Summary.Version != "", "version "+stats.Printable(r.Summary.Version))
	})
	return []string{
		"We report test " + n.Score.Label + " " + n.When() + spread,
		when(slices.ContainsFunc(n.runs, (*stats.Run).ScoresOwnModels), "Where servers keep their own models, it is taken over those."),
		n.Coverage(),
		when(len(held) > 0, "A share of "+or(held)+" of each server's samples is held out, for local scores."),
		when(n.Seeded() && len(n.Groups) > 1, "Methods are compared by t-tests at the 5% level, paired by seed"+correction),
		"The runs were simulated with Starling" + bracket(versions) + ".",
	}
}
