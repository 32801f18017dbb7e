package experiment

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestTheEstimateCountsEachDistanceOnce(t *testing.T) {
	for wiring, want := range map[string]float64{
		"topology=complete": 20 * 19 / 2, "topology=ring": 20 * 3, "algorithm=hfl": 2 * 10 * 9 / 2, "algorithm={name: fedavg, fraction: 0.5}": 10 * 9 / 2,
	} {
		for _, defense := range []string{"none", "median", "krum"} {
			p := planOf(t, "", "data={name: idx, path: ../../testdata/oracle/data}", "servers=20", "model=mlp", wiring, "algorithm.defense="+defense, "algorithm.tolerate=0")
			if seconds := p.defenseSeconds(2); p.krumPairs() != want || (seconds > 0) != (defense != "none") {
				t.Errorf("%s under %s: %v pairs in %v s, want %v pairs", wiring, defense, p.krumPairs(), seconds, want)
			}
		}
	}
}

func TestTheEstimateCountsTheLastTestsRankingAndSites(t *testing.T) {
	seconds := func(classes int, keys string) float64 {
		text := "x,site,label\n"
		for row := range 60 {
			text += fmt.Sprintf("%d,%d,%d\n", row%7, row/6, row%classes)
		}
		path := filepath.Join(t.TempDir(), "t.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		p := planOf(t, "", "data={name: csv"+keys+"}", "data.path="+path, "servers=3", "model=mlp")
		return p.detailSeconds(2)
	}
	if plain, ranked, both := seconds(3, ""), seconds(2, ""), seconds(2, ", site: site"); plain != 0 || ranked <= 0 || both <= ranked {
		t.Errorf("three classes add %v s, two %v s, and two with sites %v s", plain, ranked, both)
	}
}
