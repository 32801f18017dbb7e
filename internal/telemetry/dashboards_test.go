//go:build full

package telemetry_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// measuresPanel is empty for most runs, so scrapeMeasures checks it.
const measuresPanel = "Measures by round"

type dashboard struct {
	Panels     []panel
	Templating struct {
		List []struct{ Query, Regex string }
	}
}

type panel struct {
	Type, Title     string
	Targets         []target
	Options         struct{ XField string }
	Transformations []struct {
		Options struct {
			RowField, ColumnField, ByField string
			Include                        struct{ Names []string }
		}
	}
}

type target struct {
	Expr, RefID, Format, LegendFormat string
	Instant                           bool
}

func readDashboard(t *testing.T, name string) (d dashboard) {
	must(t, json.Unmarshal([]byte(read(t, grafana+"/dashboards/"+name+".json")), &d))
	return d
}

func panelNamed(t *testing.T, board, title string) panel {
	panels := readDashboard(t, board).Panels
	return panels[slices.IndexFunc(panels, func(p panel) bool { return p.Title == title })]
}

// checkCurves holds what both dashboards plot by round against rounds.csv, to the last bit.
func (p prometheus) checkCurves(t *testing.T, run, dir string) {
	t.Helper()
	plotted := map[string]float64{}
	for _, panel := range readDashboard(t, "run").Panels {
		if panel.Type == "trend" && panel.Title != measuresPanel {
			maps.Copy(plotted, p.values(t, panel.Targets[0].Expr, run, "curve", "round"))
		}
	}
	want := map[string]float64{}
	for name, title := range map[string]string{
		"train_loss": "Training loss", "train_accuracy": "Training score",
		"test_loss": "Test loss", "test_accuracy": "Test score", "consensus_error": "Consensus error",
	} {
		curve := column(t, filepath.Join(dir, "rounds.csv"), name, "round")
		same(t, run+": "+title, p.values(t, panelNamed(t, "comparison", title+" by round").Targets[0].Expr, run, "round"), curve)
		for round, value := range curve {
			want[name+" "+round] = value
		}
	}
	same(t, run, plotted, want)
}

func same(t *testing.T, what string, got, want map[string]float64) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s: %d values, want %d\n got %.400s\nwant %.400s", what, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

// checkLastRound holds the metrics that have no history against the last rows of the tables.
func (p prometheus) checkLastRound(t *testing.T, run, dir string, round int) {
	t.Helper()
	for _, c := range []struct {
		metric, table, column string
		labels                []string
	}{
		{"test_accuracy", "rounds", "test_accuracy", nil},
		{"train_loss", "rounds", "train_loss", nil},
		{"messages_sent_total", "rounds", "messages_sent", nil},
		{"sent_bytes_total", "rounds", "bytes_sent", nil},
		{"samples_trained_total", "rounds", "samples_trained", nil},
		{"wall_seconds_total", "rounds", "seconds", nil},
		{"server_train_loss", "servers", "train_loss", []string{"server"}},
		{"server_test_accuracy", "servers", "test_accuracy", []string{"server"}},
		{"server_centrality", "servers", "centrality", []string{"server"}},
		{"server_weight", "weights", "weight", []string{"server", "neighbor"}},
	} {
		want := map[string]float64{}
		for key, value := range column(t, filepath.Join(dir, c.table+".csv"), c.column, append([]string{"round"}, c.labels...)...) {
			if of, rest, _ := strings.Cut(key, " "); of == strconv.Itoa(round) {
				want[rest] = value
			}
		}
		expr := fmt.Sprintf(`sum by (%s) (last_over_time(starling_%s{run="$run"}[5m]) and on (attempt) last_over_time(starling_round{run="$run"}[5m]) == %d)`,
			strings.Join(c.labels, ", "), c.metric, round)
		same(t, c.metric, p.values(t, expr, run, c.labels...), want)
	}
}

// checkPanels runs each query of a dashboard, and holds its answer against what its panel can show.
func (p prometheus) checkPanels(t *testing.T, board, run string) {
	d := readDashboard(t, board)
	for _, variable := range d.Templating.List {
		pattern := regexp.MustCompile(strings.Trim(variable.Regex, "/"))
		results := p.ask(t, "query", strings.TrimPrefix(variable.Query, "query_result"), run)
		if len(results) < 2 || slices.ContainsFunc(results, func(r result) bool { return !pattern.MatchString(r.text()) }) {
			t.Errorf("%s: %s gives %v", board, variable.Query, results)
		}
	}
	for _, panel := range slices.DeleteFunc(d.Panels, func(p panel) bool { return p.Title == measuresPanel || strings.HasPrefix(p.Title, "Other ") }) {
		var columns []string
		for _, target := range panel.Targets {
			results := p.ask(t, map[bool]string{true: "query", false: "query_range"}[target.Instant], target.Expr, run)
			if fault := panel.misfit(target, results); fault != "" {
				t.Fatalf("%s: %s: %s: %s", board, panel.Title, fault, target.Expr)
			}
			columns = append(columns, "Value #"+target.RefID)
			for _, r := range results {
				columns = slices.AppendSeq(columns, maps.Keys(r.Metric))
			}
		}
		for _, step := range panel.Transformations {
			for _, name := range step.Options.Include.Names {
				if !slices.Contains(columns, name) {
					t.Errorf("%s: %s: no query gives the column %s", board, panel.Title, name)
				}
			}
		}
	}
}

// text is a series as Grafana's query_result prints it.
func (r result) text() string {
	var pairs []string
	for label, value := range r.Metric {
		pairs = append(pairs, label+`="`+value+`"`)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

var legendLabel = regexp.MustCompile(`{{(\w+)}}`)

// keys returns the labels that must tell a query's series apart.
func (p panel) keys(target target) (labels []string) {
	for _, step := range p.Transformations {
		labels = append(labels, step.Options.RowField, step.Options.ColumnField, step.Options.ByField)
	}
	for _, match := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
		labels = append(labels, match[1])
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == "" })
}

func (p panel) misfit(target target, results []result) string {
	keys, isTable := p.keys(target), p.Type == "trend" || p.Type == "table"
	switch {
	case len(results) == 0:
		return "no data"
	case target.Instant == (p.Type == "timeseries") || isTable != (target.Format == "table"):
		return "the wrong kind of query"
	case p.Type == "stat" && len(results) > 1:
		return "more than one value"
	case p.Type == "trend" && (len(p.Targets) > 1 || p.Options.XField != strings.Join(keys, `\`)):
		return "not one table with its x column"
	}
	seen := map[string]bool{}
	for _, r := range results {
		name := ""
		for _, label := range keys {
			if name += "\n" + r.Metric[label]; r.Metric[label] == "" {
				return "no label " + label
			}
		}
		if seen[name] && (!isTable || len(keys) > 0) {
			return "two series in one place"
		}
		seen[name] = true
		if _, err := strconv.Atoi(r.Metric["round"]); p.Type == "trend" && err != nil {
			return "a round that is not a number"
		}
	}
	return ""
}
