//go:build full

package telemetry_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runfolder/runtest"
	"github.com/starling-fl/starling/internal/telemetry"
)

const grafana = "../../grafana"

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s on PATH", program)
	} else if err != nil {
		t.Skipf("no %s on PATH", program)
	}
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	need(t, "promtool")
	command := exec.Command("promtool", args...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

func TestPromtoolPassesTheConfigAndTheAlerts(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "config", grafana+"/prometheus/prometheus.yml")
	promtool(t, "", "test", "rules", grafana+"/prometheus/rules_test.yml")
}

// prometheus is a real server's address.
type prometheus string

// startPrometheus runs the shipped config and rules, at a faster pace, on the given targets alone.
func startPrometheus(t *testing.T, address string, targets []string) prometheus {
	need(t, "prometheus")
	dir := t.TempDir()
	hurry := strings.NewReplacer("scrape_interval: 1s", "scrape_interval: 500ms", "evaluation_interval: 5s", "evaluation_interval: 500ms")
	write(t, filepath.Join(dir, "prometheus.yml"), hurry.Replace(read(t, grafana+"/prometheus/prometheus.yml")))
	write(t, filepath.Join(dir, "rules.yml"), read(t, grafana+"/prometheus/rules.yml"))
	must(t, os.Mkdir(filepath.Join(dir, "targets"), 0o700))
	write(t, filepath.Join(dir, "targets", "sim.yml"), `- targets: ["`+strings.Join(targets, `", "`)+`"]`)
	command := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	var log bytes.Buffer
	command.Dir, command.Stderr = dir, &log
	must(t, command.Start())
	t.Cleanup(func() {
		if _ = command.Wait(); t.Failed() {
			t.Log(&log)
		}
	})
	awaitText(t, "http://"+address+"/-/ready", "Ready")
	return prometheus(address)
}

type result struct {
	Metric map[string]string
	Value  [2]json.Number
	Values [][2]json.Number
}

// ask runs a query as Grafana would, with its variables filled in.
func (p prometheus) ask(t *testing.T, endpoint, expr, run string) []result {
	t.Helper()
	expr = strings.NewReplacer("$run", run, "$server", "1", "$__range", "300s", "$__rate_interval", "4s").Replace(expr)
	now := time.Now().Unix() + 1
	form := url.Values{"query": {expr}, "start": {fmt.Sprint(now - 120)}, "end": {fmt.Sprint(now)}, "step": {"0.25"}}
	status, body := get(fmt.Sprintf("http://%s/api/v1/%s?%s", p, endpoint, form.Encode()))
	var answer struct{ Data struct{ Result []result } }
	if err := json.Unmarshal([]byte(body), &answer); err != nil || status != 200 {
		t.Fatalf("%s: status %d, %v: %.500s", expr, status, err, body)
	}
	return answer.Data.Result
}

// values returns an instant query's values, by those of the labels.
func (p prometheus) values(t *testing.T, expr, run string, labels ...string) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	for _, r := range p.ask(t, "query", expr, run) {
		var key []string
		for _, label := range labels {
			key = append(key, r.Metric[label])
		}
		value, err := r.Value[1].Float64()
		must(t, err)
		values[strings.Join(key, " ")] = value
	}
	return values
}

// await waits until a query has a result, and returns the run that it is of.
func (p prometheus) await(t *testing.T, format string, values ...any) string {
	t.Helper()
	expr := fmt.Sprintf(format, values...)
	var found []result
	eventually(t, expr, func() bool { found = p.ask(t, "query", expr, ""); return len(found) > 0 })
	return found[0].Metric["run"]
}

// awaitEnd returns the run of a name, once Prometheus has stored its last scrape.
func (p prometheus) awaitEnd(t *testing.T, name, state string) string {
	t.Helper()
	return p.await(t, `last_over_time(starling_run_state{state=%q}[5m]) == 1 and on (run) last_over_time(starling_run_info{name=%q}[5m])`, state, name)
}

func TestPrometheus(t *testing.T) {
	t.Parallel()
	scenarios := map[string]func(*testing.T, prometheus, string){
		"fast": scrapeFastRounds, "resumed": scrapeAResumedRun, "sweep": scrapeASweep, "cluster": scrapeACluster,
		"measures": scrapeMeasures, "regression": scrapeARegression,
	}
	addresses := freeAddresses(t, len(scenarios)+1)
	p := startPrometheus(t, addresses[0], addresses[1:])
	var group sync.WaitGroup
	for name, scenario := range scenarios {
		addresses = addresses[1:]
		address := addresses[0]
		// They mostly wait, so all go at once, whatever -parallel says.
		group.Go(func() { t.Run(name, func(t *testing.T) { scenario(t, p, address) }) })
	}
	if group.Wait(); t.Failed() {
		return
	}
	p.checkPanels(t, "run", p.awaitEnd(t, "resumed", "done"))
	p.checkPanels(t, "comparison", ".*")
	p.checkPanels(t, "cluster", p.awaitEnd(t, "cluster", "done"))
}

// scrapeMeasures serves a made-up folder, so that it can choose the values.
func scrapeMeasures(t *testing.T, p prometheus, address string) {
	run := runtest.Done(1, "", 0.5, 0.6, 0.7)
	run.Measure("drift", -0.1, 0, math.NaN())
	run.Measure("step_size", 1e-9, 2, 1.0/3)
	server, err := telemetry.Listen(t.Context(), config.Metrics{Listen: address}, nil)
	must(t, err)
	defer server.Close()
	server.Ended(run.Write(t, t.TempDir()), "measures", &config.Config{}, runfolder.StatusDone)
	id := p.awaitEnd(t, "measures", "done")
	same(t, "the latest", p.values(t, `starling_measure{run="$run"}`, id, "name"), map[string]float64{"drift": 0, "step_size": 1.0 / 3})
	panel := panelNamed(t, "run", measuresPanel)
	target := panel.Targets[0]
	same(t, "by round", p.values(t, target.Expr, id, "name", "round"),
		map[string]float64{"drift 1": -0.1, "drift 2": 0, "step_size 1": 1e-9, "step_size 2": 2, "step_size 3": 1.0 / 3})
	if fault := panel.misfit(target, p.ask(t, "query", target.Expr, id)); fault != "" {
		t.Error(fault)
	}
}

func scrapeARegression(t *testing.T, p prometheus, address string) {
	dir := workspace(t, "")
	arrays, err := filepath.Abs("../../data/testdata/npz/fraction-labels.npz")
	must(t, err)
	write(t, filepath.Join(dir, "line.yaml"), "rounds: 3\nservers: 2\nalgorithm: held\ntopology: line\ndata: {name: npz, task: regression, path: '"+arrays+"'}\n")
	run := sim(t, dir, 2, "-c line.yaml -o regression --set metrics.listen="+address)
	p.await(t, `starling_round{instance=%q} == 1`, address)
	run.finish(t, 0)
	id := p.awaitEnd(t, "regression", "done")
	// curves gives columns of rounds.csv under the names that a panel should give them.
	curves := func(names map[string]string) map[string]float64 {
		want := map[string]float64{}
		for name, shown := range names {
			for round, value := range column(t, filepath.Join(dir, "regression", "rounds.csv"), name, "round") {
				want[cmp.Or(shown, name)+" "+round] = value
			}
		}
		return want
	}
	servers := column(t, filepath.Join(dir, "regression", "servers.csv"), "test_rmse", "round", "server")
	for _, c := range []struct {
		board, title string
		labels       []string
		want         map[string]float64
	}{
		{"run", "Test accuracy or RMSE", nil, map[string]float64{"": curves(map[string]string{"test_rmse": ""})["test_rmse 3"]}},
		{"run", "Test accuracy or RMSE by server", []string{"server"}, map[string]float64{"0": servers["3 0"], "1": servers["3 1"]}},
		{"run", "Score by round", []string{"curve", "round"}, curves(map[string]string{"train_rmse": "", "test_rmse": ""})},
		{"run", "Other scores by round", []string{"curve", "round"}, curves(map[string]string{"train_mae": "", "test_mae": "", "train_r2": "", "test_r2": ""})},
		{"comparison", "Test score by round", []string{"run", "round"}, curves(map[string]string{"test_rmse": id + " (RMSE)"})},
		{"comparison", "Other test scores by round", []string{"run", "round"}, curves(map[string]string{"test_mae": id + " (MAE)", "test_r2": id + " (R²)"})},
	} {
		panel := panelNamed(t, c.board, c.title)
		target := panel.Targets[0]
		same(t, c.title, p.values(t, target.Expr, id, c.labels...), c.want)
		if fault := panel.misfit(target, p.ask(t, "query", target.Expr, id)); fault != "" {
			t.Errorf("%s: %s", c.title, fault)
		}
	}
}

// scrapeFastRounds has more rounds than fit in a scrape, and far more than there are scrapes.
func scrapeFastRounds(t *testing.T, p prometheus, address string) {
	dir := workspace(t, "")
	run := sim(t, dir, 2, "-c tiny.yaml -o fast --set rounds=2100 --set eval.every=100 --set checkpoint.every=2100 --set metrics.listen="+address)
	p.await(t, `starling_round{instance=%q} == 1`, address)
	run.finish(t, 0)
	p.checkCurves(t, p.awaitEnd(t, "fast", "done"), filepath.Join(dir, "fast"))
}

func scrapeAResumedRun(t *testing.T, p prometheus, address string) {
	dir := workspace(t, "")
	out := filepath.Join(dir, "resumed")
	run := sim(t, dir, 17, "-c tiny.yaml -o resumed --set metrics.listen="+address)
	id := p.await(t, `starling_round{instance=%q} == 16`, address)
	_, metrics := get("http://" + address + "/metrics")
	promtool(t, metrics, "check", "metrics")
	run.kill(t)
	p.await(t, `up{instance=%q} == 0`, address)
	if got := p.values(t, panelNamed(t, "run", "State").Targets[0].Expr, id, "state"); !maps.Equal(got, map[string]float64{"no answer": 1}) {
		t.Errorf("a killed run's state is %v", got)
	}

	run = sim(t, dir, 13, "resume resumed") // from round 10, so Prometheus knows four rounds too many
	p.await(t, `count_over_time(starling_round{instance=%q}[2s]) > 1 and starling_round == 12`, address)
	p.checkCurves(t, id, out)
	run.finish(t, 0)
	p.checkCurves(t, p.awaitEnd(t, "resumed", "done"), out)
	p.checkLastRound(t, id, out, 30)
}

func scrapeACluster(t *testing.T, p prometheus, address string) {
	dir, workers := workspace(t, ""), freeAddresses(t, 2)
	kept, lost := sim(t, dir, 17, "worker --listen "+workers[0]), sim(t, dir, 17, "worker --listen "+workers[1])
	for _, worker := range workers {
		eventually(t, worker, func() bool {
			connection, err := net.Dial("tcp", worker)
			return err == nil && connection.Close() == nil
		})
	}
	run := sim(t, dir, 0, fmt.Sprintf(`-c tiny.yaml -o cluster --set metrics.listen=%s --set cluster.workers=["%s","%s"]`, address, workers[0], workers[1]))
	p.await(t, `starling_round{instance=%q} == 16`, address)
	p.await(t, `count_over_time(starling_worker_up{instance=%q}[4s]) > 2 and starling_worker_busy_cores > 0`, address)
	if alerts := p.ask(t, "query", `ALERTS{alertname="StarlingWorkerLost"}`, ""); len(alerts) > 0 {
		t.Errorf("no worker is lost yet: %v", alerts)
	}
	lost.kill(t)
	must(t, kept.stdin.Close())
	run.finish(t, 0)
	id := p.awaitEnd(t, "cluster", "done")
	p.checkCurves(t, id, filepath.Join(dir, "cluster"))
	p.checkLastRound(t, id, filepath.Join(dir, "cluster"), 30)
	p.await(t, `ALERTS{alertname="StarlingWorkerLost", worker=%q}`, workers[1])
	table := panelNamed(t, "cluster", "Workers").Targets
	same(t, "up", p.values(t, table[0].Expr, id, "worker"), map[string]float64{workers[0]: 1, workers[1]: 0})
	same(t, "servers", p.values(t, table[2].Expr, id, "worker"), map[string]float64{workers[0]: 4, workers[1]: 0})
	same(t, "recoveries", p.values(t, panelNamed(t, "cluster", "Recoveries").Targets[0].Expr, id), map[string]float64{"": 1})
}

func scrapeASweep(t *testing.T, p prometheus, address string) {
	const odd = `a"} or up{b="\n ${x} (é|<b>`
	dir := workspace(t, fmt.Sprintf(`sweep: {cases: {plain: {}, '%s': {algorithm: fedavg}, wild: {train: {optimizer: sgd, learning_rate: 1e30}, algorithm: simple}}}`, odd))
	run := sim(t, dir, 2, "-c tiny.yaml -o sweep --one-at-a-time --set metrics.listen="+address)
	p.await(t, `starling_round{instance=%q} == 1`, address)
	run.finish(t, 1)
	check := func(name, state string) {
		id := p.awaitEnd(t, name, state)
		if regexp.QuoteMeta(id) != id || strconv.Quote(id) != `"`+id+`"` {
			t.Errorf("%s is not safe in a query", id)
		}
		p.checkCurves(t, id, filepath.Join(dir, "sweep", path.Base(id)))
	}
	check("plain", "done")
	check(odd, "done")
	check("wild", "diverged")
	p.await(t, `ALERTS{alertname="StarlingRunDiverged", alertstate="firing", run=~".*wild"}`)

	run = sim(t, dir, 32, "resume sweep --one-at-a-time --set rounds=35")
	p.await(t, `starling_round{instance=%q} == 31`, address)
	run.finish(t, 1)
	p.await(t, `last_over_time(starling_round{run=~"sweep.*/2-.*"}[5m]) == 35`)
	check("plain", "done")
	check(odd, "done")
	want := map[string]float64{"done": 2, "diverged": 1}
	if got := p.values(t, `last_over_time(starling_sweep_runs[5m]) > 0`, "", "state"); !maps.Equal(got, want) {
		t.Errorf("the sweep's runs are %v, want %v", got, want)
	}
}
