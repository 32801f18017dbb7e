package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
)

const (
	reportKey = "report"
	oneReport = "a sweep has one report, so its keys go in the report section"
)

// Report is the report section. A value of an axis is written as "fedavg", or in full as "algorithm.name=fedavg".
type Report struct {
	Keep       []string `doc:"Cases or swept values to keep, such as fedavg or seed=1. On each axis that is named, the others go."`
	Drop       []string `doc:"Cases or swept values to leave out."`
	Order      []string `doc:"Cases or swept values, in the order in which they are shown. The rest follow."`
	Names      Options  `doc:"What to call cases, swept values, swept keys and columns, such as {fedavg: FedAvg}."`
	Baseline   string   `doc:"The case or swept value that the others are compared with. Default: the sweep's."`
	At         string   `later:"true" default:"end" doc:"Where runs are measured: end, best, round=30, last=5, bytes=50MB, samples=1e6, compute=20s or virtual=5m."`
	Score      string   `oneof:"accuracy,perplexity,rmse,mae,r2" doc:"The score that verdicts and figures go by. Default: the task's first."`
	Spread     string   `later:"true" default:"interval" oneof:"interval,deviation" doc:"What follows ±: half the 95% t-interval, or the standard deviation."`
	Correction string   `later:"true" default:"none" oneof:"none,holm" doc:"How verdicts are corrected for multiple comparisons."`
	Columns    []string `doc:"The measures in the paper's table, by their names in sweep.csv. Default: the test score."`
	Figure     string   `doc:"The paper's figure, by its file's name. Default: the test score by round."`
}

// Renames gives the names by the word that each replaces, in lower case.
func (r Report) Renames() map[string]string {
	names := map[string]string{}
	eachName(r.Names.tree, "", func(word string, name *node) { names[strings.ToLower(word)] = name.text })
	return names
}

// eachName joins the words that --set has split at their dots, as it does 0.1.
func eachName(n *node, prefix string, visit func(word string, name *node)) {
	if n == nil {
		return
	}
	for _, e := range n.entries {
		if word := join(prefix, e.key); e.value.isMap() {
			eachName(e.value, word, visit)
		} else {
			visit(word, e.value)
		}
	}
}

func (c *checker) checkReport(n *node, r Report) {
	eachName(r.Names.tree, "", func(word string, name *node) {
		if !name.isScalar() || strings.TrimSpace(name.text) == "" {
			c.report(name, "report.names."+word, "expected a name, got %s", clip(name.String()))
		}
	})
	if _, err := ParseMoment(r.At); err != nil {
		c.report(n.child("at"), "report.at", "%v", err)
	}
}

// checkRun finds what a run would not record, though the report asks for it.
func (r Report) checkRun(run *Config) error {
	switch m, _ := ParseMoment(r.At); { // checkReport has its error
	case m.Kind == AtBest && run.Data.Validation == Split{}:
		return errors.New("report.at: best needs data.validation, such as 0.1, since the test set takes no part in choosing a round")
	case m.Kind == AtVirtual && !run.Network.Enabled():
		return errors.New("report.at: virtual needs a network section, without which runs have no virtual time")
	}
	return nil
}

// LoadReport is Load for the report section alone, so that a report needs neither
// the run's files nor the user's own algorithms. Each of sets must be a key of that section.
func LoadReport(path string, sets []string) (Report, error) {
	var source []byte
	if path != "" {
		var err error
		if source, err = readFile(path); err != nil {
			return Report{}, Invalid(err)
		}
	}
	if len(source) > maxFileBytes {
		return Report{}, Invalid(fmt.Errorf("%s: a config may be at most %d MiB", path, maxFileBytes>>20))
	}
	root, err := parseYAML(source, origin{source: path, line: 1})
	if err != nil {
		return Report{}, Invalid(err)
	}
	if !root.isMap() && !root.isNull() {
		return Report{}, Invalid(fmt.Errorf("%s: expected keys and values, with a report section, got %q", root.at, clip(root.String())))
	}
	var c checker
	root = c.normalize(root, configType, "")
	for _, e := range root.entries {
		if _, known := fieldNamed(configType, e.key); !known {
			c.report(e.value, e.key, "unknown key; %s", c.suggestKey(e, fields(configType), ""))
		}
	}
	for _, set := range sets {
		if key, _, _ := strings.Cut(set, "="); !within(strings.ToLower(strings.TrimSpace(key)), reportKey) {
			return Report{}, Invalid(fmt.Errorf("--set %s: a report takes only the keys of its own section, such as report.drop", clip(set)))
		}
		root = c.override(root, new(Sweep), set)
	}
	var config Config
	section, values := root.child(reportKey), map[string]any{}
	if section != nil {
		values[reportKey] = c.section(section, reflect.TypeFor[Report](), reportKey)
	}
	err = decode(defaults(), values, &config)
	c.checkReport(section, config.Report)
	return config.Report, Invalid(append(c.problems, err)...)
}

// String gives the section on one line, without the keys that are at their defaults.
func (r Report) String() string { return new(Config).encode(reflect.ValueOf(r)).String() }

// The kinds of Moment.
const (
	AtEnd     = "end"
	AtBest    = "best"
	AtRound   = "round"
	AtLast    = "last"
	AtBytes   = "bytes"
	AtSamples = "samples"
	AtCompute = "compute"
	AtVirtual = "virtual"
)

var momentKinds = []string{AtEnd, AtBest, AtRound, AtLast, AtBytes, AtSamples, AtCompute, AtVirtual}

// Moment is where in a run a report measures it.
type Moment struct {
	Kind   string
	Amount float64 // of rounds, bytes, samples or seconds
}

// ParseMoment reads report.at: a kind and, after "=" or a space, its amount.
func ParseMoment(text string) (Moment, error) {
	kind, amount, _ := strings.Cut(strings.TrimSpace(strings.Replace(text, "=", " ", 1)), " ")
	m, amount := Moment{Kind: strings.ToLower(kind)}, strings.TrimSpace(amount)
	var err error
	switch {
	case m.Kind == "":
		return Moment{Kind: AtEnd}, nil
	case !slices.Contains(momentKinds, m.Kind):
		return m, fmt.Errorf("expected end, best, round=30, last=5, bytes=50MB, samples=1e6, compute=20s or virtual=5m, got %q", clip(text))
	case m.Kind == AtEnd || m.Kind == AtBest:
		if amount != "" {
			err = fmt.Errorf("%s takes no amount, got %q", m.Kind, clip(text))
		}
		return m, err
	}
	if m.Amount, err = parseAmount(m.Kind, amount); err == nil && m.Amount <= 0 {
		err = errors.New("must be above 0")
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", clip(text), err)
	}
	return m, nil
}

func parseAmount(kind, text string) (float64, error) {
	number, err := parseNumber(text)
	switch kind {
	case AtCompute, AtVirtual:
		duration, err := parseDuration(text)
		return duration.Seconds(), err
	case AtBytes:
		// A lower-case b may mean bits, and a comma a decimal point.
		if bytes, failure := humanize.ParseBytes(text); err != nil && failure == nil && strings.HasSuffix(text, "B") && !strings.Contains(text, ",") {
			return float64(bytes), nil
		} else if err != nil {
			return 0, errors.New("expected a size in bytes, such as 50MB or 1.5GB")
		}
	case AtRound, AtLast:
		if err == nil && (number != math.Trunc(number) || number > math.MaxInt32) {
			err = errors.New("expected a whole number of rounds, up to " + strconv.Itoa(math.MaxInt32))
		}
	}
	return number, err
}

// without returns a copy of a section that lacks one key.
func (n *node) without(key string) *node {
	return mapping(n.at, slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool { return e.key == key })...)
}

// Default returns a key's default as YAML, or "" for a zero value. A method's own key is not known here.
func Default(key string) (value string, known bool) {
	for name, f := range allKeys() {
		if name == key {
			return f.Tag.Get("default"), true
		}
	}
	return "", false
}

// WhenOmitted returns the value of a key that a resolved config leaves out while it has it, if the key is of that kind.
func WhenOmitted(key string) (value string, ok bool) {
	value, ok = omittedValues()[key]
	return value, ok
}

var omittedValues = sync.OnceValue(func() map[string]string {
	values := map[string]string{}
	for key, f := range allKeys() {
		if value, given := f.Tag.Lookup("default"); f.Tag.Get("later") != "" && (given || f.Type.Kind() == reflect.Bool) {
			values[key] = cmp.Or(value, "false")
		}
	}
	return values
})
