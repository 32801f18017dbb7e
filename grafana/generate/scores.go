//go:build full

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/starling-fl/starling/internal/task"
)

// scores are those that share a panel. A run serves only its own task's.
type scores []task.Score

// headlines has the score that each task is ranked by, and others has the rest.
func headlines() (list scores) {
	for _, t := range task.All() {
		if !slices.Contains(list, t.Headline()) {
			list = append(list, t.Headline())
		}
	}
	return list
}

func others() scores {
	return slices.DeleteFunc(task.AllScores(), func(s task.Score) bool { return slices.Contains(headlines(), s) })
}

func (list scores) each(text func(task.Score) string) []string {
	texts := make([]string, len(list))
	for i, s := range list {
		texts[i] = text(s)
	}
	return texts
}

// String names the scores inside a title.
func (list scores) String() string {
	return strings.Join(list.each(func(s task.Score) string { return s.Label }), " or ")
}

// byRound has the training and test curves of each score.
func (list scores) byRound() string {
	return strings.Join(list.each(func(s task.Score) string { return byRound("train_"+s.Key, "test_"+s.Key) }), " or ")
}

// either selects whichever of the scores a run has, from the metrics that start with prefix.
func (list scores) either(labels, prefix string) string {
	return strings.Join(list.each(func(s task.Score) string { return by(labels, last(prefix+s.Key)) }), " or ")
}

// named is either, with the score's name added to a label, to tell the scores apart.
func (list scores) named(label, labels, prefix string) string {
	return strings.Join(list.each(func(s task.Score) string {
		return fmt.Sprintf(`label_replace(%s, "%s", "$1 (%s)", "%s", "(.*)")`, by(labels, last(prefix+s.Key)), label, s.Label, label)
	}), " or ")
}
