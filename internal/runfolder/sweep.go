package runfolder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// The files that a sweep's folder has beside its runs' folders.
const (
	SweepFile      = "sweep.json"
	SweepTableFile = "sweep.csv"
)

// Sweep is sweep.json, which lists a sweep's runs before any of them starts.
type Sweep struct {
	FormatVersion int    `json:"format_version"`
	Name          string `json:"name"`
	Axes          []Axis `json:"axes"`
	// Baseline gives, by axis key, the values that the others are compared with.
	Baseline map[string]string `json:"baseline,omitempty"`
	Runs     []SweepRun        `json:"runs"`
}

// Axis is a config key that a sweep varies, or "cases", with its values as people read them.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// SweepRun is one combination. Those that are the same experiment may share a Dir.
type SweepRun struct {
	Dir    string   `json:"dir"`             // inside the sweep's folder, with forward slashes
	Values []string `json:"values"`          // one for each axis
	Error  string   `json:"error,omitempty"` // why it failed, if it has no summary to say so
	// Config is the run's resolved config, for resuming. Of the combinations that share a Dir, only the first has it.
	Config string `json:"config,omitempty"`
}

// IsSweep reports whether dir is a sweep's folder.
func IsSweep(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, SweepFile))
	return err == nil
}

// WriteSweep replaces the sweep.json in dir.
func WriteSweep(dir string, s Sweep) error {
	s.FormatVersion = FormatVersion
	return writeJSON(filepath.Join(dir, SweepFile), s)
}

// ReadSweep reads the sweep.json in dir, and checks that it is consistent and
// that its runs lie inside dir.
func ReadSweep(dir string) (Sweep, error) {
	var s Sweep
	path := filepath.Join(dir, SweepFile)
	if err := readVersioned(path, &s); err != nil {
		return s, err
	}
	if err := s.check(); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s Sweep) check() error {
	for key, value := range s.Baseline {
		if !slices.ContainsFunc(s.Axes, func(a Axis) bool { return a.Key == key && slices.Contains(a.Values, value) }) {
			return fmt.Errorf("the baseline %s=%s is not on any axis", key, value)
		}
	}
	for _, run := range s.Runs {
		if !filepath.IsLocal(filepath.FromSlash(run.Dir)) {
			return fmt.Errorf("the run %q lies outside the sweep's folder", run.Dir)
		}
		if !slices.EqualFunc(s.Axes, run.Values, func(a Axis, value string) bool { return slices.Contains(a.Values, value) }) {
			return fmt.Errorf("the values of the run %q do not match the axes", run.Dir)
		}
	}
	return nil
}
