//go:build unix && full

package trials_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/starling-fl/starling/internal/wire"
)

const trialRounds = 12

// A trial is one seeded fault, in a run on three workers.
type trial struct {
	seed      int
	algorithm string
	// own is set if each server has a model, so that every tested round has a reduction.
	own   bool
	fault syscall.Signal
	// sharing counts the workers that write their own parts.
	sharing int
	moment  string
}

// trialOf goes through lists whose lengths have no common factor, so that all their items meet.
func trialOf(seed int) trial {
	// The first seven have a model for each server. Every wiring is among them all.
	algorithms := []string{"dynaweight", "async-gossip", "ditto", "fedper", "local", "choco", "epidemic", "fedavg", "fedbuff", "hfl", "afl", "cfl", "centralized"}
	at := seed * 5 % len(algorithms)
	return trial{
		seed: seed, algorithm: algorithms[at], own: at < 7,
		fault:   []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP}[seed%5],
		sharing: []int{3, 0, 3, 2}[seed%4],
		moment:  []string{"a checkpoint", "a reduction", "any time", "a resume", "a checkpoint", "a reduction", "any time"}[seed%7],
	}
}

func TestRecovery(t *testing.T) {
	t.Parallel()
	for seed := range *trials {
		tr := trialOf(seed)
		t.Run(fmt.Sprintf("seed %d, %s, %d sharing, %v at %s", seed, tr.algorithm, tr.sharing, tr.fault, tr.moment), func(t *testing.T) {
			t.Parallel()
			tr.run(t)
		})
	}
}

func (tr trial) run(t *testing.T) {
	rng := rand.New(rand.NewPCG(uint64(tr.seed), 0))
	every := 1 + rng.IntN(4)
	sets := []string{
		"algorithm=" + tr.algorithm, fmt.Sprint("rounds=", trialRounds), fmt.Sprint("seed=", tr.seed), fmt.Sprint("checkpoint.every=", every),
		"network={latency: 20ms, compute: {samples_per_second: 100, spread: 0.5}}",
	}
	if tr.algorithm == "choco" {
		sets = append(sets, "train.optimizer=sgd")
	}
	three := append(sharingWorkers(t, tr.sharing), workers(t, 3-tr.sharing, "plain")...)
	starter, victim := tr.strike(t, rng, three, sets, []int{every, 2 * every, trialRounds}[rng.IntN(3)])
	t.Cleanup(func() {
		if <-victim.ended; t.Failed() {
			t.Logf("the worker that was struck ended with %v:\n%s", victim.ProcessState, victim.log())
		}
	})
	began := time.Now()
	if tr.fault == syscall.SIGTERM {
		victim.exits(0)
	}
	starter.stdin.Close()
	starter.await("worker " + victim.address + " is lost")
	t.Logf("the run went on after %.1f s", time.Since(began).Seconds())
	if tr.fault == syscall.SIGSTOP {
		victim.signal(syscall.SIGCONT) // whatever it still had to say or write is late
		victim.await(victim.await(`(?s).*(run "\w+") begins`) + " has ended; free for the next")
	}
	if log := starter.exits(0, victim.address+" Up:false Cores:0 Servers:0").log(); strings.Count(log, "is lost") != 1 || strings.Contains(log, "--shared") {
		t.Errorf("a healthy worker, or its folder, was dropped:\n%s", log)
	}
	same(t, starter.out, alone(t, sets...))
	wantTidyCheckpoints(t, starter.out)
}

// strike starts the run, and returns once a worker has been sent the fault.
func (tr trial) strike(t *testing.T, rng *rand.Rand, three []*process, sets []string, savedRound int) (starter, victim *process) {
	if tr.moment == "any time" {
		starter, victim = held(t, append(sets, on(three...))...), three[rng.IntN(3)]
		starter.await(fmt.Sprintf("round %d/", 1+rng.IntN(8)))
		time.Sleep(time.Duration(rng.IntN(10_000)) * time.Microsecond)
		victim.signal(tr.fault)
		return starter, victim
	}
	out := filepath.Join(t.TempDir(), "run")
	if tr.moment == "a resume" {
		heldIn(t, out, append(sets, "rounds=3", on(three[2], three[1]))...).exits(0)
	}
	sighted, struck := make(chan sighting), make(chan struct{})
	defer close(struck)
	var seen atomic.Bool
	isCue := tr.cue(t, rng, savedRound)
	for _, w := range three {
		w.address = tap(t, w.address, func(message []byte, deliver func()) {
			if !isCue(message) || seen.Swap(true) {
				deliver()
				return
			}
			select {
			case sighted <- sighting{w, message, deliver}:
				<-struck
			case <-struck:
			}
		})
	}
	starter = heldIn(t, out, append(sets, on(three...))...)
	starter.stdin.Close()
	var s sighting
	select {
	case s = <-sighted:
	case <-starter.ended:
		t.Fatalf("the run ended before %s:\n%s", tr.moment, starter.log())
	}
	// A worker that is asked for a part gets as far as making the file, unless that could end the
	// run. Otherwise the message stays undelivered, so what it belongs to cannot end before the fault.
	if name := partName.Find(s.message); name != nil && tr.moment == "a checkpoint" && savedRound < trialRounds {
		s.deliver()
		awaitFile(t, filepath.Join(starter.out, "checkpoints", string(name)))
	}
	s.worker.signal(tr.fault)
	return starter, s.worker
}

// A sighting is bytes on their way to a worker.
type sighting struct {
	worker  *process
	message []byte
	deliver func()
}

var partName = regexp.MustCompile(`round-\d+-\w+\.parts/\d+\.part`)

// cue returns what knows the trial's moment by the bytes that a worker is sent.
func (tr trial) cue(t *testing.T, rng *rand.Rand, savedRound int) func([]byte) bool {
	switch tr.moment {
	case "a resume":
		return func(message []byte) bool {
			return partName.Match(message) || bytes.Contains(message, []byte("starling.State"))
		}
	case "a checkpoint":
		save, err := proto.Marshal(&wire.Order{Task: wire.Task_SAVE, Round: int32(savedRound)})
		must(t, err)
		store := fmt.Appendf(nil, "round-%06d-", savedRound)
		return func(message []byte) bool {
			return bytes.Contains(message, store) || bytes.Contains(message, []byte("starling.Order")) && bytes.Contains(message, save)
		}
	}
	var left atomic.Int64
	if left.Store(1 + rng.Int64N(3)); tr.own {
		left.Store(1 + rng.Int64N(44)) // of 48, in four tested rounds
	}
	return func(message []byte) bool {
		requests := int64(bytes.Count(message, []byte("starling.Request")))
		return requests > 0 && !partName.Match(message) && left.Add(-requests) <= 0
	}
}

func awaitFile(t *testing.T, path string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Microsecond) {
		if _, err := os.Stat(path); err == nil || time.Now().After(deadline) {
			must(t, err)
			return
		}
	}
}

// tap stands in front of an address, and leaves it to see to deliver what is sent there.
func tap(t *testing.T, to string, see func(message []byte, deliver func())) string {
	l := listener(t)
	serve := func(in net.Conn) {
		defer in.Close()
		out, err := net.Dial("tcp", to)
		if err != nil {
			return
		}
		defer out.Close()
		go func() { _, _ = io.Copy(in, out); in.Close() }()
		for buffer := make([]byte, 1<<18); ; {
			n, err := in.Read(buffer)
			if err != nil {
				return
			}
			delivered := false
			see(buffer[:n], func() { _, _ = out.Write(buffer[:n]); delivered = true }) // the copy above notices a break
			if !delivered {
				_, _ = out.Write(buffer[:n])
			}
		}
	}
	go func() {
		for {
			in, err := l.Accept()
			if err != nil {
				return
			}
			go serve(in)
		}
	}()
	return l.Addr().String()
}
