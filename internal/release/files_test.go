//go:build full

package release_test

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func readLines(t *testing.T, path string) []string {
	t.Helper()
	return strings.FieldsFunc(string(readFile(t, path)), func(r rune) bool { return r == '\n' })
}

// appendLines is the only way in which -record changes a file, so it cannot rewrite a line.
func appendLines(t *testing.T, path string, lines []string) {
	t.Helper()
	content := readFile(t, path)
	for _, line := range slices.Sorted(slices.Values(lines)) {
		content = append(content, line+"\n"...)
	}
	writeFile(t, path, content)
}

// lacking returns the lines of want that are not in have, sorted.
func lacking(want, have []string) []string {
	lines := slices.DeleteFunc(slices.Clone(want), func(line string) bool { return line == "" || slices.Contains(have, line) })
	slices.Sort(lines)
	return slices.Compact(lines)
}

// checkGrowth demands that each released line, which came from the file at path, is still true.
func checkGrowth(t *testing.T, path string, released, current []string) {
	t.Helper()
	if *record {
		appendLines(t, path, lacking(current, released))
	} else if len(released) == 0 {
		t.Errorf("%s is empty", path)
	}
	for _, line := range lacking(released, current) {
		t.Errorf("released, but gone or changed: %s", line)
	}
}
