package stats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/runfolder"
)

// Load reads folders of runs or sweeps, which may still be running. Several
// folders are told apart by the settings in which they differ, and are compared
// with the first.
func Load(dirs ...string) (*Study, error) {
	if len(dirs) == 0 {
		return nil, errors.New("no folder to report on")
	}
	s := &Study{Name: "Comparison"}
	var sweep runfolder.Sweep
	var keys []string
	s.Dirs = distinctFolders(dirs)
	for _, dir := range s.Dirs {
		var err error
		if sweep, err = s.add(dir); err != nil {
			return nil, err
		}
		for _, axis := range sweep.Axes {
			if axis.Key != "seed" && !slices.Contains(keys, axis.Key) {
				keys = append(keys, axis.Key)
			}
		}
	}
	if len(s.Runs) == 0 {
		return nil, fmt.Errorf("%s has no runs", dirs[0])
	}
	if len(s.Dirs) > 1 {
		s.arrangeFolders(keys)
	} else {
		absolute, _ := filepath.Abs(dirs[0]) // only for the name of "."
		s.Name, s.Sweep = cmp.Or(sweep.Name, filepath.Base(absolute)), runfolder.IsSweep(dirs[0])
		s.group(s.separateRepeats(keys))
		s.compareWith(sweep.Baseline)
	}
	s.warn()
	return s, nil
}

func distinctFolders(dirs []string) []string {
	var seen []os.FileInfo
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		info, err := os.Stat(dir)
		if err != nil {
			return false
		}
		again := slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) })
		seen = append(seen, info)
		return again
	})
}

// add reads one folder's runs, and returns its manifest if it is a sweep.
func (s *Study) add(dir string) (runfolder.Sweep, error) {
	if !runfolder.IsSweep(dir) {
		r, err := loadRun(dir)
		s.Runs = append(s.Runs, r)
		return runfolder.Sweep{}, err
	}
	sweep, err := runfolder.ReadSweep(dir)
	if err != nil {
		return sweep, err
	}
	runs := make([]*Run, len(sweep.Runs))
	shared := map[string]string{} // stands in for the settings of runs that have no folder
	lengths := plannedLengths(sweep)
	for i, entry := range sweep.Runs {
		if runs[i] = s.loadMember(dir, entry, lengths[entry.Dir]); len(shared) == 0 {
			maps.Copy(shared, runs[i].settings)
		}
	}
	// Folders may word one setting in different ways, so between them the resolved config counts.
	several := len(s.Dirs) > 1
	for i, axis := range sweep.Axes {
		if several && slices.ContainsFunc(runs, func(r *Run) bool { return r.Setting(axis.Key+".name") != unset }) {
			sweep.Axes[i].Key += ".name"
		}
	}
	for i, r := range runs {
		if r.settings == nil {
			r.settings = maps.Clone(shared)
		}
		for axis, value := range sweep.Runs[i].Values {
			if key := sweep.Axes[axis].Key; !several || r.Config == nil || r.Setting(key) == unset {
				r.settings[key] = value
			}
		}
		r.noteSettings()
	}
	s.Runs = append(s.Runs, runs...)
	return sweep, nil
}

// plannedLengths gives the rounds that the sweep now asks of each folder.
func plannedLengths(sweep runfolder.Sweep) map[string]int {
	lengths := map[string]int{}
	for _, entry := range sweep.Runs {
		var planned struct{ Rounds int }
		if yaml.Unmarshal([]byte(entry.Config), &planned) == nil && planned.Rounds > 0 {
			lengths[entry.Dir] = planned.Rounds
		}
	}
	return lengths
}

// loadMember never fails, so that one bad run does not cost the sweep its table.
func (s *Study) loadMember(sweepDir string, entry runfolder.SweepRun, length int) *Run {
	dir := filepath.Join(sweepDir, filepath.FromSlash(entry.Dir))
	r := &Run{Run: runfolder.Run{Dir: dir}, Status: StatusNotStarted}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		if loaded, err := loadRun(dir); err == nil {
			r = loaded
		} else {
			r.Status, r.Error = "unreadable", err.Error()
		}
	}
	if r.Status == runfolder.StatusDone && r.Summary.Rounds < length { // the sweep was extended, and this run not yet
		r.Status, r.Summary, r.settings["rounds"] = StatusUnfinished, nil, strconv.Itoa(length)
	}
	if r.Summary == nil && entry.Error != "" {
		r.Status, r.Error = runfolder.StatusFailed, entry.Error
	}
	return r
}

func loadRun(dir string) (*Run, error) {
	outline, err := runfolder.ReadOutline(dir)
	if err != nil {
		return nil, err
	}
	r := &Run{Run: *outline, Status: StatusUnfinished, settings: map[string]string{}}
	if r.Summary != nil {
		r.Status, r.Error = r.Summary.Status, r.Summary.Error
	}
	// The config is read as plain YAML, so that a report needs neither the
	// run's files nor the user's own rules.
	var document yaml.Node
	if err := yaml.Unmarshal(r.Config, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, runfolder.ConfigFile), err)
	}
	for _, root := range document.Content {
		flatten(r.settings, "", root)
	}
	r.noteSettings()
	addLook(&r.Setup)
	return r, nil
}

// addLook gives a folder of the first release, which did not store them, its algorithm's colour and kind of weights.
func addLook(s *runfolder.Setup) {
	for _, entry := range algorithms.BuiltIn() {
		if entry.Name == s.Algorithm && entry.Reserved && s.Colour == "" {
			a, _ := entry.Method.Algorithm() // these have no options that can clash
			s.Colour, s.FixedWeights = a.Colour, a.FixedWeights
		}
	}
}

func (r *Run) noteSettings() {
	r.Seed = r.Setting("seed")
	r.Target, _ = strconv.ParseFloat(r.settings["eval.target"], 64) // 0 when unset
	r.Length, _ = strconv.Atoi(r.settings["rounds"])
}

func flatten(settings map[string]string, key string, node *yaml.Node) {
	switch node.Kind {
	case yaml.MappingNode:
		if key != "" {
			key += "."
		}
		for pair := range slices.Chunk(node.Content, 2) {
			flatten(settings, key+pair[0].Value, pair[1])
		}
	case yaml.SequenceNode:
		node.Style = yaml.FlowStyle
		if text, err := yaml.Marshal(node); err == nil {
			settings[key] = string(text[:len(text)-1])
		}
	default:
		settings[key] = node.Value
	}
}
