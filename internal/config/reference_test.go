package config

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/config.md and configs/schema.json")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	const marker = "<!-- The rest is generated: go test ./internal/config -update -->\n\n"
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil && !*update {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	schema, err := Schema(nil)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(read("../../docs/config.md"), marker)
	for path, want := range map[string]string{
		"../../docs/config.md":      introduction + marker + Reference(),
		"../../configs/schema.json": string(schema),
	} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
				t.Fatal(err)
			}
		} else if read(path) != want {
			t.Errorf("%s is stale; run go test ./internal/config -update", path)
		}
	}
}

// A slip in a when tag would have the run ignore a key that it needs.
func TestTagsMakeSense(t *testing.T) {
	c := defaultConfig()
	for key, f := range allKeys() {
		if f.Tag.Get("doc") == "" {
			t.Errorf("%s has no doc", key)
		}
		decider, names, conditional := strings.Cut(f.Tag.Get("when"), "=")
		if !conditional {
			if _, known := traits[decider]; !known && decider != "" {
				t.Errorf("%s: there is no trait %s", key, decider)
			}
			continue
		}
		_, d := c.lookup(decider)
		for name := range strings.SplitSeq(names, ",") {
			if !slices.Contains(append(d.values(), "custom"), name) {
				t.Errorf("%s: %s is never %s", key, decider, name)
			}
		}
	}
}
