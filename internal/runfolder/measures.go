package runfolder

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/starling-fl/starling/internal/task"
)

const longestMeasure = 40

var snakeCase = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)

// CheckMeasure refuses a name that an algorithm's own measure cannot have. One
// that passes is safe as a column, in a file's name and as a metric's label.
func CheckMeasure(name string) error {
	if len(name) > longestMeasure || !snakeCase.MatchString(name) {
		return fmt.Errorf("the measure %.60q needs a name in lower snake case, such as step_size, of at most %d characters", name, longestMeasure)
	}
	for _, file := range []string{RoundsFile, ServersFile} {
		for _, t := range task.All() {
			if slices.Contains(tableHeader(file, Columns{task: t}.readable()), name) {
				return fmt.Errorf("the measure %q needs another name: %s has such a column already", name, file)
			}
		}
	}
	return nil
}

func (c Columns) check() error {
	if !slices.Contains(task.All(), c.task) {
		return fmt.Errorf("the task %.40q is unknown: %w", string(c.task), errNewer)
	}
	for _, names := range [][]string{c.Measures, c.ServerMeasures} {
		for i, name := range names {
			if err := CheckMeasure(name); err != nil {
				return err
			}
			if slices.Contains(names[:i], name) {
				return fmt.Errorf("the measure %q is listed twice", name)
			}
		}
	}
	return nil
}

// Measure returns the round's value of a named measure, which may be unmeasured.
func (r *Round) Measure(name string) Figure { return lookUp(r.Measures, name) }

func lookUp(measures map[string]Figure, name string) Figure {
	if value, measured := measures[name]; measured {
		return value
	}
	return Unmeasured()
}

// measureColumns has a column for each name. A row that is read starts with a
// nil map and gets its own here, so no two rows share one.
func measureColumns[Row any](names []string, field func(*Row) *map[string]Figure) []column[Row] {
	columns := make([]column[Row], len(names))
	for i, name := range names {
		columns[i] = column[Row]{
			name: name, optional: true,
			format: func(r *Row) string { return lookUp(*field(r), name).String() },
			parse: func(r *Row, cell string) (err error) {
				if cell == "" {
					return nil
				}
				measures := field(r)
				if *measures == nil {
					*measures = make(map[string]Figure, len(names))
				}
				(*measures)[name], err = parseFigure(cell)
				return err
			},
		}
	}
	return columns
}
