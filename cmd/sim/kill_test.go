//go:build full

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/starling-fl/starling/internal/runfolder"
)

var kills = flag.Int("kills", 2, "how many times TestSurvivesKills kills each run")

func finish(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command.Args[1:], err, output)
	}
}

// results gives a run's hash and all of its rows, less their times.
func results(t *testing.T, dir string) string {
	t.Helper()
	run, err := runfolder.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for i := range run.Rounds {
		round := &run.Rounds[i]
		round.Seconds, round.ComputeSeconds = 0, 0
		for j := range round.Servers {
			round.Servers[j].Seconds = 0
		}
	}
	return fmt.Sprintf("%s %+v", run.Summary.ParamsSHA256, run.Rounds)
}

func TestSurvivesKills(t *testing.T) {
	released := []string{"dynaweight", "metropolis", "{name: fedavg, fraction: 0.5}", "{name: hfl, group_rounds: 2}", "afl", "cfl", "centralized"}
	for i, algorithm := range append(released, laterAlgorithms()...) {
		t.Run(algorithm, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(1, uint64(i)))
			// The run has rounds to spare, so that no kill comes too late on a busy machine.
			dir := workspace(t, algorithm, 100000)
			args := []string{"-c", "a.yaml", "-o", "cut"}
			for range *kills {
				stopAfter(t, sim(t, dir, args...), 1+rng.IntN(5), func(p *os.Process) error {
					time.Sleep(time.Duration(rng.Int64N(int64(4 * time.Millisecond))))
					return p.Kill()
				})
				args = []string{"resume", "cut"}
			}
			rounds := endSoon(t, filepath.Join(dir, "cut"))
			finish(t, sim(t, dir, args...))
			finish(t, sim(t, dir, "-c", "a.yaml", "-o", "whole", "--set", rounds, "--set", "checkpoint=null"))
			if got, want := results(t, filepath.Join(dir, "cut")), results(t, filepath.Join(dir, "whole")); got != want {
				t.Errorf("killed: %s\nwhole:  %s", got, want)
			}
		})
	}
}

// endSoon edits a killed run's config to end just past where it got, and returns that as a --set.
func endSoon(t *testing.T, dir string) string {
	t.Helper()
	run, err := runfolder.ReadOutline(dir)
	if err != nil {
		t.Fatal(err)
	}
	rounds := len(run.Rounds) + 3
	text := strings.Replace(string(run.Config), "rounds: 100000", fmt.Sprint("rounds: ", rounds), 1)
	if err := os.WriteFile(filepath.Join(dir, runfolder.ConfigFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("rounds=", rounds)
}
