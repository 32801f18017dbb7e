// Package docs_test checks the manual's links and configs. .ci/manual runs its commands.
package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/internal/config"
)

var (
	link        = regexp.MustCompile(`(?:\]\(|src=")([^)":]+)[)"]`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	yamlBlock   = regexp.MustCompile("(?s)```yaml\n(.*?)```")
)

const readme = "../README.md"

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d pages: %v", len(paths), err)
	}
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func anchors(page string) []string {
	var all []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(pages(t), readme) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	text := read(t, readme)
	for _, page := range pages(t) {
		if !strings.Contains(text, "(docs/"+page+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}

func TestConfigsInTheManualLoad(t *testing.T) {
	for _, page := range append(pages(t), readme) {
		for i, match := range yamlBlock.FindAllStringSubmatch(read(t, page), -1) {
			if _, err := config.Parse([]byte(match[1]), fmt.Sprintf("block-%d.yaml", i+1), nil, nil); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
