package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/starling-fl/starling/internal/report/chart"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/stats"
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

func (c *content) graphs() (graphs []figure, err error) {
	examples, note := c.examples(c.worthShowing(), func(a, b *stats.Run) bool {
		return slices.Equal(a.Setup.Edges, b.Setup.Edges) && slices.Equal(a.Setup.Adversaries, b.Setup.Adversaries)
	})
	var networks []chart.Network
	var notes []string
	for _, e := range examples {
		var centrality latest
		until := c.Until(e.Run)
		err := e.EachServerRow(func(round *runfolder.Round, row runfolder.ServerRow) {
			if round.Round <= until {
				centrality.see(round.Round, row.Server, row.Centrality)
			}
		})
		if err != nil {
			return nil, err
		}
		network, caption := network(e, centrality)
		networks, notes = append(networks, network), append(notes, caption...)
	}
	if len(networks) > 0 {
		graphs = []figure{{chart.Networks(networks), "graph", "The graph", sentences(append(notes, note)...)}}
	}
	return graphs, nil
}

func network(e example, centrality latest) (chart.Network, []string) {
	shown := shownServers(e.Run)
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
		serversNote(e.Run), cut,
	}
}

func serverName(setup runfolder.Setup, server int) string {
	if server < len(setup.Labels) {
		return setup.Labels[server]
	}
	return fmt.Sprint(server)
}

// listedServers counts those that have rows of their own in the run's tables.
func listedServers(r *stats.Run) int {
	if len(r.Setup.ClassCounts) > 0 {
		return len(r.Setup.ClassCounts)
	}
	if most, _ := strconv.Atoi(r.Setting("output.servers")); most > 0 {
		return min(most, r.Setup.Servers)
	}
	return r.Setup.Servers
}

func listedNote(r *stats.Run) string {
	return when(listedServers(r) < r.Setup.Servers, fmt.Sprintf("Only the first %d of %d servers were recorded; output.servers raises that.", listedServers(r), r.Setup.Servers))
}

func shownServers(r *stats.Run) int { return min(mostServers, listedServers(r)) }

func serversNote(r *stats.Run) string {
	return when(shownServers(r) < r.Setup.Servers, fmt.Sprintf("Only the first %d of %d servers are shown.", shownServers(r), r.Setup.Servers))
}
