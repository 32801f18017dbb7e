package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/experiment"
	"github.com/starling-fl/starling/internal/job"
	"github.com/starling-fl/starling/internal/runfolder"
)

// Open takes hold of a sweep's folder, applies sets to every run, and checks
// those that have rounds left. After an error, nothing has changed.
func Open(ctx context.Context, dir string, sets []string, env experiment.Env) (*Sweep, error) {
	env.Resuming = true
	s := newSweep(env)
	s.Dir = dir
	var err error
	if s.release, err = runfolder.Lock(dir); err != nil {
		return nil, job.FolderError(err)
	}
	if err = config.Invalid(s.reopen(ctx, sets)); err == nil && len(s.Pending()) > 0 {
		err = s.save(dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sweep) reopen(ctx context.Context, sets []string) (err error) {
	if s.manifest, err = runfolder.ReadSweep(s.Dir); err != nil {
		return err
	}
	if err := s.checkSets(sets); err != nil {
		return err
	}
	pasts := map[*Run]job.Past{}
	var problems []error
	for i := range s.manifest.Runs {
		// Only the first of the combinations that share a run holds its config.
		if entry := &s.manifest.Runs[i]; entry.Config != "" {
			problems = append(problems, s.restore(entry, sets, pasts))
		}
	}
	if err := config.Invalid(problems...); err != nil {
		return err
	}
	if s.Config, err = config.Load(filepath.Join(s.Dir, runfolder.ConfigFile), append(s.scheduleEnd(), sets...), s.methods()); err != nil {
		return err
	}
	return s.checkRuns(ctx, func(run *Run, plan *experiment.Plan) error {
		if past, started := pasts[run]; started {
			return plan.CheckInputs(past.Setup)
		}
		return nil
	})
}

// checkSets refuses a swept key, since the runs' labels would no longer be true.
func (s *Sweep) checkSets(sets []string) error {
	for _, set := range sets {
		key, _, _ := strings.Cut(set, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		swept := slices.ContainsFunc(s.manifest.Axes, func(a runfolder.Axis) bool { return a.Key == key && len(a.Values) > 1 })
		if swept || strings.HasPrefix(key+".", "sweep.") {
			return fmt.Errorf("%s: what is swept cannot change in a resumed sweep; run a new one, and compare the two with sim report", key)
		}
	}
	return nil
}

// restore makes the Run of a manifest's entry, and notes in pasts what its folder holds.
func (s *Sweep) restore(entry *runfolder.SweepRun, sets []string, pasts map[*Run]job.Past) error {
	manifest := filepath.Join(s.Dir, runfolder.SweepFile)
	before, err := config.Parse([]byte(entry.Config), manifest, nil, s.methods())
	if err != nil {
		return err
	}
	run := &Run{Name: entry.Dir, Label: s.label(entry.Values)}
	if run.Config, err = config.Parse([]byte(entry.Config), manifest, sets, s.methods()); err != nil {
		return err
	}
	if err := job.CheckChanges(before, run.Config); err != nil {
		return err
	}
	text, err := run.Config.YAML()
	if err != nil {
		return err
	}
	entry.Config, s.Runs = string(text), append(s.Runs, run)
	if !exists(s.folder(run)) {
		return nil
	}
	past, err := job.ReadPast(s.folder(run), s.methods())
	if err != nil {
		return nil //nolint:nilerr // a damaged folder fails when its turn comes, and costs the others nothing
	}
	run.Config.Rounds = max(run.Config.Rounds, past.Config.Rounds) // it may have been extended alone
	pasts[run], run.ended = past, past.Ended(run.Config)
	if run.ended && past.Summary.Status == runfolder.StatusDiverged {
		run.Err = errors.New(past.Summary.Error)
	}
	return nil
}

// scheduleEnd pins the round at which the runs' schedules end, which more
// rounds would otherwise move in the sweep's own config.yaml.
func (s *Sweep) scheduleEnd() []string {
	var ends []string
	for _, run := range s.Runs {
		if until := run.Config.Train.Schedule.Until; until > 0 {
			ends = append(ends, fmt.Sprint("train.schedule.until=", until))
		}
	}
	if ends = slices.Compact(ends); len(ends) > 1 {
		return nil
	}
	return ends
}

func (s *Sweep) methods() config.Methods { return experiment.Methods(s.env.Registry) }

func (s *Sweep) folder(run *Run) string { return filepath.Join(s.Dir, filepath.FromSlash(run.Name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
