package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/stats"
)

type number = runfolder.Figure

// shape is the size of a made-up gossip run on a ring, which has everything that a report can show.
type shape struct {
	algorithm                      string
	seed, servers, classes, rounds int
	rows                           int // servers with rows of their own
}

// registered has the colours of the algorithms that have one. The last three are a user's.
var registered = map[string]string{
	"dynaweight": "#d55e00", "simple": "#0072b2", "metropolis": "#009e73", "fedavg": "#999933",
	"centralized": "#000000", "hfl": "#cc79a7", "afl": "#56b4e9", "cfl": "#332288",
	"teal": "#008080", "copycat": "#D55E00", "amber": "#e69f00",
}

var small = shape{"dynaweight", 1, 8, 10, 12, 8}

func (s shape) run() *runtest.Run {
	rng := rand.New(rand.NewPCG(uint64(s.seed), uint64(len(s.algorithm)*s.servers)))
	run := runtest.Done(s.seed, fmt.Sprintf("algorithm: {name: %q}\ndata: {name: digits}\neval: {target: 0.6}", s.algorithm), make([]float64, s.rounds)...)
	run.Setup = runfolder.Setup{Algorithm: s.algorithm, Topology: "ring", Model: "cnn", Servers: s.servers, Parameters: 7900, Classes: names(nil, s.classes), Adversaries: []int{2}}
	run.Setup.Colour, run.Setup.FixedWeights = registered[s.algorithm], s.algorithm == "simple" || s.algorithm == "metropolis"
	for server := range min(s.servers, mostServers) {
		counts := make([]int, s.classes)
		for range 1 + s.classes/4 {
			counts[rng.IntN(s.classes)] += 40 + rng.IntN(80)
		}
		run.Setup.ClassCounts, run.Setup.Edges = append(run.Setup.ClassCounts, counts), append(run.Setup.Edges, [2]int{server, (server + 1) % s.servers})
	}
	pace := (1 + 0.2*float64(len(s.algorithm)) + 0.3*rng.Float64()) / float64(s.rounds)
	for i := range run.Rounds {
		r := &run.Rounds[i]
		left := number(math.Exp(-pace*float64(r.Round)) + 0.02*rng.Float64())
		r.TestAccuracy, r.TrainAccuracy, r.ValidationAccuracy = 0.9-0.8*left, 1-0.7*left, 0.88-0.8*left
		r.TestLoss, r.TrainLoss, r.ValidationLoss, r.ConsensusError = 0.3+2*left, 2*left, 0.4+2*left, 4*left*(1-left)
		r.BytesSent, r.VirtualSeconds = int64(r.Round*s.servers)*63200, number(r.Round*len(s.algorithm))
		r.Exclusions = []runfolder.Exclusion{{Actor: "1", Excluded: fmt.Sprint(2 + r.Round%4/3), Reason: "too far"}}
		for server := range s.rows {
			row := runfolder.NewServerRow(server)
			row.TestAccuracy, row.Centrality = r.TestAccuracy+number(0.05*rng.Float64()), number(1+rng.Float64())
			r.Servers = append(r.Servers, row)
			for k, weight := range []number{0.3 + 0.4*left, 0.4 - 0.2*left, 0.3 - 0.2*left} {
				r.Weights = append(r.Weights, runfolder.Weight{Server: server, Neighbor: (server + k - 1 + s.servers) % s.servers, Weight: float64(weight)})
			}
		}
	}
	s.sumUp(run.Summary, rng)
	return &run
}

func (s shape) sumUp(summary *runfolder.Summary, rng *rand.Rand) {
	summary.F1, summary.BuildSeconds, summary.ClassificationSeconds = 0.8, number(10+rng.Float64()), number(0.1+0.02*rng.Float64())
	summary.ComputeSeconds = map[string]float64{"train": 9, "loss": float64(len(s.algorithm)), "mix": 0.2, "test": 3}
	summary.Sites = []runfolder.SiteScore{{Site: "north", Samples: 30, Accuracy: 0.9}, {Site: "south", Samples: 50, Accuracy: number(0.6 + 0.1*rng.Float64())}}
	for class := range s.classes {
		row := make([]int64, s.classes)
		for i := range row {
			row[i] = rng.Int64N(4)
		}
		row[class] += 8 * int64(s.classes)
		summary.ConfusionMatrix = append(summary.ConfusionMatrix, row)
	}
}

func axis(key string, values ...string) runfolder.Axis {
	return runfolder.Axis{Key: key, Values: values}
}

// sweep varies the methods, the seed and the other axes. Its second method diverges in one run.
func (s shape) sweep(t testing.TB, methods runfolder.Axis, seeds int, others ...runfolder.Axis) string {
	axes := append([]runfolder.Axis{methods, axis("seed", names(nil, seeds)...)}, others...)
	diverged := false
	return runtest.Sweep(t, runfolder.Sweep{Name: "sweep", Axes: axes, Baseline: map[string]string{methods.Key: methods.Values[0]}}, func(at []int) *runtest.Run {
		s.algorithm, s.seed = methods.Values[at[0]], at[1]
		run := s.run()
		if at[0] == 1 && !diverged {
			diverged, run.Rounds = true, run.Rounds[:s.rounds/2]
			run.Rounds[len(run.Rounds)-1].TestLoss = 3e38
			run.Summary.Status, run.Summary.Error = runfolder.StatusDiverged, "server 3 is not finite"
		}
		return run
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, dirs ...string) *stats.Study {
	t.Helper()
	s, err := stats.Load(dirs...)
	must(t, err)
	return s
}

func loadAt(t testing.TB, round int, dirs ...string) *stats.Study {
	t.Helper()
	options, err := config.LoadReport("", []string{fmt.Sprint("report.at=round=", round)})
	must(t, err)
	s, err := stats.LoadWith(options, dirs...)
	must(t, err)
	return s
}

func write(t testing.TB, dirs ...string) string {
	t.Helper()
	path, err := Write(load(t, dirs...), "")
	must(t, err)
	return path
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
