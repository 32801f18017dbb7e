package runfolder

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/task"
)

// A Split is what a score was measured on.
type Split string

// The splits. A round has the first three, a server's row the first two, and a summary the last three.
const (
	Train      Split = "train"
	Test       Split = "test"
	Validation Split = "validation"
	SavedModel Split = "saved_model"
)

// Column names a score in the tables, the summary and the metrics, as "test_rmse".
func (s Split) Column(score task.Score) string { return string(s) + "_" + score.Key }

// Scores holds scores by the name that files give them. Accuracy, which the
// first format had, has fields instead. The Score and SetScore methods cover both.
type Scores map[string]Figure

// A slot is where one score is kept: in a field if it has one, and else under a name.
type slot struct {
	accuracy *Figure
	others   *Scores
	name     string
	score    task.Score
}

func (s slot) inField() bool { return s.score == task.Accuracy && s.accuracy != nil }

func (s slot) get() Figure {
	if s.inField() {
		return *s.accuracy
	}
	return lookUp(*s.others, s.name)
}

func (s slot) set(value Figure) {
	switch {
	case s.inField():
		*s.accuracy = value
	case math.IsNaN(float64(value)):
		delete(*s.others, s.name)
	case *s.others == nil:
		*s.others = Scores{s.name: value}
	default:
		(*s.others)[s.name] = value
	}
}

func (s Split) pick(train, test, validation, saved *Figure) *Figure {
	switch s {
	case Train:
		return train
	case Test:
		return test
	case Validation:
		return validation
	case SavedModel:
		return saved
	}
	return nil
}

func (r *Round) slot(on Split, score task.Score) slot {
	return slot{on.pick(&r.TrainAccuracy, &r.TestAccuracy, &r.ValidationAccuracy, nil), &r.Scores, on.Column(score), score}
}

func (r *ServerRow) slot(on Split, score task.Score) slot {
	return slot{on.pick(&r.TrainAccuracy, &r.TestAccuracy, nil, nil), &r.Scores, on.Column(score), score}
}

func (s *Summary) slot(on Split, score task.Score) slot {
	return slot{on.pick(nil, &s.TestAccuracy, &s.ValidationAccuracy, &s.SavedModelAccuracy), &s.Scores, on.Column(score), score}
}

func (s *SiteScore) slot(score task.Score) slot {
	return slot{&s.Accuracy, &s.Scores, score.Key, score}
}

// Score returns a score of the round, which may be unmeasured.
func (r *Round) Score(on Split, score task.Score) Figure { return r.slot(on, score).get() }

// SetScore sets what Score returns.
func (r *Round) SetScore(on Split, score task.Score, value Figure) { r.slot(on, score).set(value) }

// Score returns a score of the server, which may be unmeasured.
func (r *ServerRow) Score(on Split, score task.Score) Figure { return r.slot(on, score).get() }

// SetScore sets what Score returns.
func (r *ServerRow) SetScore(on Split, score task.Score, value Figure) { r.slot(on, score).set(value) }

// Score returns a final score, which may be unmeasured.
func (s *Summary) Score(on Split, score task.Score) Figure { return s.slot(on, score).get() }

// SetScore sets what Score returns.
func (s *Summary) SetScore(on Split, score task.Score, value Figure) { s.slot(on, score).set(value) }

// Score returns a score of the site, which may be unmeasured.
func (s *SiteScore) Score(score task.Score) Figure { return s.slot(score).get() }

// SetScore sets what Score returns.
func (s *SiteScore) SetScore(score task.Score, value Figure) { s.slot(score).set(value) }

// scoreColumns has a column for each of a task's scores on a split.
func scoreColumns[Row any](t task.Task, on Split, in func(*Row, Split, task.Score) slot) (columns []column[Row]) {
	for _, score := range t.Scores() {
		columns = append(columns, column[Row]{
			name: on.Column(score), optional: on == Validation,
			format: func(r *Row) string { return in(r, on, score).get().String() },
			parse: func(r *Row, cell string) error {
				value, err := parseFigure(cell)
				in(r, on, score).set(value)
				return err
			},
		})
	}
	return columns
}

// object is a JSON object whose keys depend on the task.
type object map[string]json.RawMessage

func (o object) put(s slot) { o[s.name], _ = s.get().MarshalJSON() } // a Figure always has a form

func (o object) take(s slot) error {
	value := Unmeasured()
	if text, ok := o[s.name]; ok {
		if err := value.UnmarshalJSON(text); err != nil {
			return err
		}
	}
	s.set(value)
	return nil
}

var (
	summarySplits = []Split{Test, Validation, SavedModel}
	// classKeys are those of a summary that only classification has.
	classKeys = []string{"precision", "recall", "f1", "balanced_accuracy", "auroc", "auprc", "confusion_matrix"}
)

// summaryFields is a Summary without its methods.
type summaryFields Summary

// MarshalJSON writes the scores of the summary's task, and no others.
func (s Summary) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(summaryFields(s))
	if err != nil || s.Task.HasClasses() {
		return text, err
	}
	var all object
	if err := json.Unmarshal(text, &all); err != nil {
		return nil, err
	}
	for _, key := range classKeys {
		delete(all, key)
	}
	for _, on := range summarySplits {
		delete(all, on.Column(task.Accuracy))
		for _, score := range s.Task.Scores() {
			all.put(s.slot(on, score))
		}
	}
	if len(s.Sites) > 0 {
		if all["sites"], err = s.marshalSites(); err != nil {
			return nil, err
		}
	}
	return json.Marshal(all)
}

func (s *Summary) marshalSites() ([]byte, error) {
	text, err := json.Marshal(s.Sites)
	var sites []object
	if err == nil {
		err = json.Unmarshal(text, &sites)
	}
	if err != nil {
		return nil, err
	}
	for i, site := range sites {
		delete(site, task.Accuracy.Key)
		for _, score := range s.Task.Scores() {
			site.put(s.Sites[i].slot(score))
		}
	}
	return json.Marshal(sites)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Summary) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*summaryFields)(s)); err != nil || s.Task.HasClasses() {
		return err
	}
	var all object
	var nested struct{ Sites []object }
	if err := errors.Join(json.Unmarshal(text, &all), json.Unmarshal(text, &nested)); err != nil {
		return err
	}
	var problems []error
	for _, score := range task.AllScores() {
		for _, on := range summarySplits {
			problems = append(problems, all.take(s.slot(on, score)))
		}
		for i, site := range nested.Sites {
			problems = append(problems, site.take(s.Sites[i].slot(score)))
		}
	}
	return errors.Join(problems...)
}

// NewTarget returns a target that is not reached yet.
func NewTarget(score task.Score, value float64) *Target {
	none := Unmeasured()
	t := &Target{Seconds: none, ComputeSeconds: none, VirtualSeconds: none}
	if score == task.Accuracy {
		t.Accuracy = value
	} else {
		t.Score, t.Value = score.Key, value
	}
	return t
}

// Goal gives the test score that the target is for, and the value to reach.
func (t *Target) Goal() (task.Score, float64) {
	all := task.AllScores()
	if i := slices.IndexFunc(all, func(s task.Score) bool { return s.Key == t.Score }); i >= 0 {
		return all[i], t.Value
	}
	return task.Accuracy, t.Accuracy
}
