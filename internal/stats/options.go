package stats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/phrase"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/task"
)

// CheckReport finds what a report section gets wrong of a sweep that is yet to run.
func CheckReport(sweep runfolder.Sweep, options config.Report) error {
	s := &Study{Dirs: []string{""}}
	s.addSweep("", sweep)
	s.arrangeSweep(sweep)
	options.At, options.Score, options.Columns = "", "", nil // only runs can tell
	_, err := s.arranged(options)
	return err
}

// Plain returns the study as it is without a report section: every run, by its own name, at its end.
func (s *Study) Plain() *Study { return cmp.Or(s.plain, s) }

// arranged returns the study under a report section. It leaves out the choices that its error names.
func (s *Study) arranged(options config.Report) (*Study, error) {
	view := *s
	view.plain, view.Options, view.names = s, options, options.Renames()
	view.Runs, view.Axes, view.Groups, view.cautions = nil, nil, nil, slices.Clone(s.cautions)
	kept, errKeep := s.selected(options)
	for _, r := range kept {
		view.Runs = append(view.Runs, new(*r))
	}
	view.sort(options.Order)
	view.group(s.keys())
	view.compareWith(s.against)
	var errBaseline error
	if options.Baseline != "" {
		errBaseline = view.setBaseline(options.Baseline)
	}
	errScore := view.chooseScore(options.Score)
	moment, errMoment := config.ParseMoment(options.At)
	if errMoment == nil {
		errMoment = view.measureAt(moment)
	}
	_, errColumns := view.paperMeasures()
	errNames := view.checkNames()
	view.warn()
	return &view, errors.Join(errKeep, errBaseline, errScore, errMoment, errColumns, errNames)
}

// setting is a value of a swept key.
type setting struct{ key, value string }

func (v setting) String() string { return v.key + "=" + v.value }

// matches reports whether a word names the setting, as "simple" or "algorithm.name=simple" do. A seed needs its key.
func (v setting) matches(word string) bool {
	name, _ := splitSection(v.value)
	names := func(word string) bool {
		return sameValue(word, v.value) || name != "" && (sameValue(word, name) || sameValue(word, tidy(v.value)))
	}
	key, value, _ := strings.Cut(word, "=")
	return strings.EqualFold(strings.TrimSpace(key), v.key) && names(strings.TrimSpace(value)) || v.key != "seed" && names(word)
}

func sameValue(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}

// settings lists each value of some keys.
func (s *Study) settings(keys []string) []setting {
	var all []setting
	for _, key := range keys {
		for _, value := range distinct(s.Runs, func(r *Run) string { return r.Setting(key) }) {
			all = append(all, setting{key, value})
		}
	}
	return all
}

// choices lists what a report section can name, kept or not.
func (s *Study) choices() []setting {
	keys := slices.Concat(s.Plain().keys(), s.swept, []string{"seed"})
	return s.Plain().settings(slices.Compact(slices.Sorted(slices.Values(keys))))
}

// find returns the one setting that a word names.
func find(word string, among []setting) (setting, error) {
	found := slices.DeleteFunc(slices.Clone(among), func(v setting) bool { return !v.matches(word) })
	if exact := slices.DeleteFunc(slices.Clone(found), func(v setting) bool { return v.value != word && v.String() != word }); len(exact) > 0 {
		found = exact
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return setting{}, fmt.Errorf("%q could be %s or %s: write it in full", word, found[0], found[1])
	}
	var values, full []string
	for _, v := range among {
		values, full = append(values, v.value), append(full, v.String())
	}
	if near := config.Nearest(word, values); near != "" && near != word {
		return setting{}, fmt.Errorf("%.80q is no case or swept value; did you mean %q?", word, near)
	}
	return setting{}, fmt.Errorf("%.80q is none of %.2000s", word, strings.Join(full, ", "))
}

// selected applies keep and drop.
func (s *Study) selected(options config.Report) ([]*Run, error) {
	var problems []error
	choices := s.choices()
	byKey := func(key string, words []string) map[string][]string {
		values := map[string][]string{}
		for _, word := range words {
			if v, err := find(word, choices); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", key, err))
			} else {
				values[v.key] = append(values[v.key], v.value)
			}
		}
		return values
	}
	runs := slices.Clone(s.Runs)
	for key, values := range byKey("report.keep", options.Keep) {
		runs = slices.DeleteFunc(runs, func(r *Run) bool { return !slices.Contains(values, r.Setting(key)) })
	}
	for key, values := range byKey("report.drop", options.Drop) {
		runs = slices.DeleteFunc(runs, func(r *Run) bool { return slices.Contains(values, r.Setting(key)) })
	}
	if len(runs) == 0 {
		runs, problems = s.Runs, append(problems, errors.New("report: keep and drop leave no run"))
	}
	return runs, errors.Join(problems...)
}

// sort puts the values that are listed first on their axes. One section may serve
// several sweeps, so a word that names nothing here gets only a warning.
func (s *Study) sort(order []string) {
	if len(order) == 0 || len(s.Plain().Runs) == 1 {
		return
	}
	ranks, choices := map[setting]int{}, s.choices()
	for i, v := range choices {
		ranks[v] = len(order) + i
	}
	for i, word := range slices.Backward(order) {
		if v, err := find(word, choices); err != nil {
			s.caution("report.order: %v", err)
		} else {
			ranks[v] = i
		}
	}
	keys := s.Plain().keys()
	slices.SortStableFunc(s.Runs, func(a, b *Run) int {
		for _, key := range keys {
			if c := cmp.Compare(ranks[setting{key, a.Setting(key)}], ranks[setting{key, b.Setting(key)}]); c != 0 {
				return c
			}
		}
		return 0
	})
}

// checkNames refuses one name for two values of an axis, which no reader could tell apart.
func (s *Study) checkNames() error {
	if len(s.names) == 0 {
		return nil
	}
	known, choices := slices.Concat(s.Plain().keys(), s.swept, s.TunedKeys(), s.measureKeys()), s.choices()
	for _, word := range slices.Sorted(maps.Keys(s.names)) {
		if len(s.Plain().Runs) > 1 && !slices.Contains(known, word) && !slices.ContainsFunc(choices, func(v setting) bool { return v.matches(word) }) {
			s.caution("report.names: %.80q is no case, swept value, swept key or column of these runs.", word)
		}
	}
	for axis, a := range s.Axes {
		named := map[string]string{}
		for _, value := range a.Values {
			name := s.ValueName(axis, value)
			if other, taken := named[name]; taken {
				s.names = nil
				return fmt.Errorf("report.names: %s and %s would both be called %q", other, value, name)
			}
			named[name] = value
		}
	}
	return nil
}

// Tasks lists the tasks of the runs that have started. There is at least one.
func (s *Study) Tasks() []task.Task {
	var tasks []task.Task
	for _, r := range s.Runs {
		if r.Config != nil && !slices.Contains(tasks, r.Setup.Task) {
			tasks = append(tasks, r.Setup.Task)
		}
	}
	if tasks == nil {
		return []task.Task{task.Classification}
	}
	return tasks
}

// TaskScores lists the scores that the runs' tasks name, with the study's own first.
func (s *Study) TaskScores() []task.Score {
	scores := []task.Score{s.Score}
	for _, t := range s.Tasks() {
		scores = append(scores, slices.DeleteFunc(t.Scores(), func(score task.Score) bool { return slices.Contains(scores, score) })...)
	}
	return scores
}

func (s *Study) chooseScore(key string) error {
	s.Score = s.Tasks()[0].Headline()
	var keys []string
	for _, score := range s.TaskScores() {
		if keys = append(keys, score.Key); score.Key == cmp.Or(key, s.Score.Key) {
			s.Score = score
			return nil
		}
	}
	return fmt.Errorf("report.score: these runs have no %s; choose from %s", key, phrase.List(keys))
}

// setBaseline compares the others with a value of one axis, given as "simple"
// or as "algorithm.name=simple".
func (s *Study) setBaseline(name string) error {
	if len(s.Axes) == 0 {
		return fmt.Errorf("the baseline %q has nothing to be compared with: the runs differ in no setting", name)
	}
	v, err := find(name, s.settings(s.keys()))
	if err != nil {
		return fmt.Errorf("the baseline %w", err)
	}
	s.compareWith(map[string]string{v.key: v.value})
	return nil
}

// View words how the study differs from its folder's own report, and is empty if it does not.
func (s *Study) View() string {
	var parts []string
	options := s.Options
	mine, _ := config.ParseMoment(options.At) // either was checked when it was read
	if own, _ := config.ParseMoment(s.own.At); mine != own {
		parts = append(parts, strings.Replace(options.At, "=", " ", 1))
	}
	if options.Baseline != s.own.Baseline && options.Baseline != "" {
		parts, options.Baseline = append(parts, "against "+options.Baseline), s.own.Baseline
	}
	if options.At = s.own.At; options.String() != s.own.String() {
		parts = slices.Insert(parts, 0, "custom")
	}
	return strings.Join(parts, ", ")
}
