package cli

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/starling-fl/starling/internal/job"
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
			// The hint comes first, since the process may end before the page is drawn.
			if err = errors.Join(err, a.print(out.String())); ctx.Err() != nil {
				err = errors.Join(err, job.ReportInterrupted(s.Dir))
			}
			return err
		}
	}
	study, err := stats.Load(s.Dir)
	if err != nil {
		return err
	}
	err = s.Report(study)
	a.warn(study)
	var out sheet
	out.add("folder", "%s", s.Dir)
	if err := errors.Join(a.print(study.Text()+"\n"+out.String()), err); err != nil {
		return err
	}
	return s.Err()
}

func (a *app) runPending(ctx context.Context, s *sweep.Sweep, flags runFlags, metrics *telemetry.Server) error {
	total := len(s.Pending())
	progress := newProgress(a.stderr, sweep.Rounds(s.Pending()))
	defer progress.close()
	var ended atomic.Int64
	shown := runfolder.Test
	if len(s.Config.Sweep.Tuned()) > 0 {
		shown = runfolder.Validation // so that nobody widens a grid by its test scores
	}
	return s.Run(ctx, sweep.Options{
		OneAtATime: flags.oneAtATime,
		Log:        progress,
		Metrics:    metrics,
		OnSkip:     progress.skip,
		OnTuned: func(left int) {
			total = int(ended.Load()) + left
			progress.say(fmt.Sprintf("tuned; the values chosen need %s more", count(left, "run")))
		},
		OnRound: func(*sweep.Run, runfolder.Round) {
			progress.step(fmt.Sprintf("%d/%d runs ended", ended.Load(), total))
		},
		OnEnd: func(run *sweep.Run, summary runfolder.Summary) {
			score := run.Config.Task().Headline()
			outcome := fmt.Sprintf("%s %s %s in %s", shown, score.Label, figure(summary.Score(shown, score)), seconds(summary.Seconds))
			if run.Err != nil {
				outcome = run.Err.Error()
			}
			progress.say(stats.Printable(fmt.Sprintf("run %d/%d  %s: %s", ended.Add(1), total, run.Label, outcome)))
		},
	})
}

func sweepSize(s *sweep.Sweep) string {
	size := count(len(s.Runs), "run")
	if s.Spared() > 0 {
		size += fmt.Sprintf(", and tuning spares %d more", s.Spared())
	} else if s.Combinations() > len(s.Runs) {
		size += fmt.Sprintf(" for %d combinations, since some are the same experiment", s.Combinations())
	}
	if left := len(s.Pending()); left < len(s.Runs) {
		size += fmt.Sprintf("; %d left", left)
	}
	return size
}
