//go:build full

package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/trend"
)

// source has the uid that provisioning/datasources gives it.
var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("starling")}

const (
	height = 8
	// Widths, of a row's 24.
	third, half, whole = 8, 12, 24
)

// object is a transformation's options, for which Grafana's schema has no types.
type object = map[string]any

func step(id string, options object) dashboard.DataTransformerConfig {
	return dashboard.DataTransformerConfig{Id: id, Options: options}
}

func query(expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Datasource(source).RefId("A").EditorMode(prometheus.QueryEditorModeCode).Expr(expr)
}

func tableQuery(expr string) *prometheus.DataqueryBuilder {
	return query(expr).Instant().Format(prometheus.PromQueryFormatTable)
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom).Calcs([]string{})
}

func tooltip() *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)
}

func lastValue() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

// curves plots a line for each value of a label against the label round. The
// trend panel takes only a single table that ascends in a numeric column.
func curves(title, label, expr string) *trend.PanelBuilder {
	x := `round\` + label // what groupingToMatrix calls its first column
	return trend.NewPanelBuilder().Title(title).Datasource(source).Span(third).Height(height).
		WithTarget(tableQuery(expr)).
		WithTransformation(step("groupingToMatrix", object{"rowField": "round", "columnField": label, "valueField": "Value", "emptyValue": "null"})).
		WithTransformation(step("convertFieldType", object{"conversions": []object{{"targetField": x, "destinationType": "number"}}})).
		WithTransformation(step("sortBy", object{"sort": []object{{"field": x}}})).
		XField(x).SpanNulls(common.BoolOrFloat64{Bool: new(true)}). // not every round is tested
		LineWidth(2).ShowPoints(common.VisibilityModeAuto).Legend(legend()).Tooltip(tooltip())
}

// overTime plots against the clock.
func overTime(title, unit, names, expr string) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Datasource(source).Span(third).Height(height).
		WithTarget(query(expr).Range().LegendFormat(names)).Unit(unit).
		ShowPoints(common.VisibilityModeAuto).Legend(legend()).Tooltip(tooltip())
}

// number shows one value.
func number(title, unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Datasource(source).Span(4).Height(height / 2).
		WithTarget(query(expr).Instant()).Unit(unit).ReduceOptions(lastValue()).
		Orientation(common.VizOrientationAuto).GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeNone)
}

// word shows a label of one series.
func word(title, label, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Datasource(source).Span(4).Height(height / 2).
		WithTarget(query(expr).Instant().LegendFormat("{{" + label + "}}")).ReduceOptions(lastValue()).TextMode(common.BigValueTextModeName).
		Orientation(common.VizOrientationAuto).GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeNone)
}

// bars shows a value for each series.
func bars(title, unit, names, expr string) *bargauge.PanelBuilder {
	return bargauge.NewPanelBuilder().Title(title).Datasource(source).Span(third).Height(height).
		WithTarget(query(expr).Instant().LegendFormat(names)).Unit(unit).Min(0).ReduceOptions(lastValue()).
		Orientation(common.VizOrientationHorizontal).DisplayMode(common.BarGaugeDisplayModeBasic).
		Legend(legend().ShowLegend(false)).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor("blue"))
}

func emptyTable(title string) *table.PanelBuilder {
	return table.NewPanelBuilder().Title(title).Datasource(source).Height(height).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{}))
}

// A column of a table is a query's value under a heading or, without a heading, its labels.
type column struct {
	expr, heading string
	labels        []string
}

// rows is a table with a row for each value of the label key.
func rows(title, key string, columns ...column) *table.PanelBuilder {
	panel := emptyTable(title).Span(whole)
	shown, headings := []string{key}, object{}
	for i, c := range columns {
		id := string(rune('A' + i))
		panel.WithTarget(tableQuery(c.expr).RefId(id))
		if shown = append(shown, c.labels...); c.heading != "" {
			shown, headings["Value #"+id] = append(shown, "Value #"+id), c.heading
		}
	}
	return panel.
		WithTransformation(step("joinByField", object{"byField": key, "mode": "outer"})).
		WithTransformation(step("filterFieldsByName", object{"include": object{"names": shown}})).
		WithTransformation(step("organize", object{"renameByName": headings}))
}

func alerts() *table.PanelBuilder {
	return emptyTable("Alerts, of any run").Span(third).NoValue("none").
		WithTarget(tableQuery(by("alertname, run, worker", `ALERTS{alertname=~"Starling.*", alertstate="firing"}`))).
		WithTransformation(step("filterFieldsByName", object{"exclude": object{"names": []string{"Time", "Value"}}}))
}
