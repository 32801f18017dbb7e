package experiment

import (
	"testing"

	"github.com/starling-fl/starling/internal/config"
)

func TestTheEstimateCountsEachDistanceOnce(t *testing.T) {
	for wiring, want := range map[string]float64{
		"topology=complete": 20 * 19 / 2, "topology=ring": 20 * 3, "algorithm=hfl": 2 * 10 * 9 / 2, "algorithm={name: fedavg, fraction: 0.5}": 10 * 9 / 2,
	} {
		for _, defense := range []string{"none", "median", "krum"} {
			c, err := config.Load("", []string{
				"data={name: idx, path: ../../testdata/oracle/data}", "servers=20", "model=mlp", wiring, "algorithm.defense=" + defense, "algorithm.tolerate=0",
			}, nil)
			if err != nil {
				t.Fatal(err)
			}
			p, err := Prepare(t.Context(), c, Env{Registry: NewRegistry()})
			if err != nil {
				t.Fatal(err)
			}
			if seconds := p.defenseSeconds(2); p.krumPairs() != want || (seconds > 0) != (defense != "none") {
				t.Errorf("%s under %s: %v pairs in %v s, want %v pairs", wiring, defense, p.krumPairs(), seconds, want)
			}
		}
	}
}
