//go:build unix && full

package trials_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/cluster"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
)

// sharingWorkers may write wherever the test's runs are.
func sharingWorkers(t *testing.T, count int) []*process {
	t.Helper()
	return workers(t, count, "plain", "--shared", filepath.Dir(t.TempDir()))
}

// latest verifies a run's checkpoints, and wants nothing said of them.
func latest(t *testing.T, dir string) *runfolder.Checkpoint {
	t.Helper()
	folder, err := runfolder.Open(dir)
	must(t, err)
	defer folder.Close()
	c, notes, err := folder.LatestCheckpoint(t.Context(), nil)
	if err != nil || notes != nil {
		t.Fatal(notes, err)
	}
	return c
}

// wantTidyCheckpoints wants two checkpoints, the latest whole, and nothing else but their parts.
func wantTidyCheckpoints(t *testing.T, dir string) {
	t.Helper()
	latest(t, dir)
	entries, err := os.ReadDir(filepath.Join(dir, "checkpoints"))
	must(t, err)
	rounds, kinds := map[string]bool{}, map[string]int{}
	for _, entry := range entries {
		rounds[entry.Name()[:min(len(entry.Name()), len("round-000001"))]] = true
		kinds[filepath.Ext(entry.Name())]++
	}
	if len(rounds) != 2 || kinds[".ckpt"] != 2 || kinds[".parts"] > 2 || len(entries) != 2+kinds[".parts"] {
		t.Errorf("the checkpoints are %v", entries)
	}
}

// wantRecords counts the states of the latest checkpoint, in its own file and in its parts.
func wantRecords(t *testing.T, dir string, own, inParts int64) {
	t.Helper()
	c := latest(t, dir)
	for range c.Records() {
		own--
	}
	for _, part := range c.Parts {
		inParts -= part.Records
	}
	if own != 0 || inParts != 0 {
		t.Errorf("round %d lacks %d records of its own, and %d in parts", c.Round, own, inParts)
	}
}

func TestPartsResumeOnAnyPlacement(t *testing.T) {
	t.Parallel()
	sharing, plain := sharingWorkers(t, 3), worker(t, "plain")
	sets := []string{"eval.every=1", "output.models=all"}
	out := held(t, append(sets, "rounds=1", on(sharing...))...).exits(0).out
	wantRecords(t, out, 0, 6)
	for i, next := range []struct {
		cluster      string
		own, inParts int64
	}{
		{on(sharing[2], sharing[0]), 0, 6}, {on(plain, sharing[1]), 3, 3}, {"cluster=null", 6, 0}, {on(sharing...), 0, 6},
	} {
		start(t, "plain", "resume", out, "--set", next.cluster, "--set", fmt.Sprint("rounds=", i+2)).exits(0, fmt.Sprint("resuming after round ", i+1))
		wantRecords(t, out, next.own, next.inParts)
	}
	want := alone(t, append(sets, "rounds=5")...)
	same(t, out, want)
	wantTidyCheckpoints(t, out)
	for _, name := range []string{"model.safetensors", "models/server-0.safetensors", "models/server-5.safetensors"} {
		got, _ := os.ReadFile(filepath.Join(out, name))
		if wanted, err := os.ReadFile(filepath.Join(want, name)); err != nil || string(got) != string(wanted) {
			t.Errorf("%s differs from that of one process (%v)", name, err)
		}
	}
}

func TestStoredRunsResumeOnWorkers(t *testing.T) {
	t.Parallel()
	mixed := on(append(sharingWorkers(t, 2), worker(t, "plain"))...)
	for _, format := range []string{"format-1", "format-2"} {
		there, here := filepath.Join(t.TempDir(), "run"), filepath.Join(t.TempDir(), "run")
		for out, placement := range map[string]string{there: mixed, here: "cluster=null"} {
			must(t, os.CopyFS(out, os.DirFS("../../../testdata/"+format)))
			start(t, "plain", "resume", out, "--set", placement, "--set", "rounds=3").exits(0, "resuming after round 2")
		}
		wantRecords(t, there, 1, 2)
		same(t, there, here)
	}
}

func TestADamagedPartIsADamagedCheckpoint(t *testing.T) {
	t.Parallel()
	two, sets := sharingWorkers(t, 2), []string{"eval.every=1", "checkpoint.every=1"}
	out := held(t, append(sets, "rounds=2", on(two...))...).exits(0).out
	workers, err := cluster.New(config.Cluster{Workers: []string{two[0].address, two[1].address}}, plainParts().Names())
	must(t, err)
	workers.Checkpoints = filepath.Join(out, "checkpoints")
	all := latest(t, out).Parts
	if !workers.Vouch(t.Context(), all) {
		t.Error("the workers do not vouch for whole parts")
	}
	path := filepath.Join(workers.Checkpoints, all[1].Name)
	content, err := os.ReadFile(path)
	must(t, err)
	content[len(content)/2] ^= 1
	must(t, os.WriteFile(path, content, 0o666))
	if workers.Vouch(t.Context(), all) {
		t.Error("the workers vouch for a damaged part")
	}
	start(t, "plain", "resume", out, "--set", "rounds=3").exits(0, all[1].Name+" is damaged.*falling back to the checkpoint of round 1")
	same(t, out, alone(t, append(sets, "rounds=3")...))
	wantTidyCheckpoints(t, out)
}

func TestAFolderThatIsNotSharedIsNotReliedOn(t *testing.T) {
	t.Parallel()
	elsewhere := t.TempDir()
	w := worker(t, "plain", "--shared", elsewhere)
	starter := held(t, on(w)).exits(0, w.address+" has --shared, but its checkpoints go through this process: it cannot find or read the run's folder in "+elsewhere)
	wantRecords(t, starter.out, 6, 0)
	header, err := os.ReadFile(filepath.Join(starter.out, "checkpoints", "round-000004.ckpt"))
	if err != nil || !strings.HasPrefix(string(header), "STARLING\x01\x00\x00\x00") {
		t.Errorf("a checkpoint without parts is not of version 1 (%v)", err)
	}
	if written, _ := os.ReadDir(elsewhere); len(written) > 0 {
		t.Errorf("the worker wrote %v", written)
	}
	start(t, "plain", "worker", "--listen", "127.0.0.1:0", "--shared", filepath.Join(elsewhere, "absent")).exits(2, "--shared: .*absent: no such file")
}
