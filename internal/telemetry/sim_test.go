//go:build full

package telemetry_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/cli"
)

// TestMain lets the tests start this binary as a real sim, with the rule "held".
func TestMain(m *testing.M) {
	if round, err := strconv.Atoi(os.Getenv("STARLING_TEST_HOLD")); err == nil {
		rule := held{round: round, wait: sync.OnceFunc(func() { _, _ = io.Copy(io.Discard, os.Stdin) })}
		registry := starling.NewRegistry()
		registry.AddRule("held", func(starling.Settings) (aggregation.Weigher, error) { return rule, nil })
		cli.Main(registry)
	}
	os.Exit(m.Run())
}

// held is dynaweight, but does not finish a round until standard input closes.
type held struct {
	aggregation.DynaWeight
	round int
	wait  func()
}

func (h held) Weights(n aggregation.Neighborhood) ([]float64, error) {
	if n.Round == h.round {
		h.wait()
	}
	return h.DynaWeight.Weights(n)
}

// tiny takes well under a millisecond a round.
const tiny = `servers: 4
rounds: 30
algorithm: held
data: {name: csv, path: table.csv}
model: {name: mlp, hidden: [4]}
train: {batch_size: 4, learning_rate: 0.02}
eval: {every: 3}
checkpoint: {every: 10}
`

// workspace returns a folder that holds tiny.yaml, with more added, and its table.
func workspace(t *testing.T, more string) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "tiny.yaml"), tiny+more)
	write(t, filepath.Join(dir, "table.csv"), "x,y,label\n"+strings.Repeat("0,1,a\n1,3,a\n2,1,a\n5,0,b\n6,2,b\n8,1,b\n", 4))
	return dir
}

type process struct {
	*exec.Cmd
	stdin  io.Closer
	output bytes.Buffer
}

// sim starts a command line that will be held in a round, unless that is 0.
func sim(t *testing.T, dir string, hold int, line string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), self, strings.Fields(line)...)}
	p.Dir, p.Stdout, p.Stderr = dir, &p.output, &p.output
	p.Env = append(os.Environ(), fmt.Sprint("STARLING_TEST_HOLD=", hold), "XDG_CACHE_HOME="+filepath.Join(dir, "cache"))
	p.Env = append(p.Env, "GORACE=atexit_sleep_ms=0") // or a race build would outstay Ctrl-C
	p.stdin, err = p.StdinPipe()
	must(t, err)
	must(t, p.Start())
	t.Cleanup(func() {
		if _ = p.Wait(); t.Failed() {
			t.Logf("sim %s:\n%s", line, &p.output)
		}
	})
	return p
}

// finish lets the process go on, and returns what it printed.
func (p *process) finish(t *testing.T, code int) string {
	t.Helper()
	_ = p.stdin.Close()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("sim ended with %v, want exit %d", err, code)
	}
	return p.output.String()
}

func (p *process) kill(t *testing.T) {
	t.Helper()
	must(t, p.Process.Kill())
	_ = p.Wait()
}

// freeAddresses returns distinct loopback addresses that nothing listens on.
func freeAddresses(t *testing.T, count int) []string {
	addresses := make([]string, count)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

// column reads a table's cells that are not empty, by their row's values of the keys.
func column(t *testing.T, path, name string, keys ...string) map[string]float64 {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(read(t, path))).ReadAll()
	must(t, err)
	at := map[string]int{}
	for i, heading := range rows[0] {
		at[heading] = i
	}
	values := map[string]float64{}
	for _, row := range rows[1:] {
		var key []string
		for _, k := range keys {
			key = append(key, row[at[k]])
		}
		if cell := row[at[name]]; cell != "" {
			values[strings.Join(key, " ")], err = strconv.ParseFloat(cell, 64)
			must(t, err)
		}
	}
	return values
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
