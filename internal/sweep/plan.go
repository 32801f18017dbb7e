package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/job"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// plan makes the manifest of a config, and a Run for each distinct experiment.
// The runs of an earlier plan that have started must all be among them, and keep their folders.
func (s *Sweep) plan(c *config.Config, earlier []*Run) error {
	combinations, problems := c.Combinations()
	baseline, err := c.Sweep.Baseline()
	s.Config, s.all = c, nil
	s.manifest = runfolder.Sweep{Name: s.manifest.Name, Baseline: baseline, TuneSeeds: c.Sweep.TuneSeeds()}
	for _, key := range c.Sweep.Axes() {
		s.manifest.Axes = append(s.manifest.Axes, runfolder.Axis{Key: key, Tuned: slices.Contains(c.Sweep.Tuned(), key)})
	}
	byText, byLabel := map[string]*Run{}, map[string]*Run{}
	members := make([]*Run, len(combinations))
	for i, combination := range combinations {
		text, err := combination.Config.YAML()
		if err != nil {
			return err
		}
		entry, label := runfolder.SweepRun{Values: combination.Labels}, s.label(combination.Labels)
		if members[i] = byText[string(text)]; members[i] == nil {
			members[i] = &Run{Label: label, Config: combination.Config, lost: combination.Lost}
			byText[string(text)], s.all, entry.Config = members[i], append(s.all, members[i]), string(text)
		}
		byLabel[label] = members[i]
		s.add(entry)
		if i == 0 {
			s.Unused = combination.Config.Unused()
		}
		s.Unused = common(s.Unused, combination.Config.Unused())
	}
	if problems = config.Invalid(problems, err); problems == nil {
		problems = config.Invalid(s.adopt(earlier, byText, byLabel), c.Locate(stats.CheckReport(s.manifest, c.Report)))
	}
	s.name(earlier)
	for i, run := range members {
		s.manifest.Runs[i].Dir = run.Name
	}
	return problems
}

func (s *Sweep) add(entry runfolder.SweepRun) {
	s.manifest.Runs = append(s.manifest.Runs, entry)
	for a, value := range entry.Values {
		if axis := &s.manifest.Axes[a]; !slices.Contains(axis.Values, value) {
			axis.Values = append(axis.Values, value)
		}
	}
}

// adopt gives each earlier run's folder to the run that is the same experiment,
// or else to the one with its label, if that may go on from it.
func (s *Sweep) adopt(earlier []*Run, byText, byLabel map[string]*Run) error {
	var lost []string
	var problems []error
	for _, old := range earlier {
		text, err := old.Config.YAML()
		if err != nil {
			return err
		}
		heir := byText[string(text)]
		if heir == nil {
			heir = byLabel[old.Label]
		}
		switch {
		case !exists(s.folder(old)):
		case heir == nil || heir.Name != "":
			lost = append(lost, old.Label)
		default:
			heir.Name, problems = old.Name, append(problems, job.CheckChanges(old.Config, heir.Config))
		}
	}
	if len(lost) > 0 {
		problems = append(problems, fmt.Errorf("sweep: would lose %d of its runs, such as %q; list the old values with the new, and hide any with report.drop", len(lost), lost[0]))
	}
	return config.Invalid(problems...)
}

// name gives a folder to each run that has none. Its number, which no earlier
// run had, alone makes the name unique; the rest only helps people find it.
func (s *Sweep) name(earlier []*Run) {
	digits, number := len(strconv.Itoa(len(s.manifest.Runs))), 0
	for _, old := range earlier {
		prefix, _, _ := strings.Cut(old.Name, "-")
		n, _ := strconv.Atoi(prefix) // 0 for a name that is not ours
		number = max(number, n)
	}
	for _, run := range s.all {
		if run.Name == "" {
			number++
			run.Name = fmt.Sprintf("%0*d-%s", digits, number, runfolder.SafeName(run.Label))
		}
	}
}

// replan replaces the plan in the folder's manifest with that of a config that may have more runs.
func (s *Sweep) replan(file string, sets []string) error {
	if err := s.restore(nil); err != nil {
		return err
	}
	earlier := s.all
	try := func(sets []string) error {
		c, err := config.Load(file, sets, s.methods())
		if err != nil {
			return err
		}
		if !c.Sweep.Enabled() {
			return errors.New("sweep: the config has none, and this folder is a sweep's")
		}
		return s.plan(c, earlier)
	}
	err := try(sets)
	// More rounds move the end of a schedule, unless it is pinned.
	if end := scheduleEnd(earlier); err != nil && len(end) > 0 {
		return try(append(end, sets...))
	}
	return err
}
