package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
)

// sheet is a list of labelled lines.
type sheet struct{ strings.Builder }

func (s *sheet) add(label, format string, args ...any) {
	fmt.Fprintf(s, "%-15s %s\n", label, stats.Printable(fmt.Sprintf(format, args...)))
}

func closingSummary(dir string, c *config.Config, summary runfolder.Summary) string {
	var s sheet
	s.add("status", "%s after %s, %s", summary.Status, count(summary.Rounds, "round"), seconds(summary.Seconds))
	if run, err := runfolder.ReadOutline(dir); err == nil {
		s.addCurve(run.Rounds)
	}
	if summary.Status == runfolder.StatusDone {
		s.addResults(c, summary)
	}
	s.add("folder", "%s", dir)
	if summary.Status == runfolder.StatusInterrupted || summary.Status == runfolder.StatusFailed {
		s.add("to continue", "%s", resumeHint(dir))
		if round := runfolder.LastSavedRound(dir); round > 0 {
			s.add("checkpoint", "after round %d", round)
		} else {
			s.add("checkpoint", "none yet, so that starts again from round 1")
		}
	}
	return s.String()
}

func resumeHint(dir string) string {
	if strings.ContainsAny(dir, " &;()'") {
		dir = `"` + dir + `"`
	}
	// A program with its own rules is the only one that can go on.
	return filepath.Base(os.Args[0]) + " resume " + dir
}

func (s *sheet) addResults(c *config.Config, r runfolder.Summary) {
	accuracy := figure(r.TestAccuracy)
	if c.Algorithm.Shape().Apart {
		accuracy += " (mean of the servers; the saved, averaged model scores " + figure(r.SavedModelAccuracy) + ")"
	}
	s.add("test accuracy", "%s", accuracy)
	if c.Eval.Samples > 0 {
		s.add("tested on", "no more than %s, by eval.samples", count(c.Eval.Samples, "sample"))
	}
	if r.ValidationAccuracy.Finite() {
		s.add("validation", "%s", figure(r.ValidationAccuracy))
	}
	s.add("macro scores", "precision %s, recall %s, F1 %s", figure(r.Precision), figure(r.Recall), figure(r.F1))
	if r.AUROC.Finite() {
		s.add("ranking", "AUROC %s, AUPRC %s, with %q as the positive class", figure(r.AUROC), figure(r.AUPRC), r.PositiveClass)
	}
	if i := slices.IndexFunc(r.Sites, func(site runfolder.SiteScore) bool { return site.Site == r.WorstSite }); i >= 0 {
		s.add("worst site", "%s, with accuracy %s on %s", r.WorstSite, figure(r.Sites[i].Accuracy), count(r.Sites[i].Samples, "sample"))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Measures)) {
		s.add(name, "%.4g", float64(r.Measures[name]))
	}
	s.add("traffic", "%s in %s", humanize.Bytes(uint64(r.BytesSent)), count(int(r.MessagesSent), "message"))
	if r.VirtualSeconds.Finite() {
		s.add("virtual time", "%s", seconds(r.VirtualSeconds))
	}
	if t := r.Target; t != nil && t.Reached {
		s.add("target", "%v reached in round %d, after %s", t.Accuracy, t.Round, humanize.Bytes(uint64(t.BytesSent)))
	} else if t != nil {
		s.add("target", "%v not reached", t.Accuracy)
	}
	s.add("params_sha256", "%s", r.ParamsSHA256)
}

// addCurve draws test accuracy on a scale of 0 to 1, so that noise does not look like progress.
func (s *sheet) addCurve(rounds []runfolder.Round) {
	const width = 32
	tested := slices.DeleteFunc(rounds, func(r runfolder.Round) bool { return !r.TestAccuracy.Finite() })
	if len(tested) < 2 {
		return
	}
	levels := []rune("▁▂▃▄▅▆▇█")
	curve := make([]rune, width)
	for x := range curve {
		r := tested[((x+1)*len(tested)-1)/width]
		curve[x] = levels[min(max(int(float64(r.TestAccuracy)*float64(len(levels))), 0), len(levels)-1)]
	}
	first, last := tested[0], tested[len(tested)-1]
	s.add("accuracy curve", "%s %s %s (rounds %d to %d)", figure(first.TestAccuracy), string(curve), figure(last.TestAccuracy), first.Round, last.Round)
}

func figure(f runfolder.Figure) string {
	if !f.Finite() {
		return "-"
	}
	if f >= 1e4 {
		return strconv.FormatFloat(float64(f), 'e', 2, 64)
	}
	return strconv.FormatFloat(float64(f), 'f', 4, 64)
}

func seconds(f runfolder.Figure) string {
	if !f.Finite() || f > 1e9 {
		return figure(f) + "s"
	}
	return duration(time.Duration(float64(f) * float64(time.Second)))
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
