package runner_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/registry"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
)

var allExtremes = flag.Bool("extremes", false, "try every value on the keys that are floats too, and 1,000 pairs of keys")

// keySchema is as much of the JSON Schema as tells the numbers among the keys.
type keySchema struct {
	Type, Pattern, Description string
	Items                      *keySchema
	MinItems                   int
	AnyOf                      []*keySchema
	Properties                 map[string]*keySchema
}

// A numberKey is set by its format, under the settings that give the run a use for it.
type numberKey struct {
	format string
	given  []string
	// ladder has ever more extreme values, of which the first two are already beyond any real run's.
	ladder []string
}

var (
	hugeCounts = []string{"1000000007", "2000000011", "4611686018427387905", fmt.Sprint(math.MaxInt64)}
	hugeTimes  = []string{"600000h", "700000h", "2562047h47m16.854775807s"}
	usedWith   = regexp.MustCompile("Used with (?:`([a-z_.]+)`: )?`([a-z0-9-]+)`")
)

// besides has what a key needs that its description does not say, by how its format begins.
var besides = map[string][]string{
	"network.":                   {"network={latency: 1ms, compute: {samples_per_second: 8, stragglers: 0.5}}"},
	"network.upper":              {"algorithm=hfl"},
	"train.schedule.factor":      {"train.schedule.every=1"},
	"train.schedule.until":       {"train.schedule.hold=0"},
	"privacy.":                   {"privacy={clip: 1, noise: 1}"},
	"privacy.epsilon":            {"privacy.noise=null"},
	"adversary.":                 {"adversary={servers: [1], attack: noise}"},
	"algorithm.period":           {"network.compute.samples_per_second=1e-9"},
	"partition.balanced_samples": {"partition.balanced_every=2"},
	"train.local_epochs":         {"train.local_steps=null"},
}

// items has the other keys of a list's item.
var items = map[string]string{"network.links": "between: [0, 1], ", "network.absences": "server: 1, ", "network.compute.servers": "samples_per_second: 8, "}

func (s *keySchema) numbers(key string, given []string) (keys []numberKey) {
	if use := usedWith.FindStringSubmatch(s.Description); use != nil && use[1] != "" {
		given = append(slices.Clip(given), use[1]+"="+use[2])
	} else if use != nil && strings.HasPrefix(key, "algorithm.") {
		given = append(slices.Clip(given), "algorithm.name="+use[2])
	}
	add := func(ladder ...string) { keys = append(keys, numberKey{key + "=%s", given, ladder}) }
	addFloats := func(ladder ...string) { // these end in infinity or 0, and never wrap round
		if !*allExtremes {
			ladder = ladder[len(ladder)-1:]
		}
		add(ladder...)
	}
	switch {
	case s.Type == "integer":
		add(hugeCounts...)
	case s.Type == "number":
		addFloats("1e30", "1e40", "1.7976931348623157e308")
		addFloats("1e-30", "1e-50", "5e-324")
	case strings.Contains(s.Pattern, "ms"):
		add(hugeTimes...)
	case strings.Contains(s.Pattern, "bps"):
		addFloats("1e30bit", "1e40bit", "1.7e308bit")
	case s.Items != nil:
		for _, k := range s.Items.numbers("", given) {
			name, value, _ := strings.Cut(k.format, "=")
			if s.MinItems == 2 {
				value = "1, " + value
			} else if name != "" {
				others := items[key]
				if strings.HasPrefix(others, name) || name == "leader" {
					others = ""
				}
				value = "{" + others + name + ": " + value + "}"
			}
			keys = append(keys, numberKey{key + "=[" + value + "]", given, k.ladder})
		}
	}
	for _, form := range s.AnyOf {
		keys = append(keys, form.numbers(key, given)...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if name != "sweep" && name != "seed" {
			keys = append(keys, s.Properties[name].numbers(strings.TrimPrefix(key+"."+name, "."), given)...)
		}
	}
	return keys
}

func (k numberKey) sets(value string) (sets []string) {
	for _, start := range slices.Sorted(maps.Keys(besides)) {
		if strings.HasPrefix(k.format, start) {
			sets = append(sets, besides[start]...)
		}
	}
	return append(append(sets, k.given...), fmt.Sprintf(k.format, value))
}

var overflowed = regexp.MustCompile(`panic|[ (]-\d{1,19}\b`)

// fate runs a config, and says how that ended. It fails the test on any sign of overflow.
func fate(t *testing.T, parts *registry.Registry, sets []string) string {
	t.Helper()
	plan, err := prepare("", parts, slices.Concat(tinyModel, []string{"algorithm=simple", "topology=complete", "rounds=2"}, sets)...)
	if err != nil {
		if !config.IsInvalid(err) || overflowed.MatchString(err.Error()) {
			t.Errorf("%s: %v", sets, err)
		}
		return "refused"
	}
	run, err := start(t.Context(), t, plan, runner.Options{})
	s := run.Summary
	if err != nil && overflowed.MatchString(err.Error()) || s.VirtualSeconds < 0 || s.BytesSent < 0 || s.SamplesTrained < 0 {
		t.Errorf("%s: %v, with the summary %+v", sets, err, s)
	}
	if s.Status != runfolder.StatusDone {
		return s.Status
	}
	return fmt.Sprint(s.ParamsSHA256, " after ", s.VirtualSeconds)
}

// If two huge values of a key give the same run, so must every larger one: an overflow shows as a change.
func TestNoNumberOverflows(t *testing.T) {
	t.Parallel()
	text, err := config.Schema(nil)
	var schema keySchema
	if err != nil || json.Unmarshal(text, &schema) != nil {
		t.Fatal("no schema: ", err)
	}
	keys, parts := schema.numbers("", nil), registry.New()
	if len(keys) < 100 {
		t.Fatalf("found only %d keys", len(keys))
	}
	for _, k := range keys {
		var fates []string
		for _, value := range k.ladder {
			fates = append(fates, fate(t, parts, k.sets(value)))
		}
		if len(fates) > 2 && fates[0] == fates[1] && len(slices.Compact(slices.Clone(fates))) > 1 {
			t.Errorf("%s: %s gave %.20s", k.sets("…"), k.ladder, fates)
		}
	}
	for _, tolerate := range hugeCounts { // the schema's words lead to the other defence
		if got := fate(t, parts, []string{"algorithm.defense=krum", "algorithm.tolerate=" + tolerate}); got != "refused" {
			t.Errorf("krum for %s adversaries: %s", tolerate, got)
		}
	}
	rng, pairs := rand.New(rand.NewPCG(1, 2)), 10
	if *allExtremes {
		pairs = 1000
	}
	for range pairs {
		var sets []string
		for range 2 {
			k := keys[rng.IntN(len(keys))]
			sets = append(sets, k.sets(k.ladder[len(k.ladder)-1])...)
		}
		fate(t, parts, sets)
	}
}

func TestExtremeTimesKeepTheirMeaning(t *testing.T) {
	const longest = "2562047h47m16.854775807s"
	parts := registry.New()
	for _, algorithm := range []string{"simple", "hfl", "afl"} {
		for network, like := range map[string]string{
			"{latency: " + longest + ", jitter: " + longest + ", deadline: 1s}":       "{latency: 500000h, deadline: 1s}",
			"{latency: 1s, loss: 0.3, deadline: " + longest + "}":                     "{latency: 1s, loss: 0.3, deadline: 500000h}",
			"{compute: {samples_per_second: 1e-300, stragglers: 1, slowdown: 1e300}}": "{compute: {samples_per_second: 1e-30}}",
		} {
			under := func(network string) string {
				return fate(t, parts, []string{"algorithm=" + algorithm, "network=" + network})
			}
			if got, want := under(network), under(like); got != want {
				t.Errorf("%s under %s: got %s, want %s", algorithm, network, got, want)
			}
		}
	}
}
