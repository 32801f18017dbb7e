package sweep

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/starling-fl/starling/internal/experiment"
	"github.com/starling-fl/starling/internal/job"
	"github.com/starling-fl/starling/internal/report"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/telemetry"
)

// Options says how to run a sweep. Its functions must be set, and are called from several goroutines.
type Options struct {
	OneAtATime bool
	Log        io.Writer
	Metrics    *telemetry.Server // may be nil
	OnSkip     func(rounds int)  // rounds that will not run: those before a checkpoint, or after a failure
	OnTuned    func(left int)    // called if runs are left when the tuning has ended
	OnRound    func(*Run, runfolder.Round)
	OnEnd      func(*Run, runfolder.Summary) // not called for an interrupted run
}

// Run runs the pending runs. A run's own failure goes to its Err, so an error
// here is an interruption, or the sweep's folder failing.
func (s *Sweep) Run(ctx context.Context, options Options) error {
	s.changed = true
	if err := report.Withdraw(s.Dir); err != nil {
		return err
	}
	s.announce(options.Metrics)
	if err := s.runAll(ctx, slices.DeleteFunc(s.Pending(), func(run *Run) bool { return !run.tuning }), options); err != nil {
		return err
	}
	expected := s.Pending()
	s.choose()
	left := s.Pending()
	options.OnSkip(Rounds(expected) - Rounds(left))
	options.Metrics.Replan(len(s.Runs))
	if len(left) == 0 {
		return nil
	}
	options.OnTuned(len(left))
	return s.runAll(ctx, left, options)
}

// Rounds sums the runs' lengths.
func Rounds(runs []*Run) (rounds int) {
	for _, run := range runs {
		rounds += run.Config.Rounds
	}
	return rounds
}

func (s *Sweep) runAll(ctx context.Context, runs []*Run, options Options) error {
	thisMachine(runs, options.OneAtATime).schedule(ctx, runs, func(run *Run, workers int) {
		summary, err := s.execute(ctx, run, workers, options)
		if ctx.Err() == nil {
			run.ended, run.diverged, run.Err = true, summary.Status == runfolder.StatusDiverged, err
			options.OnEnd(run, summary)
		}
	})
	return errors.Join(ctx.Err(), s.recordErrors())
}

// announce tells metrics of the sweep, and of the runs that ended before it was resumed.
func (s *Sweep) announce(metrics *telemetry.Server) {
	metrics.Sweep(s.Dir, len(s.Runs))
	for _, run := range s.Runs {
		switch {
		case run.Err != nil:
			metrics.Ended(s.folder(run), run.Label, run.Config, runfolder.StatusDiverged)
		case run.ended:
			metrics.Ended(s.folder(run), run.Label, run.Config, runfolder.StatusDone)
		}
	}
}

func (s *Sweep) execute(ctx context.Context, run *Run, workers int, options Options) (runfolder.Summary, error) {
	reached := 0
	defer func() { options.OnSkip(run.Config.Rounds - reached) }()
	j, err := s.start(ctx, run)
	if err != nil {
		if ctx.Err() == nil {
			options.Metrics.Ended(s.folder(run), run.Label, run.Config, runfolder.StatusFailed)
		}
		return runfolder.NewSummary(), err
	}
	return options.Metrics.Run(ctx, j, run.Label, experiment.RunOptions{
		Workers: workers,
		Log:     options.Log,
		OnStart: func(round int) {
			options.OnSkip(round - reached)
			reached = round
		},
		OnRound: func(round runfolder.Round) {
			reached++
			options.OnRound(run, round)
		},
	})
}

func (s *Sweep) start(ctx context.Context, run *Run) (*job.Job, error) {
	if exists(s.folder(run)) {
		return job.Resume(ctx, s.folder(run), run.Config, s.env)
	}
	plan, err := experiment.Prepare(ctx, run.Config, s.env)
	if err != nil {
		return nil, err
	}
	folder, err := plan.Create(s.folder(run), run.Name)
	return &job.Job{Plan: plan, Folder: folder}, err
}

// recordErrors keeps the failures in the manifest, since a run that never started has no summary to hold one.
func (s *Sweep) recordErrors() error {
	failures := map[string]string{}
	for _, run := range s.Runs {
		if run.Err != nil {
			failures[run.Name] = run.Err.Error()
		}
	}
	for i := range s.manifest.Runs {
		s.manifest.Runs[i].Error = failures[s.manifest.Runs[i].Dir]
	}
	return runfolder.WriteSweep(s.Dir, s.manifest)
}
