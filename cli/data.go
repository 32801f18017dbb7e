package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/config"
)

func (a *app) dataCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "data",
		Short: "List, fetch and import the published data sets",
		Long: `Manages the cache of published data sets, and alone lists them. A run fetches what
it lacks, so this is for preparing a machine, or one with no network.

STARLING_CACHE moves the cache from the user's cache folder.`,
		Args: cobra.NoArgs,
		RunE: a.listData,
	}
	list := &cobra.Command{Use: "list", Short: "Show the sets, and which are ready", Args: cobra.NoArgs, RunE: a.listData}
	command.AddCommand(list, a.fetchCommand(), a.importCommand())
	return command
}

func (a *app) listData(command *cobra.Command, _ []string) error {
	sets, err := data.List(command.Context())
	if err != nil {
		return err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, set := range sets {
		state := "not fetched (" + humanize.Bytes(uint64(set.Bytes)) + ")"
		switch {
		case set.Folder == "":
			state = "built in"
		case set.Ready:
			state = "in " + set.Folder
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", set.Name, set.About, state)
	}
	return errors.Join(table.Flush(), a.print(text.String()))
}

func (a *app) fetchCommand() *cobra.Command {
	var mirror string
	command := &cobra.Command{
		Use:     "fetch NAME...",
		Short:   "Download sets into the cache, and verify them",
		Example: "  sim data fetch mnist cifar10\n  sim data fetch mnist --mirror https://example.org/mnist/",
		Args:    arguments(cobra.MinimumNArgs(1), "one or more names of sets, such as mnist"),
		RunE: func(command *cobra.Command, names []string) error {
			for _, name := range names {
				name = strings.ToLower(name)
				dir, err := data.Fetch(command.Context(), name, mirror, a.stderr)
				if err := a.cached(name, dir, err); err != nil {
					return err
				}
			}
			return nil
		},
	}
	command.Flags().StringVar(&mirror, "mirror", "", "download only from the folder at this `URL`")
	return command
}

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import NAME PATH",
		Short: "Copy a set that you already have into the cache, and verify it",
		Long: `Takes a folder, such as torchvision's, or CIFAR's binary archive. The files must be
the whole published set; a run reads any other folder through data.path.`,
		Example: "  sim data import mnist ~/torch/data\n  sim data import cifar10 cifar-10-binary.tar.gz",
		Args:    arguments(cobra.ExactArgs(2), "a set's name and the path of its files"),
		RunE: func(command *cobra.Command, args []string) error {
			name := strings.ToLower(args[0])
			dir, err := data.Import(command.Context(), name, args[1], a.stderr)
			return a.cached(name, dir, err)
		},
	}
}

// cached reports the outcome of a fetch or an import.
func (a *app) cached(name, dir string, err error) error {
	if errors.Is(err, data.ErrInput) {
		return config.Invalid(err)
	}
	if err != nil {
		return err
	}
	return a.print(fmt.Sprintf("%s is ready in %s\n", name, dir))
}
