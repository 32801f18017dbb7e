package runfolder

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var kills = flag.Int("kills", 40, "how many runs TestKillAtAnyMoment kills, twice each")

const victimRounds = 8

// startOrResume is what a user does after a kill: resume if there is a run, else start it.
func startOrResume(dir string) error {
	var f *Folder
	_, err := os.Stat(filepath.Join(dir, ConfigFile))
	if err == nil {
		f, err = Open(dir)
	} else {
		f, err = Create(dir, "", []byte("seed: 1\n"), Setup{}, Columns{})
	}
	if err != nil {
		return err
	}
	if err = resume(f, victimRounds); err == nil {
		err = f.WriteSummary(NewSummary())
	}
	return errors.Join(err, f.Close())
}

// TestVictim is the process that gets killed.
func TestVictim(t *testing.T) {
	dir := os.Getenv("VICTIM_DIR")
	if dir == "" {
		t.Skip("runs as a child of TestKillAtAnyMoment")
	}
	fmt.Println("started")
	must(t, startOrResume(dir))
}

func killAfter(t *testing.T, dir string, delay time.Duration) {
	victim := exec.Command(os.Args[0], "-test.run=^TestVictim$")
	victim.Env = append(os.Environ(), "VICTIM_DIR="+dir)
	out, err := victim.StdoutPipe()
	must(t, errors.Join(err, victim.Start()))
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	time.Sleep(delay)
	_ = victim.Process.Kill() // it may have ended
	_ = victim.Wait()
}

func TestKillAtAnyMoment(t *testing.T) {
	whole, start := t.TempDir(), time.Now()
	must(t, startOrResume(whole))
	length, want := time.Since(start), snapshot(t, whole)
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range *kills {
		dir := t.TempDir()
		if trial%2 == 0 {
			dir = filepath.Join(dir, "new")
		}
		// The second kill comes early, to land in Open or Rewind.
		for _, within := range []time.Duration{length, length / 4} {
			killAfter(t, dir, time.Duration(rng.Int64N(int64(within)+1)))
			if _, err := os.Stat(filepath.Join(dir, ConfigFile)); err == nil {
				_, err := Read(dir)
				must(t, err)
			}
		}
		must(t, startOrResume(dir))
		if got := snapshot(t, dir); !maps.Equal(got, want) {
			count := len(got)
			maps.DeleteFunc(got, func(name, content string) bool { return want[name] == content })
			t.Fatalf("trial %d left %d files of %d, and these differ: %q", trial, count, len(want), got)
		}
	}
}
