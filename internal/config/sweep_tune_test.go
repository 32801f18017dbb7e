package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestGrids(t *testing.T) {
	for _, test := range [][2]string{
		{"{algorithm: [fedavg, fedprox], algorithm.mu: [1, 2], tune: algorithm.mu}", "fedavg/=[] fedprox/1=[mu: 1] fedprox/2=[mu: 2]"},
		{"{algorithm: [fedavg, {name: fedprox, mu: [1, 2]}], tune: [Algorithm.Mu], baseline: fedprox}", "fedavg/=[] fedprox/1=[mu: 1] fedprox/2=[mu: 2]"},
		{
			"{algorithm.name: [fedprox], cases: {shared: {}, own: {algorithm.mu: [3, 4]}, fixed: {algorithm: {mu: 5}}}, algorithm.mu: [1, 2], tune: [algorithm.mu]}",
			"fedprox/shared/1=[mu: 1] fedprox/shared/2=[mu: 2] fedprox/own/3=[mu: 3] fedprox/own/4=[mu: 4] fedprox/fixed/5=[mu: 5]",
		},
		{"{cases: {one: {model.hidden: [4, 8]}, two: {model.hidden: [[4], [8]]}}, tune: [model.hidden]}", "one/[4, 8]=[] two/[4]=[] two/[8]=[]"},
	} {
		c := parse(t, "model: mlp\ndata: {validation: 0.1}\nreport: {names: {a.b: C}}\nsweep: "+test[0])
		for _, c := range []*Config{c, parse(t, resolved(t, c))} {
			got := runs(t, c, func(run *Config) any {
				if strings.Contains(resolved(t, run), "report") {
					t.Error("a run has the sweep's report section")
				}
				_, mu, _ := strings.Cut(strings.Trim(run.Algorithm.Keys(), "{}"), "mu")
				return strings.Replace(fmt.Sprint([]string{mu}), ":", "mu:", 1)
			})
			if _, err := c.Sweep.Baseline(); strings.Join(got, " ") != test[1] || err != nil || c.Report.Renames()["a.b"] != "C" {
				t.Errorf("%s:\ngot  %s, %v\nwant %s", test[0], got, err, test[1])
			}
		}
	}
}

func TestTuningAndReportProblems(t *testing.T) {
	const valid, ten = "data: {validation: 0.1}\n", "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"
	for source, want := range map[string]string{
		"sweep: {rounds: [1, 2], tune: [rounds]}":                                         "a.yaml:1: sweep.tune: needs data.validation",
		"data: {test: a.csv, validation: a.csv}\nsweep: {rounds: [1, 2], tune: [rounds]}": "is the file of data.test",
		valid + "sweep: {rounds: [1], tune: [round]}":                                     `did you mean "rounds"?`,
		valid + "sweep: {tune: [rounds]}":                                                 "no values to try",
		valid + "sweep: {seed: [1, 2], tune: [seed]}":                                     "cannot be tuned",
		valid + "sweep: {data.label: [a, b], tune: data.label}":                           "cannot be tuned",
		valid + "sweep: {cases: {a: {}, b: {data: {validation: 0.3}}}, tune: cases}":      "differ in data.validation",
		valid + "sweep: {tune: {rounds: [1, 2]}}":                                         "their values go beside tune",
		valid + "sweep: {seed: [1, 2], tune_seeds: 1}":                                    "needs sweep.tune",
		valid + "sweep: {rounds: [1], tune: rounds, tune_seeds: 0.5}":                     "whole number",
		valid + "sweep: {rounds: [1, 2], tune: rounds, baseline: 1}":                      "those that are tuned",
		valid + "sweep: {cases: {a: {rounds: []}}, tune: rounds}":                         "expected a list of values",
		valid + strings.ReplaceAll("sweep: {seed: X, rounds: X, cases: {a: {servers: X, train.batch_size: X, train.local_steps: X}}, tune: [servers, train.batch_size, train.local_steps]}", "X", ten): "100000 combinations",
		"sweep: {report.at: [best]}":                "one report",
		"report: {at: best}\nsweep: {seed: [1, 2]}": "a.yaml:1: report.at: best needs data.validation",
		"report: {at: virtual=1s}":                  "needs a network",
		"report: {at: bytes=5Mb}":                   "such as 50MB",
		"report: {at: 'bytes=1,5GB'}":               "such as 50MB",
		"report: {at: compute=5}":                   "with a unit",
		"report: {at: last=0}":                      "above 0",
		"report: {at: 30}":                          "round=30",
		"report: {names: {fedavg: [a]}}":            "expected a name",
	} {
		c, err := Parse([]byte(source), "a.yaml", nil, nil)
		_, combinations := c.Combinations()
		_, baseline := c.Sweep.Baseline()
		if err := Invalid(err, combinations, baseline); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", source, err, want)
		}
	}
}
