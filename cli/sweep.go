package cli

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
	"github.com/starling-fl/starling/internal/sweep"
	"github.com/starling-fl/starling/internal/telemetry"
)

// runSweep runs what is left of a sweep that has a folder, and prints its table.
func (a *app) runSweep(ctx context.Context, s *sweep.Sweep, flags runFlags, metrics *telemetry.Server) error {
	defer s.Close()
	if len(s.Pending()) > 0 {
		a.logf("sweep: %s, into %s", sweepSize(s), s.Dir)
		if err := a.runPending(ctx, s, flags, metrics); err != nil {
			var out sheet
			out.add("folder", "%s", s.Dir)
			out.add("to continue", "%s", resumeHint(s.Dir))
			return errors.Join(err, a.print(out.String()))
		}
	}
	study, err := stats.Load(s.Dir)
	if err != nil {
		return err
	}
	a.warn(study)
	var out sheet
	out.add("folder", "%s", s.Dir)
	if err := errors.Join(a.print(study.Text()+"\n"+out.String()), s.Report(study)); err != nil {
		return err
	}
	return s.Err()
}

func (a *app) runPending(ctx context.Context, s *sweep.Sweep, flags runFlags, metrics *telemetry.Server) error {
	pending, rounds := s.Pending(), 0
	for _, run := range pending {
		rounds += run.Config.Rounds
	}
	progress := newProgress(a.stderr, rounds)
	defer progress.close()
	var ended atomic.Int64
	return s.Run(ctx, sweep.Options{
		OneAtATime: flags.oneAtATime,
		Log:        progress,
		Metrics:    metrics,
		OnSkip:     progress.skip,
		OnRound: func(*sweep.Run, runfolder.Round) {
			progress.step(fmt.Sprintf("%d/%d runs ended", ended.Load(), len(pending)))
		},
		OnEnd: func(run *sweep.Run, summary runfolder.Summary) {
			outcome := fmt.Sprintf("test accuracy %s in %s", figure(summary.TestAccuracy), seconds(summary.Seconds))
			if run.Err != nil {
				outcome = run.Err.Error()
			}
			progress.say(stats.Printable(fmt.Sprintf("run %d/%d  %s: %s", ended.Add(1), len(pending), run.Label, outcome)))
		},
	})
}

func sweepSize(s *sweep.Sweep) string {
	size := count(len(s.Runs), "run")
	if s.Combinations() > len(s.Runs) {
		size += fmt.Sprintf(" for %d combinations, since some are the same experiment", s.Combinations())
	}
	if left := len(s.Pending()); left < len(s.Runs) {
		size += fmt.Sprintf("; %d left", left)
	}
	return size
}
