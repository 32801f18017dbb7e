package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/starling-fl/starling/algorithms"
	"github.com/starling-fl/starling/internal/runfolder"
)

// TestMain lets the tests start this binary as a real sim process.
func TestMain(m *testing.M) {
	if os.Getenv("STARLING_TEST_AS_SIM") != "" {
		main()
	}
	os.Exit(m.Run())
}

func sim(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "STARLING_TEST_AS_SIM=1")
	return command
}

// stopAfter calls stop once the process has finished some rounds, and returns its exit code.
func stopAfter(t *testing.T, command *exec.Cmd, rounds int, stop func(*os.Process) error) int {
	t.Helper()
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		log.WriteString(lines.Text() + "\n")
		if !strings.HasPrefix(lines.Text(), "round ") {
			continue
		}
		if rounds--; rounds == 0 {
			if err := stop(command.Process); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := command.Wait(); rounds > 0 || err == nil {
		t.Fatalf("%v ended by itself: %v\n%s", command.Args[1:], err, &log)
	}
	return command.ProcessState.ExitCode()
}

// workspace makes a folder with a.yaml, a run so small that most of its time goes to checkpoints.
func workspace(t *testing.T, algorithm string, rounds int) string {
	t.Helper()
	more := ""
	if slices.Contains(laterAlgorithms(), algorithm) {
		more = ", train: {optimizer: sgd}, network: {compute: {samples_per_second: 6, spread: 0.5}}"
	}
	model, shape := "{hidden: 4}", ""
	switch algorithm {
	case "given":
		more += ", topology: {name: file, path: line.txt}"
	case "fedbn":
		model, shape = "resnet20", ", shape: [2, 1]"
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"line.txt":  "0 1 0.2\n1 2 0.3\n2 3 0.4\n",
		"table.csv": "x,y,label\n" + strings.Repeat("0,1,a\n1,3,a\n2,1,a\n5,0,b\n6,2,b\n8,1,b\n", 4),
		"a.yaml": fmt.Sprintf("{algorithm: %s, rounds: %d, servers: 4, data: {name: csv, path: table.csv%s}, model: %s, checkpoint: {every: 1}%s}",
			algorithm, rounds, shape, model, more),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSignalsInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot send another Ctrl-C on Windows")
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		dir := workspace(t, "dynaweight", 100000)
		code := stopAfter(t, sim(t, dir, "-c", "a.yaml", "-o", "run"), 3, func(p *os.Process) error { return p.Signal(signal) })
		run, err := runfolder.ReadOutline(filepath.Join(dir, "run"))
		if err != nil || code != 130 || run.Summary == nil || run.Summary.Status != runfolder.StatusInterrupted || len(run.Rounds) < 3 {
			t.Errorf("%v: exit %d, folder %+v, %v", signal, code, run, err)
		}
	}
}

func laterAlgorithms() (names []string) {
	for _, entry := range algorithms.BuiltIn() {
		if !entry.Reserved {
			names = append(names, entry.Name)
		}
	}
	return names
}
