//go:build unix && full

package sweep_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/starling-fl/starling/internal/claim"
	"github.com/starling-fl/starling/internal/runfolder"
)

var trials = flag.Int("trials", 3, "how many seeded faults TestFaults makes")

// A fault is what befalls a process that holds a claim.
type fault string

const (
	killed      fault = "killed"
	wakesSoon   fault = "frozen until it is taken over"
	wakesAtLast fault = "frozen until the sweep has ended"
)

// The moments of a fault.
const (
	aCheckpoint = "a checkpoint"
	aTakeover   = "a takeover"
	aClaim      = "a claim"
	aRunsEnd    = "a run's end"
	theReport   = "the report"
)

// A trial is one seeded fault in a sweep that three or more processes share.
type trial struct {
	fault  fault
	moment string
	// inParts gives each process a worker, which writes its part of each checkpoint.
	inParts bool

	t         *testing.T
	rng       *rand.Rand
	dir       string
	processes []*process
}

func TestFaults(t *testing.T) {
	t.Parallel()
	calm := filepath.Join(t.TempDir(), "sweep")
	start(t, tiny(calm)...).exits(0)
	want := results(t, calm)
	t.Run("three processes do each run once", func(t *testing.T) {
		t.Parallel()
		shareCalmly(t, want)
	})
	for seed := range *trials {
		// The lists' lengths have no common factor, so all their items meet.
		tr := trial{
			fault:   []fault{wakesSoon, killed, wakesAtLast}[seed%3],
			moment:  []string{aCheckpoint, aTakeover, aRunsEnd, theReport, aClaim}[seed%5],
			inParts: seed%4 == 0,
			rng:     rand.New(rand.NewPCG(uint64(seed), 0)),
		}
		t.Run(fmt.Sprintf("seed %d, %s at %s, in parts %v", seed, tr.fault, tr.moment, tr.inParts), func(t *testing.T) {
			t.Parallel()
			tr.t = t
			for missed := 0; !tr.run(); missed++ {
				if missed == 10 {
					t.Fatal("the sweep always ended before the fault")
				}
			}
			if got := results(t, tr.dir); got != want {
				t.Errorf("the sweep gives\n%s\nand an undisturbed one\n%s", got, want)
			}
		})
	}
}

func shareCalmly(t *testing.T, want string) {
	dir := t.TempDir()
	args := append(tiny(dir), "--no-wait")
	var logs string
	for _, p := range []*process{start(t, args...), start(t, args...), start(t, args...)} {
		if until(t, "an exit", p.hasEnded); !strings.Contains(p.log(), "has ended there already") {
			logs += p.exits(0).log()
		}
	}
	if ran := regexp.MustCompile(`(?m)^run \d`).FindAllString(logs, -1); len(ran) != 2 || results(t, dir) != want {
		t.Errorf("%d runs were made, with the results\n%s", len(ran), results(t, dir))
	}
	start(t, args...).exits(2)
}

// run reports whether the fault came before the sweep had ended.
func (tr *trial) run() bool {
	t := tr.t
	tr.dir, tr.processes = filepath.Join(t.TempDir(), "sweep"), nil
	tr.join(tiny(tr.dir)...)
	until(t, "the folder", func() bool { return runfolder.IsSweep(tr.dir) })
	tr.join("resume", tr.dir)
	victim, turn := tr.freezeAtMoment()
	if victim == nil {
		return false
	}
	tr.join("resume", tr.dir)
	tr.processes = slices.DeleteFunc(tr.processes, func(p *process) bool { return p == victim })
	switch tr.fault {
	case killed:
		must(t, victim.Process.Kill())
	case wakesSoon:
		until(t, "a takeover", func() bool { return isTakenOver(turn) })
		tr.dither(20 * time.Millisecond)
		must(t, victim.Process.Signal(syscall.SIGCONT))
		victim.exits(0)
	}
	for _, p := range tr.processes {
		p.exits(0)
	}
	if tr.fault == wakesAtLast {
		before := contents(t, tr.dir)
		must(t, victim.Process.Signal(syscall.SIGCONT))
		victim.exits(0)
		if after := contents(t, tr.dir); after != before {
			t.Errorf("on waking it changed\n%s\nto\n%s", before, after)
		}
	}
	if !isTakenOver(turn) {
		t.Errorf("nobody took over %s", turn)
	}
	return true
}

func (tr *trial) join(args ...string) {
	if tr.inParts {
		_, address := worker(tr.t, "--shared", filepath.Dir(tr.dir))
		args = append(args, "--set", "cluster.workers=["+address+"]")
	}
	tr.processes = append(tr.processes, start(tr.t, append(args, "--patience", "1s")...))
}

func (tr *trial) dither(most time.Duration) { time.Sleep(time.Duration(tr.rng.Int64N(int64(most)))) }

func (tr *trial) freezeAtMoment() (victim *process, turn string) {
	checkpoint := fmt.Sprintf("on-[0-9]*/*/desk/*/checkpoints/round-00000[%d-9]*", 2+tr.rng.IntN(6))
	if tr.moment == aTakeover {
		first, _ := tr.freezeHolder(checkpoint, time.Millisecond)
		if first == nil {
			return nil, ""
		}
		must(tr.t, first.Process.Kill())
		tr.processes = slices.DeleteFunc(tr.processes, func(p *process) bool { return p == first })
	}
	switch tr.moment {
	case aTakeover:
		return tr.freezeHolder("on-[0-9]*/[2-9]", 2*time.Millisecond)
	case aClaim:
		return tr.freezeHolder("on-[0-9]*/*", 2*time.Millisecond)
	case aRunsEnd:
		return tr.freezeHolder("on-[0-9]*/*/desk/*/model.safetensors", 30*time.Millisecond)
	case theReport:
		return tr.freezeHolder("on-sweep.json/*/desk/*.[psc][dvs][fgv]*", 30*time.Millisecond)
	}
	return tr.freezeHolder(checkpoint, 3*time.Millisecond)
}

// freezeHolder waits for a path to appear in some turn, and soon after stops the process whose turn that still is.
func (tr *trial) freezeHolder(pattern string, within time.Duration) (victim *process, turn string) {
	claims := filepath.Join(tr.dir, claim.Dir)
	until(tr.t, pattern, func() bool {
		matches, _ := filepath.Glob(filepath.Join(claims, pattern))
		for _, match := range matches {
			turn = claims + regexp.MustCompile(`^/[^/]+/[^/]+`).FindString(strings.TrimPrefix(match, claims))
			if victim = tr.holder(turn); victim == nil {
				continue
			}
			if tr.dither(within); victim.Process.Signal(syscall.SIGSTOP) != nil {
				continue
			}
			if time.Sleep(20 * time.Millisecond); tr.holder(turn) == victim { // a signal takes a moment to stop every thread
				return true
			}
			_ = victim.Process.Signal(syscall.SIGCONT)
		}
		victim = nil
		return !slices.ContainsFunc(tr.processes, func(p *process) bool { return !p.hasEnded() })
	})
	return victim, turn
}

// holder is nil for a turn that has ended, or not begun.
func (tr *trial) holder(turn string) *process {
	id, _ := os.ReadFile(filepath.Join(turn, "holder"))
	if _, err := os.Stat(filepath.Join(turn, "note")); err == nil || string(id) == filepath.Base(turn) || isTakenOver(turn) {
		return nil
	}
	var who struct{ PID int }
	text, _ := os.ReadFile(filepath.Join(tr.dir, claim.Dir, "processes", string(id)))
	_ = json.Unmarshal(text, &who)
	if at := slices.IndexFunc(tr.processes, func(p *process) bool { return p.Process.Pid == who.PID }); at >= 0 {
		return tr.processes[at]
	}
	return nil
}

func isTakenOver(turn string) bool {
	number := 0
	_, _ = fmt.Sscan(filepath.Base(turn), &number)
	_, err := os.Stat(filepath.Join(filepath.Dir(turn), fmt.Sprint(number+1)))
	return err == nil
}

// contents has the digest of each file of a sweep, but for its claims.
func contents(t *testing.T, dir string) (list string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == claim.Dir {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(path) // a folder has none
		list += fmt.Sprintf("%s %.4x\n", strings.TrimPrefix(path, dir), sha256.Sum256(content))
		return err
	}))
	return list
}
