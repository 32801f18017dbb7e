//go:build full

package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func board(name string, runs *dashboard.QueryVariableBuilder) *dashboard.DashboardBuilder {
	tags := []string{"starling"}
	return dashboard.NewDashboardBuilder("Starling: "+name).Uid("starling-"+name).Tags(tags).
		Time("now-1h", "now").Refresh("5s").WithVariable(runs).
		Link(dashboard.NewDashboardLinkBuilder("Starling").Type(dashboard.DashboardLinkTypeDashboards).Tags(tags).KeepTime(true))
}

// variable offers a label's values, in the order in which a query returns them.
func variable(label, expr string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(label).Datasource(source).
		Query(dashboard.StringOrMap{String: new("query_result(" + expr + ")")}).Regex("/" + label + `="([^"]+)"/`).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortDisabled).AllowCustomValue(false)
}

// runs offers the runs, the newest first.
func runs() *dashboard.QueryVariableBuilder {
	return variable("run", "sort_desc("+by("run", "last_over_time(starling_attempt_start_time_seconds[$__range])")+")")
}

const otherTasks = "For regression and next-token."

func runBoard() *dashboard.DashboardBuilder {
	const gossip = "Gossip only."
	return board("run", runs()).
		WithVariable(variable("server", by("server", last("server_train_loss"))).Sort(dashboard.VariableSortNumericalAsc)).
		WithPanel(word("Run", "name", by("name", last("run_info")))).
		WithPanel(word("State", "state", state())).
		WithPanel(number("Round", "none", by("run", last("round")))).
		WithPanel(number("Done", "percentunit", by("run", last("round"))+" / "+by("run", last("rounds_planned")))).
		WithPanel(number("Test "+headlines().String(), "none", headlines().either("run", "test_")).Decimals(4)).
		WithPanel(number("Samples a second", "short", by("run", last("samples_per_second")))).
		WithPanel(curves("Score by round", "curve", headlines().byRound())).
		WithPanel(curves("Loss by round", "curve", byRound("train_loss", "test_loss"))).
		WithPanel(curves("Consensus error by round", "curve", byRound("consensus_error")).Description(gossip)).
		WithPanel(bars("Test "+headlines().String()+" by server", "none", "server {{server}}", "sort("+headlines().either("server", "server_test_")+")").Description(gossip)).
		WithPanel(overTime("Centrality", "none", "server {{server}}", by("server", live("server_centrality"))).Description("For rules that have one, such as dynaweight.")).
		WithPanel(overTime("Weights given by server $server", "none", "to {{neighbor}}", by("neighbor", live("server_weight", `server="$server"`))).Description(gossip)).
		WithPanel(bars("Messages sent", "short", "{{type}}", by("type", last("messages_sent_total")))).
		WithPanel(bars("Bytes sent", "decbytes", "{{type}}", by("type", last("sent_bytes_total")))).
		WithPanel(bars("Compute time", "s", "{{phase}}", by("phase", last("compute_seconds_total")))).
		WithPanel(overTime("Samples a second", "short", "samples", by("run", live("samples_per_second")))).
		WithPanel(overTime("Queue depth", "none", "{{worker}}", by("worker", live("queue_depth")))).
		WithPanel(alerts()).
		WithPanel(curves("Other scores by round", "curve", others().byRound()).Span(half).Description(otherTasks)).
		WithPanel(curves("Measures by round", "name", by("name, round", last("history_measure"))).Span(half).
			Description("For algorithms that have measures of their own. Click a name in the legend to see it alone."))
}

func comparisonBoard() *dashboard.DashboardBuilder {
	all := dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{ArrayOfString: []string{"All"}},
		Value: dashboard.StringOrArrayOfString{ArrayOfString: []string{"$__all"}},
	}
	compare := func(column string) string { return by("run, round", last("history_"+column)) }
	described := []string{"name", "algorithm", "topology", "model", "seed"}
	return board("comparison", runs().Multi(true).IncludeAll(true).AllValue(".*").Current(all)).
		WithPanel(curves("Test score by round", "run", headlines().named("run", "run, round", "history_test_")).Span(half).Height(12)).
		WithPanel(curves("Test loss by round", "run", compare("test_loss")).Span(half).Height(12)).
		WithPanel(curves("Training score by round", "run", headlines().named("run", "run, round", "history_train_"))).
		WithPanel(curves("Training loss by round", "run", compare("train_loss"))).
		WithPanel(curves("Consensus error by round", "run", compare("consensus_error"))).
		WithPanel(rows("Runs", "run",
			column{expr: by("run, name, algorithm, topology, model, seed", last("run_info")), labels: described},
			column{expr: state(), labels: []string{"state"}},
			column{expr: by("run", last("round")), heading: "round"},
			column{expr: headlines().either("run", "test_"), heading: "test " + headlines().String()},
			column{expr: by("run", last("samples_trained_total")), heading: "samples"},
			column{expr: by("run", last("wall_seconds_total")), heading: "seconds"})).
		WithPanel(bars("Bytes sent", "decbytes", "{{run}}", "sum by (run) ("+last("sent_bytes_total")+")")).
		WithPanel(overTime("Sweeps' runs", "none", "{{sweep}}: {{state}}", by("sweep, state", "starling_sweep_runs > 0"))).
		WithPanel(alerts()).
		WithPanel(curves("Other test scores by round", "run", others().named("run", "run, round", "history_test_")).Span(whole).Description(otherTasks))
}

func clusterBoard() *dashboard.DashboardBuilder {
	byWorker := func(metric string) string { return by("worker", live(metric)) }
	return board("cluster", runs()).
		WithPanel(word("State", "state", state())).
		WithPanel(number("Round", "none", by("run", last("round")))).
		WithPanel(number("Workers up", "none", "sum("+last("worker_up")+")")).
		WithPanel(number("Workers lost", "none", "sum(1 - "+last("worker_up")+")")).
		WithPanel(number("Recoveries", "none", by("run", last("recoveries")))).
		WithPanel(number("Longest round", "s", by("run", last("longest_round_seconds")))).
		WithPanel(rows("Workers", "worker",
			column{expr: by("worker", last("worker_up")), heading: "up"},
			column{expr: by("worker", last("worker_cores")), heading: "cores"},
			column{expr: by("worker", last("worker_servers")), heading: "servers"},
			column{expr: by("worker", last("queue_depth")), heading: "queue depth"})).
		WithPanel(overTime("Up", "none", "{{worker}}", byWorker("worker_up")).Min(0).Max(1)).
		WithPanel(overTime("Busy cores", "none", "{{worker}}", byWorker("worker_busy_cores"))).
		WithPanel(overTime("Queue depth", "none", "{{worker}}", byWorker("queue_depth"))).
		WithPanel(overTime("Messages handled a second", "short", "{{worker}}", rate("worker", "worker_messages_handled_total"))).
		WithPanel(overTime("Bytes sent between actors", "Bps", "{{type}}", rate("type", "sent_bytes_total"))).
		WithPanel(overTime("Cores in use, by phase", "none", "{{phase}}", rate("phase", "compute_seconds_total"))).
		WithPanel(overTime("Round", "none", "round", by("run", live("round")))).
		WithPanel(overTime("Time since the last round", "s", "time", by("run", live("round_age_seconds")))).
		WithPanel(alerts())
}
