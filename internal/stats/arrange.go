package stats

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/phrase"
	"github.com/starling-fl/starling/internal/runfolder"
)

// tellingKeys make the best labels, so they are the first to become axes.
var tellingKeys = []string{
	"algorithm.name", "algorithm.defense", "topology.name", "servers", "data.name",
	"partition.name", "model.name", "adversary.attack", "network.profile",
}

// inertSections hold settings that do not make another experiment.
var inertSections = []string{"seed", "sweep", "checkpoint", "metrics", "cluster", "output", "report"}

// arrangeFolders finds the axes of runs from several folders: the keys that
// their sweeps vary, and each other key that tells more runs apart.
// Runs that are picked from one sweep differ only as its labels say.
func (s *Study) arrangeFolders(picked bool) {
	sweepKeys := s.swept
	s.nameCases()
	all := map[string]string{}
	for _, r := range s.Runs {
		maps.Copy(all, r.settings)
	}
	var keys, hidden []string
	kinds := func(keys ...string) int {
		return len(distinct(s.Runs, func(r *Run) string { return identity(r.values(keys)) }))
	}
	for _, key := range slices.Concat(sweepKeys, tellingKeys, slices.Sorted(maps.Keys(all))) {
		section, _, _ := strings.Cut(key, ".")
		switch {
		case slices.Contains(inertSections, section), slices.Contains(keys, key), slices.Contains(hidden, key):
		case kinds(key) == 1, key == "data.path" && s.sameData():
		case slices.Contains(sweepKeys, key) || kinds(append(keys, key)...) > kinds(keys...):
			keys = append(keys, key)
		case s.impliedByNames(key, keys), picked, slices.ContainsFunc(s.Runs, func(r *Run) bool { return r.tuning != nil && slices.Contains(r.tuning.keys, key) }):
		default:
			hidden = append(hidden, key)
		}
	}
	if len(hidden) > 0 {
		s.caution("The runs also differ in %s, which their labels do not show.", phrase.List(hidden))
	}
	s.group(s.separateRepeats(keys))
	s.compareWith(nil)
	if s.Method >= 0 {
		axis := s.Axes[s.Method]
		s.compareWith(map[string]string{axis.Key: axis.Values[0]})
	}
}

// arrangeSweep finds the axes of one folder's runs.
func (s *Study) arrangeSweep(sweep runfolder.Sweep) {
	s.group(s.separateRepeats(slices.Clone(s.swept)))
	s.compareWith(sweep.Baseline)
}

// nameCases calls a run that is no case, among others that are, by its algorithm.
func (s *Study) nameCases() {
	for _, r := range s.Runs {
		if slices.Contains(s.swept, config.CaseAxis) && r.Setting(config.CaseAxis) == Unset {
			r.settings[config.CaseAxis] = r.Setting("algorithm.name")
		}
	}
}

// impliedByNames reports whether the runs differ in key only in that some have
// no use for it, as a name among the axes shows: fedavg has no topology.
func (s *Study) impliedByNames(key string, axes []string) bool {
	section, _, _ := strings.Cut(key, ".")
	named := slices.Contains(axes, section+".name") || slices.Contains(axes, "algorithm.name") && (section == "topology" || key == "model.init" || key == "eval.servers")
	having := slices.DeleteFunc(slices.Clone(s.Runs), func(r *Run) bool { return r.Setting(key) == Unset })
	return named && key != "algorithm.defense" && len(distinct(having, func(r *Run) string { return r.Setting(key) })) == 1
}

// separateRepeats keeps runs with the same settings and seed out of one group,
// where they would pass for independent evidence.
func (s *Study) separateRepeats(keys []string) []string {
	const repeatKey = "repeat"
	counts := map[string]int{}
	for _, r := range s.Runs {
		id := identity(append(r.values(keys), r.Seed))
		counts[id]++
		r.settings[repeatKey] = strconv.Itoa(counts[id])
	}
	if len(counts) < len(s.Runs) {
		s.caution("Some runs have the same settings and seed. They are shown as repeats, and do not count as more seeds.")
	}
	return append(keys, repeatKey)
}
