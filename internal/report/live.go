package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// Live is what only the running process knows of a study.
type Live struct {
	// Ended is set once the process is about to exit, and Interrupted if it was told to.
	Ended, Interrupted bool
	Left               time.Duration // 0 if unknown
	LostWorkers        []string
}

// Page writes the study's page alone, and changes nothing on the disk. With live, the
// page keeps fetching its own address to bring itself up to date, also through a resume.
func Page(w io.Writer, s *stats.Study, live *Live) error {
	content, err := gather(s, true)
	if err != nil {
		return err
	}
	view, err := content.render(nil)
	if err != nil {
		return err
	}
	if live != nil {
		view.Live = live.banner(s)
		if len(live.LostWorkers) > 0 {
			view.Warnings = slices.Insert(view.Warnings, 0, stats.Printable("Lost workers: "+strings.Join(live.LostWorkers, ", ")+"."))
		}
	}
	return view.write(w)
}

// banner heads a live page. While State is running, its script may swap Text for one of the others.
type banner struct{ State, Text, Silence, Interruption string }

// The states of a banner, as page.css and live.js know them.
const (
	stateRunning = "running"
	stateDone    = "done"
	stateStopped = "stopped"
)

func (l *Live) banner(s *stats.Study) *banner {
	dir := stats.Printable(s.Dirs[0])
	remedy := fmt.Sprintf("“sim resume %s” goes on, and this page will follow.", dir)
	unwritten := fmt.Sprintf("“sim report %s” writes the report so far.", dir)
	written := fmt.Sprintf("The report, with its files, is in %s.", dir)
	b := &banner{
		State:        stateStopped,
		Silence:      sentences("No answer: the run was killed, or has ended unseen. This is its last news.", unwritten, remedy),
		Interruption: sentences("Interrupted.", remedy, when(s.Sweep, unwritten)),
	}
	done := !slices.ContainsFunc(s.Runs, func(r *stats.Run) bool { return r.Status != runfolder.StatusDone })
	switch {
	case l.Interrupted && !done:
		b.Text = b.Interruption
	case !l.Ended:
		b.State, b.Text = stateRunning, "Running"+when(l.Left > 0, ", with about "+roughly(l.Left)+" left")+"."
	case done:
		b.State, b.Text = stateDone, "Done. "+written
	case s.Sweep:
		b.Text = "Ended: " + stats.Outcomes(s.Runs) + "."
	default:
		b.Text = sentences(stats.Capital(s.Runs[0].Status)+".", when(s.Runs[0].Status == runfolder.StatusFailed, remedy))
	}
	return b
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(1, d.Seconds()))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}

// latestScores gives the last test score of a single run, or of a sweep's first runs that are under way.
func (c *content) latestScores() (facts []fact) {
	const most = 4
	score := c.Headline()
	for _, r := range c.Runs {
		if len(c.Runs) > 1 && r.Status != stats.StatusUnfinished || len(facts) == most {
			continue
		}
		for _, row := range slices.Backward(r.Rounds) {
			if value := score.Of(&row); value.Finite() && (len(c.Runs) > 1 || row.Round <= c.Until(r)) {
				name := fmt.Sprintf("%s%s in round %d", when(len(c.Runs) > 1, c.RunLabel(r)+": "), score.Title, row.Round)
				text := score.Format(stats.Cell{Estimate: stats.Mean(float64(value))}) + when(score.Unit == stats.Percent, "%")
				facts = append(facts, fact{stats.Printable(name), text})
				break
			}
		}
	}
	return facts
}
