//go:build full

package main

import (
	"fmt"
	"strings"
)

// chosen matches the runs that the dashboard's variable names. A run's label
// holds no character that is special in a regular expression or in PromQL.
const chosen = `run=~"$run"`

// live selects a metric of the chosen runs, for as long as it is served.
func live(metric string, matchers ...string) string {
	return fmt.Sprintf("starling_%s{%s}", metric, strings.Join(append([]string{chosen}, matchers...), ", "))
}

// last is a metric's last value, which outlives sim. Only a run's newest attempt
// counts, so rounds that were taken back, or an earlier run into the same folder, do not show.
func last(metric string, matchers ...string) string {
	return fmt.Sprintf("(last_over_time(%s[$__range]) and on (run, attempt) topk by (run) (1, last_over_time(%s[$__range])))",
		live(metric, matchers...), live("attempt_start_time_seconds"))
}

// by keeps only the given labels.
func by(labels, query string) string { return fmt.Sprintf("max by (%s) (%s)", labels, query) }

// state has a series for each run, labelled with its state. A run whose
// process vanished was last seen running, and is not shown so.
func state() string {
	ended, running := last("run_state", `state!="running"`), live("run_state", `state="running"`)
	return by("run, state", fmt.Sprintf(`(%s == 1) or on (run) (%s == 1) or on (run) label_replace(%s, "state", "no answer", "", "")`, ended, running, last("run_info")))
}

// byRound has a series for each round of each column of rounds.csv, with the column in the label curve.
func byRound(columns ...string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = fmt.Sprintf(`label_replace(%s, "curve", "%s", "", "")`, by("round", last("history_"+column)), column)
	}
	return strings.Join(parts, " or ")
}

// rate is a counter's growth in a second.
func rate(labels, counter string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[$__rate_interval]))", labels, live(counter))
}
