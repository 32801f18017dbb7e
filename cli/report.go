package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/report"
	"github.com/starling-fl/starling/internal/stats"
)

func (a *app) reportCommand() *cobra.Command {
	var baseline, out string
	var round int
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Write the report of a run or a sweep, or compare several",
		Long: `Writes report.html, with each figure as SVG and PDF and each table as CSV and LaTeX,
and prints the main table. Several folders are compared with the first, with a
warning where their data or seeds differ.`,
		Example:           "  sim report runs/ring\n  sim report runs/simple runs/dynaweight --out runs/both\n  sim report runs/compare --baseline fedavg --round 10",
		Args:              arguments(cobra.MinimumNArgs(1), "one or more folders of runs or sweeps"),
		ValidArgsFunction: completeFolders,
		RunE: func(command *cobra.Command, dirs []string) error {
			study, err := stats.Load(dirs...)
			if err == nil && baseline != "" {
				err = study.SetBaseline(baseline)
			}
			if err == nil && command.Flags().Changed("round") {
				err = study.AtRound(round)
			}
			if err != nil {
				return config.Invalid(err)
			}
			a.warn(study)
			page, err := report.Write(study, out)
			if err != nil {
				return errors.Join(err, a.print(study.Text()))
			}
			var s sheet
			s.add("report", "%s", page)
			return a.print(study.Text() + "\n" + s.String())
		},
	}
	command.Flags().StringVar(&baseline, "baseline", "", "compare with this `VALUE` of a swept key, such as simple or algorithm.name=simple")
	command.Flags().IntVar(&round, "round", 0, "take the measures at round `N` (default: each run's last)")
	command.Flags().StringVarP(&out, "out", "o", "", "write to `DIR` (default: the folder itself, or a new one under runs/ for a comparison)")
	return command
}

func (a *app) warn(study *stats.Study) {
	for _, warning := range study.Warnings {
		a.logf("warning: %s", stats.Printable(warning))
	}
}
