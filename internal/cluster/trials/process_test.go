//go:build unix

package trials_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/cli"
	"github.com/starling-fl/starling/internal/check"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/record"
	"github.com/starling-fl/starling/internal/registry"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
	"github.com/starling-fl/starling/models"
)

var (
	trials = flag.Int("trials", 4, "how many seeded faults TestRecovery makes")
	long   = flag.Bool("long", false, "also run the tests that take minutes or gigabytes")
)

// roleVariable makes this binary a sim: "plain", or one with a quirk that registry knows.
const roleVariable = "STARLING_TEST_ROLE"

func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		_ = flag.Set("test.parallel", "8") // these tests mostly wait
		os.Exit(m.Run())
	case "held":
		runHeld(os.Args[1], os.Args[2:])
	default:
		cli.Main(registryFor(role))
	}
}

// quirky is the simple rule, but in round 3 server 0 dawdles and a mortal process dies.
type quirky struct {
	seconds      float64
	spin, mortal bool
}

func (q quirky) Weights(n aggregation.Neighborhood) ([]float64, error) {
	if n.Round == 3 && q.mortal {
		os.Exit(9)
	}
	if n.Round == 3 && n.Peers[n.Self].ID == 0 {
		for until := time.Now().Add(time.Duration(q.seconds * float64(time.Second))); time.Now().Before(until); {
			if !q.spin {
				time.Sleep(time.Until(until))
			}
		}
	}
	return aggregation.Simple{}.Weights(n)
}

func registryFor(role string) *starling.Registry {
	r := starling.NewRegistry()
	name, width := "quirky", 4
	switch role {
	case "renamed":
		name = "other"
	case "wider":
		width++
	}
	r.AddRule(name, func(s starling.Settings) (aggregation.Weigher, error) {
		var options struct {
			Seconds float64
			Spin    bool
		}
		err := s.Decode(&options)
		return quirky{options.Seconds, options.Spin, role == "mortal"}, err
	})
	var asked atomic.Bool
	r.AddModel("own", func(starling.Settings) (models.Network, error) {
		if role == "reluctant" && !asked.Swap(true) {
			return nil, errors.New("not this time")
		}
		return models.MLP(width), nil
	})
	return r
}

func plainParts() *registry.Registry { return (*registry.Sealed)(registryFor("plain")).Open() }

// heldRound is where a held run waits for its standard input to close, so that a
// test's fault always comes before the end.
const heldRound = 11

// runPlan is a run without the report, which would take most of the time. It goes on with one that is in out.
func runPlan(out string, sets []string, options runner.Options) error {
	c, err := config.Load("", sets, plainParts().Methods)
	if err != nil {
		return err
	}
	plan, err := check.Prepare(context.Background(), c, check.Env{Registry: plainParts()})
	if err != nil {
		return err
	}
	folder, err := runfolder.Open(out)
	if _, absent := os.Stat(out); absent != nil {
		folder, err = record.Create(plan, out, "")
	}
	if err != nil {
		return err
	}
	_, err = runner.Run(context.Background(), plan, folder, options)
	return errors.Join(err, folder.Close())
}

func runHeld(out string, sets []string) {
	health := func(hosts []runner.HostHealth) { fmt.Fprintf(os.Stderr, "health %+v\n", hosts) }
	err := runPlan(out, sets, runner.Options{Log: os.Stderr, OnHealth: health, OnRound: func(r runfolder.Round) {
		fmt.Fprintf(os.Stderr, "round %d/\n", r.Round)
		if r.Round == heldRound {
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
	}})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// A process is this binary, running as sim.
type process struct {
	*exec.Cmd
	t     *testing.T
	stdin io.Closer
	ended chan struct{}
	// address is a worker's, and out a run's folder.
	address, out string

	mu     sync.Mutex
	output strings.Builder
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func start(t *testing.T, role string, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), self, args...), t: t, ended: make(chan struct{})}
	// Remote's Start trips the race detector by itself.
	p.Env = append(os.Environ(), roleVariable+"="+role, "GOMAXPROCS=1", "GORACE=exitcode=0 atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	p.Dir, p.Stdout, p.Stderr = t.TempDir(), p, p
	p.stdin, err = p.StdinPipe()
	must(t, cmp.Or(err, p.Start()))
	go func() { _ = p.Wait(); close(p.ended) }()
	t.Cleanup(func() { <-p.ended })
	return p
}

// await waits for the output to match a pattern, and returns the last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline, ended := time.Now().Add(time.Minute), false; ; time.Sleep(5 * time.Millisecond) {
		if match := wanted.FindStringSubmatch(p.log()); match != nil {
			return match[len(match)-1]
		}
		if ended || time.Now().After(deadline) {
			p.t.Fatalf("%v did not print %q:\n%s", p.Args[1:], pattern, p.log())
		}
		select {
		case <-p.ended:
			ended = true
		default:
		}
	}
}

// exits checks the exit code, and that the output matches each pattern.
func (p *process) exits(code int, patterns ...string) *process {
	p.t.Helper()
	p.stdin.Close()
	<-p.ended
	if got := p.ProcessState.ExitCode(); got != code || strings.Contains(p.log(), "goroutine ") && !strings.Contains(p.log(), "DATA RACE") {
		p.t.Fatalf("%v exited with %d, want %d:\n%s", p.Args[1:], got, code, p.log())
	}
	for _, pattern := range patterns {
		p.await(pattern)
	}
	return p
}

func (p *process) signal(s os.Signal) { p.t.Helper(); must(p.t, p.Process.Signal(s)) }

func worker(t *testing.T, role string, flags ...string) *process {
	t.Helper()
	p := start(t, role, append([]string{"worker", "--listen", "127.0.0.1:0"}, flags...)...)
	p.address = p.await(`listening on (\S+)`)
	return p
}

func workers(t *testing.T, count int, role string, flags ...string) (all []*process) {
	t.Helper()
	for range count {
		all = append(all, worker(t, role, flags...))
	}
	return all
}

// on is the setting that puts a run on some workers.
func on(workers ...*process) string {
	var addresses []string
	for _, w := range workers {
		addresses = append(addresses, w.address)
	}
	return at(addresses...)
}

func at(addresses ...string) string {
	return "cluster.workers=[" + strings.Join(addresses, ", ") + "]"
}

var oracle, _ = filepath.Abs("../../../testdata/oracle")

// tiny is a run of milliseconds.
func tiny(sets ...string) []string {
	return append([]string{"data={name: idx, path: '" + oracle + "/data'}", "servers=6", "rounds=4", "model={name: mlp, hidden: [6]}", "eval={every: 3, samples: 40}"}, sets...)
}

// run starts sim on a tiny config.
func run(t *testing.T, sets ...string) *process {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run")
	args := []string{"--out", out}
	for _, set := range tiny(sets...) {
		args = append(args, "--set", set)
	}
	p := start(t, "plain", args...)
	p.out = out
	return p
}

// held starts a tiny run that stays in heldRound until its stdin is closed.
func held(t *testing.T, sets ...string) *process {
	t.Helper()
	return heldIn(t, filepath.Join(t.TempDir(), "run"), sets...)
}

func heldIn(t *testing.T, out string, sets ...string) *process {
	t.Helper()
	p := start(t, "held", append([]string{out}, tiny(sets...)...)...)
	p.out = out
	return p
}

// alone runs a tiny config in one process, and returns its folder.
func alone(t *testing.T, sets ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run")
	must(t, runPlan(out, tiny(sets...), runner.Options{}))
	return out
}

// same compares two runs' hashes, and every figure of their rounds that is not a time.
func same(t *testing.T, gotDir, wantDir string) {
	t.Helper()
	describe := func(dir string) string {
		r, err := runfolder.Read(dir)
		must(t, err)
		if r.Summary == nil || r.Summary.ParamsSHA256 == "" {
			t.Fatalf("%s has no hash", dir)
		}
		text := fmt.Sprintln(r.Summary.ParamsSHA256, r.Summary.ConfusionMatrix)
		for _, x := range r.Rounds {
			text += fmt.Sprintln(x.Round, x.TrainLoss, x.TestLoss, x.ValidationLoss, x.ConsensusError, x.BytesSent, x.VirtualSeconds, x.Weights, x.Exclusions)
		}
		return text
	}
	if got, want := describe(gotDir), describe(wantDir); got != want {
		t.Errorf("the cluster gives\n%s\nand one process\n%s", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
