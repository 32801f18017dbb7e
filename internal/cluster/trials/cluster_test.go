//go:build unix && full

package trials_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
)

func TestTwoWorkersGiveEveryLaterMethodTheBitsOfOneProcess(t *testing.T) {
	t.Parallel()
	two := workers(t, 2, "plain")
	more := map[string][]string{
		"given":    {"servers=5", "topology={name: file, path: '" + oracle + "/../mixing.txt'}"},
		"push-sum": {"servers=4", "topology={name: file, path: '" + oracle + "/directed.edgelist', directed: true}"},
		"fedbn":    {"model=resnet20", "train.batch_size=2", "eval.samples=2", "rounds=2"},
		"fedper":   {"eval.local=0.2", "compression=top-k"},
		"fedbuff":  {"eval.local=0.2", "compression=random-k", "privacy={unit: sample, clip: 1, epsilon: 9}"},
		"fedadam":  {"privacy={unit: server, clip: 1, epsilon: 9}"},
		"choco":    {"compression=qsgd"},
	}
	for _, name := range config.BuiltIn().Names() {
		if slices.Contains(algorithms, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			sets := []string{"algorithm=" + name, "train={optimizer: sgd, local_steps: 2}", "network={latency: 20ms, compute: {samples_per_second: 100, spread: 0.5}}"}
			if a, _ := config.BuiltIn()[name].Algorithm(); a.Needs&actors.NoLoss == 0 {
				sets = append(sets, "network.loss=0.2")
			}
			sets = append(sets, more[name]...)
			same(t, held(t, append(sets, on(two...))...).exits(0).out, alone(t, sets...))
		})
	}
}

// sweepOn runs a sweep over some seeds, each of which dawdles so that they overlap, and checks its results.
func sweepOn(t *testing.T, placement, seeds string) *process {
	t.Helper()
	sweep := run(t, "algorithm={name: quirky, options: {seconds: 0.5}}", "model=own", "sweep.seed=["+seeds+"]", placement).exits(0)
	manifest, err := runfolder.ReadSweep(sweep.out)
	must(t, err)
	for _, entry := range manifest.Runs {
		same(t, filepath.Join(sweep.out, entry.Dir), alone(t, "algorithm=quirky", "model=own", "seed="+entry.Values[0]))
	}
	return sweep
}

func TestASweepGivesEachWorkerWholeRuns(t *testing.T) {
	t.Parallel()
	two := workers(t, 2, "plain")
	sweepOn(t, on(two...), "1, 2, 3")
	if a, b := strings.Count(two[0].log(), "begins"), strings.Count(two[1].log(), "begins"); a+b != 3 || a*b == 0 {
		t.Errorf("the workers began %d and %d of three runs", a, b)
	}
}

func TestASweepTriesARefusedRunOnMoreWorkers(t *testing.T) {
	t.Parallel()
	sweep := sweepOn(t, on(worker(t, "reluctant"), worker(t, "plain")), "1, 2")
	sweep.await("not this time.*; trying more workers")
}

func TestASweepOutlivesAWorker(t *testing.T) {
	t.Parallel()
	mortal := worker(t, "mortal")
	sweep := sweepOn(t, on(mortal, worker(t, "plain")), "1, 2")
	logs, _ := filepath.Glob(filepath.Join(sweep.out, "*", runfolder.EventsFile))
	if !slices.ContainsFunc(logs, func(path string) bool {
		events, _ := os.ReadFile(path)
		return strings.Contains(string(events), "worker "+mortal.address+" is lost")
	}) {
		t.Errorf("no run recorded the loss:\n%s", sweep.log())
	}
}

func TestAStarterThatSleepsKeepsItsWorkers(t *testing.T) {
	t.Parallel()
	two, sets := workers(t, 2, "plain"), []string{"rounds=12", "checkpoint.every=2"}
	starter := held(t, append(sets, on(two...))...)
	starter.await("round 5/")
	starter.signal(syscall.SIGSTOP)
	for _, w := range two {
		w.await("free for the next")
	}
	starter.signal(syscall.SIGCONT)
	if log := starter.exits(0, "going back").log(); strings.Contains(log, "is lost") {
		t.Errorf("a healthy worker was dropped:\n%s", log)
	}
	same(t, starter.out, alone(t, sets...))
}

func TestAWorkerIsBusyUntilItsStarterDies(t *testing.T) {
	t.Parallel()
	two, sets := workers(t, 2, "plain"), []string{"rounds=12", "checkpoint.every=2"}
	starter := held(t, append(sets, on(two...))...)
	starter.await("round 5/")
	run(t, on(two[0])).exits(2, two[0].address+" is busy with another run; wait")
	starter.signal(syscall.SIGKILL)
	<-starter.ended
	start(t, "plain", "resume", starter.out, "--set", on(two[1], worker(t, "plain"))).exits(0, "resuming after round")
	same(t, starter.out, alone(t, sets...))
}

func TestARunThatLosesEveryWorkerCanBeResumed(t *testing.T) {
	t.Parallel()
	two, sets := workers(t, 2, "mortal"), []string{"algorithm=quirky", "checkpoint.every=1"}
	failed := run(t, append(sets, on(two...))...).exits(1, two[0].address+" is lost", two[1].address+" is lost", "every worker is lost; sim resume")
	start(t, "plain", "resume", failed.out).exits(2, "is not listening")
	start(t, "plain", "resume", failed.out, "--set", "cluster=null").exits(0, "resuming after round 2")
	same(t, failed.out, alone(t, sets...))
}

// Server 0's worker is busy, and the other and every link idle, for longer than
// a silent peer is given.
func TestSlowAndIdleWorkersAreKept(t *testing.T) {
	t.Parallel()
	options := "{seconds: 10}"
	if *long {
		options = "{seconds: 200, spin: true}"
	}
	slow := held(t, "algorithm={name: quirky, options: "+options+"}", on(workers(t, 2, "plain")...)).exits(0)
	if strings.Contains(slow.log(), "going back") {
		t.Errorf("a healthy worker was dropped:\n%s", slow.log())
	}
	same(t, slow.out, alone(t, "algorithm=quirky"))
}

// The model is 102 MB. Resuming sends it the other way, with Adam's state.
func TestALargeModelCrossesIntact(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	sets := []string{"algorithm=simple", "servers=2", "model.hidden=[32000]", "train.batch_size=100"}
	first := run(t, append(sets, "rounds=1", on(workers(t, 2, "plain")...))...).exits(0)
	second := start(t, "plain", "resume", first.out, "--set", "rounds=2").exits(0)
	if log := first.log() + second.log(); strings.Contains(log, "going back") {
		t.Errorf("a healthy worker was dropped:\n%s", log)
	}
	same(t, first.out, alone(t, append(sets, "rounds=2", "eval.every=1")...))
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	certs, others := filepath.Join(t.TempDir(), "certs"), t.TempDir()
	start(t, "plain", "certs", certs).exits(0)
	start(t, "plain", "certs", others).exits(0)
	start(t, "plain", "certs", certs).exits(2, "ca.pem exists")
	two, plain := workers(t, 2, "plain", "--tls", certs), worker(t, "plain")

	run(t, on(two[0])).exits(2, two[0].address+" hung up.*set cluster.tls")
	run(t, on(two[0]), "cluster.tls="+others).exits(2, two[0].address+" has a certificate that does not fit.*sim certs")
	run(t, on(plain), "cluster.tls="+certs).exits(2, plain.address+" .*started with --tls")
	callWithoutCertificate(t, two[0].address, certs)

	secured := run(t, on(two...), "cluster.tls="+certs).exits(0)
	same(t, secured.out, alone(t))
	must(t, filepath.WalkDir(secured.out, func(path string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("-----BEGIN")) {
			t.Errorf("%s holds a certificate or key", entry.Name())
		}
		return err
	}))
}
