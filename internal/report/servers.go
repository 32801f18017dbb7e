package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
	"github.com/starling-fl/starling/internal/task"
)

// latest holds one column of servers.csv, in the last round that has it.
type latest struct {
	round    int
	byServer map[int]float64
}

func (l *latest) see(round, server int, value runfolder.Figure) {
	if !value.Finite() || round < l.round {
		return
	}
	if l.byServer == nil {
		l.byServer = map[int]float64{}
	} else if round > l.round {
		clear(l.byServer)
	}
	l.round, l.byServer[server] = round, float64(value)
}

func latestByServer(r *stats.Run, by task.Score) (centrality, score latest, err error) {
	err = r.EachServerRow(func(round *runfolder.Round, row runfolder.ServerRow) {
		centrality.see(round.Round, row.Server, row.Centrality)
		score.see(round.Round, row.Server, row.Score(runfolder.Test, by))
	})
	return centrality, score, err
}

// adaptive reports whether a run's rule may weigh by more than the graph.
func adaptive(r *stats.Run) bool {
	return len(r.Setup.Edges) > 0 && !r.Setup.FixedWeights
}

// worthShowing accepts runs on a graph, and only those with an adaptive rule if there are any.
func (c *content) worthShowing() func(*stats.Run) bool {
	if slices.ContainsFunc(c.Runs, adaptive) {
		return adaptive
	}
	return func(r *stats.Run) bool { return len(r.Setup.Edges) > 0 }
}

// serverFigures draws what comes from servers.csv, which it reads once for each run shown.
func (c *content) serverFigures() (graphs, scores []figure, err error) {
	examples, note := c.examples(c.worthShowing(), func(a, b *stats.Run) bool {
		return slices.Equal(a.Setup.Edges, b.Setup.Edges) && slices.Equal(a.Setup.Adversaries, b.Setup.Adversaries)
	})
	var networks []chart.Network
	var notes []string
	for _, e := range examples {
		centrality, score, err := latestByServer(e.Run, c.Score)
		if err != nil {
			return nil, nil, err
		}
		network, caption := network(e, centrality)
		networks, notes = append(networks, network), append(notes, caption...)
		if len(c.Runs) == 1 {
			scores = c.serverScores(score)
		}
	}
	if len(networks) > 0 {
		graphs = []figure{{chart.Networks(networks), "graph", "The graph", sentences(append(notes, note)...)}}
	}
	return graphs, scores, nil
}

func network(e example, centrality latest) (chart.Network, []string) {
	shown := shownServers(e.Setup)
	edges := slices.DeleteFunc(slices.Clone(e.Setup.Edges), func(edge [2]int) bool {
		return min(edge[0], edge[1]) < 0 || max(edge[0], edge[1]) >= shown
	})
	degrees := make([]float64, shown)
	for _, edge := range edges {
		degrees[edge[0]]++
		degrees[edge[1]]++
	}
	n := chart.Network{Title: e.title, Legend: "Degree"}
	if centrality.byServer != nil {
		n.Legend = fmt.Sprintf("Centrality in round %d", centrality.round)
	}
	for server, label := range names(e.Setup.Labels, shown) {
		value, scored := centrality.byServer[server]
		if centrality.byServer == nil && shown == e.Setup.Servers {
			value = degrees[server]
		} else if !scored {
			value = math.NaN()
		}
		n.Nodes = append(n.Nodes, chart.Node{Label: label, Value: value, Square: slices.Contains(e.Setup.Adversaries, server)})
	}
	var cut string
	n.Edges, cut = first(edges, mostEdges, "edges")
	changing := e.Setting("topology.redraw") == "true" || e.Setup.Topology == "one-peer-exponential"
	return n, []string{
		when(centrality.byServer != nil, "A server is central where its model has a low loss on its neighbours' data."),
		when(len(e.Setup.Adversaries) > 0, "Squares are adversaries."),
		when(changing, "The graph changes every round; these are the edges of round 1."),
		serversNote(e.Setup), cut,
	}
}

// serverScores names each of a few servers, and ranks many.
func (c *content) serverScores(score latest) []figure {
	const mostNamed = 16
	if len(score.byServer) < 2 {
		return nil
	}
	column := c.Headline().Column
	f := figure{name: "server-" + c.Score.Key, title: fmt.Sprintf("%s by server in round %d", column.Title, score.round)}
	axis, style := valueAxis(column), c.style(c.Groups[0])
	setup := c.Runs[0].Setup
	f.caption = when(len(score.byServer) < setup.Servers, fmt.Sprintf("Of the %d servers, %d were tested and have rows in servers.csv.", setup.Servers, len(score.byServer)))
	if len(score.byServer) <= mostNamed {
		var rows []chart.Row
		for _, server := range slices.Sorted(maps.Keys(score.byServer)) {
			rows = append(rows, row("server "+serverName(setup, server), style, column, stats.Cell{Estimate: stats.Mean(score.byServer[server])}))
		}
		return noted(c.Basis(), rowFigure(f, chart.Rows{Rows: rows, Dots: true, Axis: axis}))
	}
	ranked := chart.Series{Style: style}
	values := slices.Sorted(maps.Values(score.byServer))
	if column.Better == stats.Lower {
		slices.Reverse(values)
	}
	for i, value := range values {
		ranked.Points = append(ranked.Points, chart.Point{X: float64(i + 1), Y: scaled(column, value)})
	}
	f.Figure = chart.Lines{Panels: []chart.LinePanel{{Series: []chart.Series{ranked}}}, X: chart.Axis{Label: "Servers, from worst to best", Whole: true}, Y: axis}.Figure()
	return noted(c.Basis(), []figure{f})
}

func serverName(setup runfolder.Setup, server int) string {
	if server < len(setup.Labels) {
		return setup.Labels[server]
	}
	return fmt.Sprint(server)
}
