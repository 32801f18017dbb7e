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
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
)

// Load reads folders of runs or sweeps, which may still be running. Several
// folders are told apart by the settings in which they differ, and are compared
// with the first. One folder is shown as its config's report section asks; what
// cannot be done of that becomes a warning, so that a run always gets its report.
func Load(dirs ...string) (*Study, error) {
	plain, err := read(dirs)
	if err != nil {
		return nil, err
	}
	s, err := plain.arranged(plain.own)
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			s.caution("Left out of this report: %s", strings.TrimSpace(line))
		}
		s.warn()
	}
	return s, nil
}

// LoadWith is Load under another report section, all of which must be possible.
func LoadWith(options config.Report, dirs ...string) (*Study, error) {
	plain, err := read(dirs)
	if err != nil {
		return nil, err
	}
	return plain.arranged(options)
}

// Section returns the file that holds the folders' own report section, or "" if they are several.
func Section(dirs ...string) string {
	if dirs = distinctFolders(dirs); len(dirs) != 1 {
		return ""
	}
	path := filepath.Join(dirs[0], runfolder.ConfigFile)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func read(dirs []string) (*Study, error) {
	if len(dirs) == 0 {
		return nil, errors.New("no folder to report on")
	}
	s := &Study{Name: "Comparison", Dirs: distinctFolders(dirs)}
	var sweep runfolder.Sweep
	parents, picked := map[string]*runfolder.Sweep{}, 0
	for _, dir := range s.Dirs {
		var err error
		if runfolder.IsSweep(dir) {
			if sweep, err = runfolder.ReadSweep(dir); err != nil {
				return nil, err
			}
			s.addSweep(dir, sweep)
			continue
		}
		r, err := loadRun(dir)
		if err != nil {
			return nil, err
		}
		if s.Runs = append(s.Runs, r); len(s.Dirs) > 1 && s.placeInSweep(r, parents) {
			picked++
		}
	}
	if len(s.Runs) == 0 {
		return nil, fmt.Errorf("%s has no runs", dirs[0])
	}
	if len(s.Dirs) > 1 {
		s.arrangeFolders(picked == len(s.Dirs) && len(parents) == 1)
	} else {
		absolute, _ := filepath.Abs(dirs[0]) // only for the name of "."
		s.Name, s.Sweep = cmp.Or(sweep.Name, filepath.Base(absolute)), runfolder.IsSweep(dirs[0])
		s.arrangeSweep(sweep)
	}
	var err error
	if s.own, err = config.LoadReport(Section(dirs...), nil); err != nil {
		s.own, _ = config.LoadReport("", nil) // the defaults always load
		s.caution("The report section is left out: %v", err)
	}
	s.Score = s.Tasks()[0].Headline()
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

// addSweep adds the runs that enter a sweep's results.
func (s *Study) addSweep(dir string, sweep runfolder.Sweep) {
	member := members(dir, sweep)
	chosen, tunings := choose(sweep, member)
	runs, entries := make([]*Run, len(chosen)), make([]runfolder.SweepRun, len(chosen))
	shared := map[string]string{} // stands in for the settings of runs that have no folder
	for at, i := range chosen {
		runs[at], entries[at] = member(i), sweep.Runs[i]
		if runs[at].tuning = tunings[i]; len(shared) == 0 {
			maps.Copy(shared, runs[at].settings)
		}
	}
	for _, r := range runs {
		if r.settings == nil {
			r.settings = maps.Clone(shared)
		}
	}
	s.place(runs, entries, sweep.Axes)
	s.Runs = append(s.Runs, runs...)
}

// place gives runs their values on their sweep's axes.
func (s *Study) place(runs []*Run, entries []runfolder.SweepRun, axes []runfolder.Axis) {
	// Folders may word one setting in different ways, so between them the resolved config counts.
	several := len(s.Dirs) > 1
	for a, axis := range axes {
		key := axis.Key
		if axis.Tuned {
			continue
		}
		if several && slices.ContainsFunc(runs, func(r *Run) bool { return r.Setting(key+".name") != Unset }) {
			key += ".name"
		}
		for i, r := range runs {
			if _, resolved := r.settings[key]; !several || r.Config == nil || !resolved {
				r.settings[key] = entries[i].Values[a]
			}
		}
		if key != "seed" && !slices.Contains(s.swept, key) {
			s.swept = append(s.swept, key)
		}
	}
	for _, r := range runs {
		r.noteSettings()
	}
}

// placeInSweep gives a run that was picked by hand its case, if its folder lies in a sweep's.
// The other axes follow from its config. parents holds the manifests that have been read.
func (s *Study) placeInSweep(r *Run, parents map[string]*runfolder.Sweep) bool {
	dir, err := filepath.EvalSymlinks(r.Dir)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return false
	}
	parent := filepath.Dir(dir)
	if parents[parent] == nil {
		sweep, err := runfolder.ReadSweep(parent)
		if err != nil {
			return false
		}
		parents[parent] = &sweep
	}
	sweep := parents[parent]
	at := slices.IndexFunc(sweep.Runs, func(entry runfolder.SweepRun) bool { return entry.Dir == filepath.Base(dir) })
	if a := slices.IndexFunc(sweep.Axes, func(axis runfolder.Axis) bool { return axis.Key == config.CaseAxis }); at >= 0 && a >= 0 {
		s.place([]*Run{r}, []runfolder.SweepRun{{Values: sweep.Runs[at].Values[a : a+1]}}, []runfolder.Axis{{Key: config.CaseAxis}})
	}
	return at >= 0
}

// members returns a reader of a sweep's runs by index. With dir "", none has started.
func members(dir string, sweep runfolder.Sweep) func(int) *Run {
	if dir == "" {
		return func(int) *Run { return &Run{Status: StatusNotStarted} }
	}
	lengths := plannedLengths(sweep)
	return func(i int) *Run { return loadMember(dir, sweep.Runs[i], lengths[sweep.Runs[i].Dir]) }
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
func loadMember(sweepDir string, entry runfolder.SweepRun, length int) *Run {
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
