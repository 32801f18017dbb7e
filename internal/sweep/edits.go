package sweep

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
)

// checkEdits refuses a hand's change of config.yaml, unless sets makes it too:
// the runs go on from the manifest, so the file would no longer describe them.
func (s *Sweep) checkEdits(sets []string) error {
	if s.manifest.Config == "" { // the first release kept no record
		return nil
	}
	file := filepath.Join(s.Dir, runfolder.ConfigFile)
	before, err := config.Parse([]byte(s.manifest.Config), file, sets, s.methods())
	if err != nil {
		return err
	}
	after, err := config.Load(file, sets, s.methods())
	if err != nil {
		return err
	}
	var problems []error
	for _, key := range config.Changes(before, after) {
		if section, _, _ := strings.Cut(key, "."); section != "metrics" && section != "report" {
			problems = append(problems, fmt.Errorf("%s: was edited in %s after the sweep began; undo that (%s has the old settings), and give the change by --set or --config, or start a new sweep",
				key, file, runfolder.SweepFile))
		}
	}
	return config.Invalid(problems...)
}
