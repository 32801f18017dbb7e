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
