//go:build unix && full

package sweep_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/cli"
	"github.com/starling-fl/starling/internal/runfolder"
)

// asSim makes this binary a sim.
const asSim = "STARLING_TEST_AS_SIM"

func TestMain(m *testing.M) {
	if os.Getenv(asSim) != "" {
		cli.Main(starling.NewRegistry())
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type process struct {
	*exec.Cmd
	t       *testing.T
	logFile string
	ended   chan struct{}
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{exec.CommandContext(t.Context(), self, args...), t, filepath.Join(t.TempDir(), "log"), make(chan struct{})}
	log, err := os.Create(p.logFile)
	must(t, err)
	// Remote's Start trips the race detector by itself.
	p.Env = append(os.Environ(), asSim+"=1", "GOMAXPROCS=1", "GOGC=200", "GORACE=exitcode=0 atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	p.Stdout, p.Stderr = log, log
	must(t, errors.Join(p.Start(), log.Close()))
	go func() { _ = p.Wait(); close(p.ended) }()
	t.Cleanup(func() {
		if <-p.ended; t.Failed() {
			t.Logf("process %d, %q:\n%s", p.Process.Pid, args, p.log())
		}
	})
	return p
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	until(p.t, "an exit", p.hasEnded)
	if got := p.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("process %d exited with %d, want %d", p.Process.Pid, got, code)
	}
	return p
}

// until has a deadline only so that a hang shows the logs.
func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func worker(t *testing.T, flags ...string) (p *process, address string) {
	p = start(t, append([]string{"worker", "--listen", "127.0.0.1:0"}, flags...)...)
	var match []string
	until(t, "a worker", func() bool {
		match = regexp.MustCompile(`listening on (\S+) `).FindStringSubmatch(p.log())
		return match != nil
	})
	return p, match[1]
}

// tiny gives the arguments for a sweep of two runs, of milliseconds each.
func tiny(dir string, sets ...string) []string {
	data, _ := filepath.Abs("../../testdata/oracle/data")
	args := []string{"--out", dir}
	for _, set := range append([]string{
		"data={name: idx, path: '" + data + "'}", "servers=4", "rounds=9", "model={name: mlp, hidden: [6]}",
		"eval={every: 3, samples: 40}", "checkpoint.every=1", "sweep={algorithm.name: [dynaweight, fedavg]}",
	}, sets...) {
		args = append(args, "--set", set)
	}
	return args
}

// results has a finished sweep's hashes, and the figures of its rounds that are not times.
func results(t *testing.T, dir string) (text string) {
	t.Helper()
	manifest, err := runfolder.ReadSweep(dir)
	must(t, err)
	table, err := os.ReadFile(filepath.Join(dir, runfolder.SweepTableFile))
	must(t, err)
	page, err := os.ReadFile(filepath.Join(dir, runfolder.ReportFile))
	if err != nil || strings.Contains(string(page), "stop quickly") {
		t.Fatalf("the sweep has no whole report (%v)", err)
	}
	for _, entry := range manifest.Runs {
		folder := filepath.Join(dir, entry.Dir)
		run, err := runfolder.Read(folder)
		must(t, err)
		info, _ := os.Lstat(folder)
		if _, err := os.Stat(filepath.Join(folder, runfolder.ReportFile)); err != nil || !info.IsDir() {
			t.Fatalf("%s is a link, or has no report (%v)", folder, err)
		}
		if run.Summary == nil || run.Summary.ParamsSHA256 == "" || !strings.Contains(string(table), run.Summary.ParamsSHA256) {
			t.Fatalf("the hash of %s is not in the table:\n%s", folder, table)
		}
		text += fmt.Sprintln(entry.Dir, run.Summary.ParamsSHA256)
		for _, r := range run.Rounds {
			text += fmt.Sprintln(r.Round, r.TrainLoss, r.TestLoss, r.ConsensusError, r.BytesSent, r.Weights)
		}
	}
	return text
}
