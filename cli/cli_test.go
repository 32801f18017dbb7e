package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/internal/runfolder"
)

// tiny is a run of a few milliseconds, on a table of 24 rows.
const tiny = `servers: 3
rounds: 4
data: {name: csv, path: table.csv}
model: {name: mlp, hidden: [4]}
train: {batch_size: 4, schedule: linear}
checkpoint: {every: 1}
`

// workspace moves the test to a folder that holds tiny.yaml and its table.
func workspace(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "tiny.yaml", tiny)
	write(t, "table.csv", "x,y,label\n"+strings.Repeat("0,1,a\n1,3,a\n2,1,a\n5,0,b\n6,2,b\n8,1,b\n", 4))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// log is a standard error that can press Ctrl-C when some text appears.
type log struct {
	sync.Mutex
	text      bytes.Buffer
	trigger   string
	interrupt func()
}

func (l *log) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	if l.trigger != "" && bytes.Contains(p, []byte(l.trigger)) {
		l.interrupt()
	}
	return l.text.Write(p)
}

// sim runs a command line, split at "|" or else at spaces, and checks its exit code.
func sim(t *testing.T, code int, line string) (stdout, stderr string) {
	t.Helper()
	return simUntil(t, "", code, line)
}

func simUntil(t *testing.T, trigger string, code int, line string) (stdout, stderr string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	args := strings.Fields(line)
	if strings.Contains(line, "|") {
		args = strings.Split(line, "|")
	}
	var out bytes.Buffer
	errs := &log{trigger: trigger, interrupt: cancel}
	if got := (&app{registry: starling.NewRegistry(), stdout: &out, stderr: errs}).execute(ctx, args); got != code {
		t.Fatalf("sim %s: exit %d, want %d\n%s%s", line, got, code, &errs.text, &out)
	}
	return out.String(), errs.text.String()
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func read(t *testing.T, dir string) *runfolder.Run {
	t.Helper()
	run, err := runfolder.ReadOutline(dir)
	if err != nil || run.Summary == nil {
		t.Fatalf("%s has no summary: %v", dir, err)
	}
	return run
}

func sameHash(t *testing.T, a, b string) {
	t.Helper()
	if x, y := read(t, a).Summary.ParamsSHA256, read(t, b).Summary.ParamsSHA256; x != y || x == "" {
		t.Errorf("%s has the hash %q, and %s has %q", a, x, b, y)
	}
}

// snapshot lists every file under dir, with its size and time.
func snapshot(t *testing.T, dir string) string {
	t.Helper()
	var list strings.Builder
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			list.WriteString(path + fs.FormatFileInfo(info) + info.ModTime().String() + "\n")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list.String()
}

func TestRun(t *testing.T) {
	workspace(t)
	stdout, stderr := sim(t, exitDone, "--config tiny.yaml --set train.momentum=0.5")
	dirs, _ := filepath.Glob(filepath.Join("runs", "tiny-*"))
	if len(dirs) != 1 {
		t.Fatalf("run folders: %q", dirs)
	}
	contains(t, stdout, "done after 4 rounds", "accuracy curve", read(t, dirs[0]).Summary.ParamsSHA256, dirs[0])
	contains(t, stderr, "round 1/4", "round 4/4", "no use for train.momentum")
	contains(t, snapshot(t, dirs[0]), runfolder.ReportFile, runfolder.ModelFile)

	_, stderr = sim(t, exitDone, "--out again --config "+filepath.Join(dirs[0], runfolder.ConfigFile))
	sameHash(t, dirs[0], "again")
	if strings.Contains(stderr, "no use for") {
		t.Errorf("the resolved config has unused keys:\n%s", stderr)
	}
	_, stderr = sim(t, exitBadInput, "--config tiny.yaml --out again")
	contains(t, stderr, "never overwritten")
}

func TestTheClosingLinesSayWhatEachFigureCovers(t *testing.T) {
	workspace(t)
	stdout, stderr := sim(t, exitDone, "--config|tiny.yaml|--set|algorithm=fedper|--set|eval.local=0.2|--set|privacy={unit: server, clip: 1, noise: 1}")
	contains(t, stdout, "mean of the servers", "worst tenth", "ε = 10.726 at δ = 1e-05 for each server")
	contains(t, stderr, "ε covers the global model only")
}

func TestBadInputMakesNoFolder(t *testing.T) {
	workspace(t)
	write(t, "bad.yaml", "rounds: 2.5\nalgorithm: dynawieght\ndata: {name: csv, path: absent.csv}\nsevers: 3\n")
	before := snapshot(t, ".")
	for line, wants := range map[string][]string{
		"--config bad.yaml":                        {"4 problems", "bad.yaml:1: rounds", "bad.yaml:2: algorithm.name", "mean dynaweight", "absent.csv", `"servers"`},
		"--config absent.yaml":                     {"absent.yaml"},
		"--config tiny.yaml --set servers=100":     {"servers"},
		"-c tiny.yaml --set sweep.servers=[2,100]": {`in the run "servers 100"`},
		"tiny.yaml":                          {"--config FILE"},
		"chek":                               {`did you mean "check"?`},
		"-c tiny.yaml --set seed=1 rounds=2": {"its own --set"},
		"--confg tiny.yaml":                  {"unknown flag", "sim --help"},
		"--config= --set seed=1":             {"--config is empty"},
		"-c tiny.yaml --out=":                {"--out is empty"},
		"-c tiny.yaml -c bad.yaml":           {"one config file"},
		"resume":                             {"takes the folder"},
		"data import mnist":                  {"a set's name and the path"},
		"-c bad.yaml --set model.weights=no.weights --set partition.name=file --set partition.path=no.json":                     {"6 problems", "no.weights", "no.json"},
		"-c tiny.yaml --set algorithm.name=hfl --set algorithm.groups=4 --set adversary.attack=nan --set adversary.servers=[3]": {"2 problems"},
		"check":             {"--config"},
		"resume absent":     {"absent"},
		"resume .":          {"run"},
		"report absent":     {"absent"},
		"bench lenat":       {"mean lenet"},
		"bench --seconds 0": {"--seconds"},
	} {
		stdout, stderr := sim(t, exitBadInput, line)
		contains(t, stderr, wants...)
		if stdout != "" || snapshot(t, ".") != before {
			t.Fatalf("sim %s printed %q, or left files", line, stdout)
		}
	}
	t.Setenv("STARLING_KERNELS", "mmx")
	_, stderr := sim(t, exitBadInput, "version")
	contains(t, stderr, "STARLING_KERNELS", "portable")
}

func TestDivergedRunFails(t *testing.T) {
	workspace(t)
	stdout, stderr := sim(t, exitFailed, "-c tiny.yaml -o a --set train.optimizer=sgd --set train.learning_rate=1e30")
	contains(t, stdout, "diverged")
	contains(t, stderr, "server", "round")
	before := snapshot(t, "a")
	if sim(t, exitFailed, "resume a"); snapshot(t, "a") != before {
		t.Error("resuming a diverged run changed it")
	}
}

func TestCheck(t *testing.T) {
	ring, err := filepath.Abs("../configs/ring.yaml")
	if err != nil {
		t.Fatal(err)
	}
	workspace(t)
	stdout, _ := sim(t, exitDone, "check|--config|"+ring)
	// A ring of 8 has the gap 2/3 (1 - cos(2 pi / 8)), and 12,000 - 8 * 480 samples are left over.
	contains(t, strings.Join(strings.Fields(stdout), " "), "diameter 4 ", "spectral gap 0.195", "8,160 unused", "225,034 parameters", "7 480 10 48 48 ")
	stdout, _ = sim(t, exitDone, "check --set servers=40 --set model=cnn")
	contains(t, stdout, "Showing 32 of 40 servers")
	stdout, _ = sim(t, exitDone, "check -c tiny.yaml --yaml")
	contains(t, stdout, "until: 4")
	if _, err := os.Stat("runs"); err == nil {
		t.Error("sim check made a folder")
	}
}

func TestWhatIsLostIsSaid(t *testing.T) {
	workspace(t)
	_, stderr := sim(t, exitDone, "check|-c|tiny.yaml|--set|sweep={cases: {a: {train: {local_epochs: 2}}, b: {}}}")
	contains(t, stderr, "train.batch_size is back at its default", `in the run "a"`)
	_, stderr = sim(t, exitDone, "check|-c|tiny.yaml|--set|train.schedule={name: hold-exponential, hold: 100}")
	contains(t, stderr, "no exponential fall")
	_, stderr = sim(t, exitDone, "check|-c|tiny.yaml|--set|servers=1|--set|partition={name: class-skew, classes: 1, balanced_samples_per_class: 2}")
	contains(t, stderr, "1 of the 2 classes", "no server is balanced")

	sim(t, exitDone, "-c tiny.yaml -o a")
	if err := os.RemoveAll(filepath.Join("a", "checkpoints")); err != nil {
		t.Fatal(err)
	}
	_, stderr = sim(t, exitDone, "resume a --set rounds=5")
	contains(t, stderr, "starts again from round 1")
	sim(t, exitDone, "-c tiny.yaml -o b")
	sim(t, exitBadInput, "report a --out b")
}

func TestBench(t *testing.T) {
	stdout, _ := sim(t, exitDone, "bench --json --seconds 0.01 mlp")
	var got throughput
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || got.Model != "mlp" || got.Train <= 0 || got.Eval <= 0 || got.Peak <= 0 {
		t.Errorf("got %s: %v", stdout, err)
	}
}

func TestHelpAndCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"":                                "Exit codes",
		"version":                         "numerics version",
		"schema":                          `"learning_rate"`,
		"completion bash":                 "__start_sim",
		"__complete --set train.ba":       "train.batch_size=",
		"__complete --set topology.name=": "topology.name=chordal",
	} {
		stdout, _ := sim(t, exitDone, line)
		contains(t, stdout, want)
	}
}

func TestFullOutputIsAnError(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	if code := (&app{registry: starling.NewRegistry(), stdout: closed, stderr: io.Discard}).execute(t.Context(), []string{"schema"}); code != exitFailed {
		t.Errorf("exit %d", code)
	}
}

func TestTheScalingIsSavedWithTheModel(t *testing.T) {
	workspace(t)
	write(t, "table.csv", "dose,smoker,label\n"+strings.Repeat("1,yes,a\n5,no,b\n", 6))
	sim(t, exitDone, "-c tiny.yaml --set data.test=table.csv -o run")
	text, err := os.ReadFile(filepath.Join("run", runfolder.InputsFile))
	const want = `[{"column":"dose","mean":3,"factor":0.5},` +
		`{"column":"smoker","category":"no","mean":0,"factor":1},{"column":"smoker","category":"yes","mean":0,"factor":1}]`
	if got := strings.Join(strings.Fields(string(text)), ""); got != want {
		t.Errorf("saved %s (%v), want %s", got, err, want)
	}
}
