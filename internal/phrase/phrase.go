// Package phrase holds what several packages do with names: listing them in a
// message, and matching their spellings.
package phrase

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// List joins the first few items, and counts the rest.
func List(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Fold is what the spellings of a name share, whatever their letter case,
// spacing and Unicode form.
func Fold(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(name)), " "))
}
