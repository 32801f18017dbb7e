package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/report"
	"github.com/starling-fl/starling/internal/stats"
)

// reportFlags holds the flags of sim report.
type reportFlags struct {
	config, baseline, at, out string
	sets                      []string
	round                     int
}

func (a *app) reportCommand() *cobra.Command {
	var flags reportFlags
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Write the report of a run or a sweep, or compare several",
		Long: `Writes report.html, with each figure as SVG and PDF and each table as CSV, LaTeX and
Markdown, and prints the main table. Several folders are compared with the first, with
a warning where their data or seeds differ. A config's report section says which runs
to show, what to call them and where to measure them.`,
		Example: `  sim report runs/ring
  sim report runs/simple runs/dynaweight --out runs/both
  sim report runs/compare --baseline fedavg --at bytes=50MB
  sim report runs/compare --config paper.yaml --out results`,
		Args:              arguments(cobra.MinimumNArgs(1), "one or more folders of runs or sweeps"),
		ValidArgsFunction: completeFolders,
		RunE: func(command *cobra.Command, dirs []string) error {
			if command.Flags().Changed("round") {
				if flags.at != "" {
					return config.Invalid(errors.New("--round N is short for --at round=N; give one of the two"))
				}
				flags.at = fmt.Sprint(config.AtRound, "=", flags.round)
			}
			return a.report(dirs, flags)
		},
	}
	command.Flags().StringVar(&flags.baseline, "baseline", "", "compare with this `VALUE` of a swept key, such as simple or algorithm.name=simple")
	command.Flags().IntVar(&flags.round, "round", 0, "take the measures at round `N` (default: each run's last)")
	command.Flags().StringVar(&flags.at, "at", "", "take the measures at this `MOMENT`: best, last=5, bytes=50MB, samples=1e6, compute=20s or virtual=5m")
	command.Flags().VarP(onePath{&flags.config}, "config", "c", "take the report section from this YAML `FILE` (default: the folder's own config)")
	command.Flags().StringArrayVar(&flags.sets, "set", nil, "override a `key=value` of the report section, such as report.correction=holm")
	command.Flags().StringVarP(&flags.out, "out", "o", "", "write to `DIR` (default: the folder itself, or a new one under runs/ for a comparison)")
	return command
}

func (a *app) report(dirs []string, flags reportFlags) error {
	study, err := flags.load(dirs)
	if err != nil {
		return config.Invalid(err)
	}
	page, err := report.Write(study, flags.out)
	a.warn(study)
	if err != nil {
		return errors.Join(err, a.print(study.Text()))
	}
	var s sheet
	s.add("report", "%s", page)
	return a.print(study.Text() + "\n" + s.String())
}

func (f reportFlags) load(dirs []string) (*stats.Study, error) {
	if f.config+f.baseline+f.at == "" && len(f.sets) == 0 {
		return stats.Load(dirs...)
	}
	options, err := config.LoadReport(cmp.Or(f.config, stats.Section(dirs...)), f.sets)
	if err != nil {
		return nil, err
	}
	if _, err := config.ParseMoment(f.at); err != nil {
		return nil, fmt.Errorf("--at: %w", err)
	}
	options.At, options.Baseline = cmp.Or(f.at, options.At), cmp.Or(f.baseline, options.Baseline)
	return stats.LoadWith(options, dirs...)
}

func (a *app) warn(study *stats.Study) {
	for _, warning := range study.Warnings {
		a.logf("warning: %s", stats.Printable(warning))
	}
}
