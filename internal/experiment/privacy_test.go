package experiment_test

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/starling-fl/starling/internal/experiment"
	"github.com/starling-fl/starling/internal/privacy"
	"github.com/starling-fl/starling/internal/runfolder"
)

const unevenShards = "partition={name: file, path: " + oracleDir + "/partition.json}"

func TestEpsilonIsThatOfTheWorstServer(t *testing.T) {
	// Ditto trains twice in a round.
	for algorithm, trainings := range map[string]int{"fedavg": 1, "ditto": 2, "metropolis": 1} {
		plan := mustPrepare(t, "", "algorithm="+algorithm, "servers=4", unevenShards, "train.local_epochs=2", "privacy={unit: sample, clip: 1, noise: 1.3}")
		for _, row := range mustRun(t, plan, experiment.RunOptions{}).Rounds {
			want := 0.0
			for _, shard := range plan.Shards {
				n := float64(len(shard))
				want = max(want, privacy.Epsilon(16/n, 1.3, row.Round*trainings*2*int(math.Ceil(n/16)), 1e-5))
			}
			if got := float64(row.Measure("epsilon")); got != want || row.Round == 3 && plan.Budget.Epsilon != want {
				t.Errorf("%s, round %d: ε is %v, and %v in the plan; want %v", algorithm, row.Round, got, plan.Budget.Epsilon, want)
			}
		}
	}
}

func TestATargetEpsilonIsJustMet(t *testing.T) {
	for _, c := range [][]string{{"fedavg", "server"}, {"fedavg", "sample"}, {"fedbuff", "sample"}, {"async-gossip", "sample"}} {
		sets := append(least(c[0]), "algorithm.fraction=0.5", "network.churn.leave=0.1", "privacy={clip: 1, epsilon: 4, delta: 1e-3, unit: "+c[1]+"}")
		if got := runSmall(t, sets...).Summary.Measures["epsilon"]; !(got <= 4 && got > 3.999) {
			t.Errorf("%v spent %v", c, got)
		}
	}
}

func TestWithoutNoiseEpsilonIsEmpty(t *testing.T) {
	run := runSmall(t, "algorithm=fedavg", "privacy={unit: server, clip: 1, noise: 0}")
	if got := run.Rounds[2].Measure("epsilon"); !math.IsNaN(float64(got)) {
		t.Errorf("ε is %v", got)
	}
}

// At a rate of 0 no server moves, so all that a round adds is the noise.
func TestServerNoiseHasTheStatedDeviation(t *testing.T) {
	final := func(noise float64) []float32 {
		plan := mustPrepare(t, "", "algorithm={name: fedavg, fraction: 0.4}", "rounds=4", "train.learning_rate=0", fmt.Sprintf("privacy={unit: server, clip: 0.5, noise: %v}", noise))
		values, err := plan.Model.Load(filepath.Join(mustRun(t, plan, experiment.RunOptions{}).Dir, runfolder.ModelFile))
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
	var added []float64
	plain := final(0)
	for i, value := range final(3) {
		added = append(added, float64(value-plain[i]))
	}
	want := math.Sqrt(4) * 3 * 0.5 / (0.4 * 5)
	if mean, got := stat.MeanStdDev(added, nil); math.Abs(got/want-1) > 0.03 || math.Abs(mean) > 0.05*want {
		t.Errorf("the noise has mean %v and deviation %v, want %v", mean, got, want)
	}
}
