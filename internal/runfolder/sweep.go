package runfolder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	// TuneSeeds is how many of the first seeds decide the tuned axes; 0 is all.
	TuneSeeds int        `json:"tune_seeds,omitempty"`
	Runs      []SweepRun `json:"runs"`
	// Config is the sweep's config.yaml as it was last written, against which a resume checks that file.
	Config string `json:"config,omitempty"`
}

// Axis is a config key that a sweep varies, or "cases", with its values as people read them.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	// Tuned marks an axis whose value is chosen by validation score. A run that goes without the key has "".
	Tuned bool `json:"tuned,omitempty"`
}

// SweepRun is one combination. Those that are the same experiment may share a Dir.
type SweepRun struct {
	Dir    string   `json:"dir"`             // inside the sweep's folder, with forward slashes
	Values []string `json:"values"`          // one for each axis
	Error  string   `json:"error,omitempty"` // why it failed, if it has no summary to say so
	// Config is the run's resolved config, for resuming. Of the combinations that share a Dir, only the first has it.
	Config string `json:"config,omitempty"`
}

// Candidate is the runs that differ only in their seed, as indices of Sweep.Runs.
type Candidate struct {
	Tuning []int // those that decide whether it is chosen
	Later  []int // those that run only if it is
}

// Contests groups the candidates that differ only on tuned axes. One of each
// group enters the results. Without tuning, each is alone.
func (s Sweep) Contests() [][]Candidate {
	var contests [][]Candidate
	contestAt, candidateAt := map[string]int{}, map[string]int{}
	for i, run := range s.Runs {
		var shown, tuned []string
		later := false
		for a, axis := range s.Axes {
			switch {
			case axis.Key == "seed":
				later = s.TuneSeeds > 0 && slices.Index(axis.Values, run.Values[a]) >= s.TuneSeeds
			case axis.Tuned:
				tuned = append(tuned, run.Values[a])
			default:
				shown = append(shown, run.Values[a])
			}
		}
		contest, candidate := strings.Join(shown, "\x00"), strings.Join(append(shown, tuned...), "\x00")
		if _, known := contestAt[contest]; !known {
			contestAt[contest], contests = len(contests), append(contests, nil)
		}
		rivals := &contests[contestAt[contest]]
		if _, known := candidateAt[candidate]; !known {
			candidateAt[candidate], *rivals = len(*rivals), append(*rivals, Candidate{})
		}
		if c := &(*rivals)[candidateAt[candidate]]; later {
			c.Later = append(c.Later, i)
		} else {
			c.Tuning = append(c.Tuning, i)
		}
	}
	return contests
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
