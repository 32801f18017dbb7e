package topology

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// label is one spelling of a server's name.
type label struct {
	text       string
	line, uses int
	server     int

	whole bool
	value int64  // if whole
	key   string // for ordering as text
}

// numberServers gives each label its server, and returns the servers' names.
func numberServers(labels []*label) (names []string, err error) {
	for _, l := range labels {
		l.value, l.whole = wholeNumber(l.text)
	}
	switch words := slices.DeleteFunc(slices.Clone(labels), func(l *label) bool { return l.whole }); {
	case len(words) == 0:
		return numberByValue(slices.Clone(labels)), nil
	case len(words) == 1 && words[0].uses == 1 && len(labels) > 2:
		return nil, fmt.Errorf("line %d: %.60q is the only label that is no whole number; correct it, or start the line with # if it is no edge",
			words[0].line, words[0].text)
	}
	return numberByText(slices.Clone(labels))
}

func isWhole(text string) bool {
	_, whole := wholeNumber(text)
	return whole
}

// canonical gives the spellings of a whole number one form.
func canonical(text string) string {
	if value, whole := wholeNumber(text); whole {
		return strconv.FormatInt(value, 10)
	}
	return text
}

func respelled(texts []string, spell func(string) string) []string {
	spelled := make([]string, len(texts))
	for k, text := range texts {
		spelled[k] = spell(text)
	}
	return spelled
}

// isFraction reports a number that is more likely a weight than a name.
func isFraction(text string) bool {
	_, number := cellValue(text)
	return number && !isWhole(text) && strings.ContainsAny(text, ".,/-")
}

// counts reports whether the texts are 0, 1, 2, … or 1, 2, 3, …, perhaps as R's V1, V2, V3, ….
func counts(texts []string) bool {
	first := int64(0)
	for k, text := range texts {
		value, whole := wholeNumber(strings.TrimLeft(text, "VX"))
		if k == 0 {
			first = value
		}
		if !whole || value != first+int64(k) {
			return false
		}
	}
	return len(texts) > 0 && (first == 0 || first == 1)
}

// places returns where each text stands, or nil if one is empty or repeated.
func places(texts []string) map[string]int {
	at := map[string]int{}
	for k, text := range texts {
		if at[text] = k; text == "" || len(at) <= k {
			return nil
		}
	}
	return at
}

// wholeNumber also takes 7 as NumPy and spreadsheets write it: 7.0e+00, 7,00.
func wholeNumber(text string) (int64, bool) {
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, true
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	// "1,000" may be one or a thousand, and "1e3" a name.
	plain := strings.ContainsAny(text, ".,+") && !thousands.MatchString(text)
	return int64(value), err == nil && plain && value == math.Trunc(value) && math.Abs(value) < 1<<53
}

var (
	thousands = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	digitRuns = regexp.MustCompile(`\d+`)
)

func numberByValue(labels []*label) (names []string) {
	slices.SortFunc(labels, func(a, b *label) int { return cmp.Compare(a.value, b.value) })
	for k, l := range labels {
		if k == 0 || l.value != labels[k-1].value {
			names = append(names, strconv.FormatInt(l.value, 10))
		}
		l.server = len(names) - 1
	}
	return names
}

func numberByText(labels []*label) (names []string, err error) {
	for _, l := range labels {
		// Putting its length before each number sorts 2 before 10.
		l.key = digitRuns.ReplaceAllStringFunc(strings.ToLower(l.text), func(digits string) string {
			return fmt.Sprintf("%09d%s", len(digits), digits)
		})
	}
	slices.SortStableFunc(labels, func(a, b *label) int { return strings.Compare(a.key, b.key) })
	for k, l := range labels {
		if k > 0 && l.key == labels[k-1].key {
			if l.line == 0 { // DOT's parser keeps none
				return nil, fmt.Errorf("%.60q differs only in letter case from %.60q; spell one server one way, or rename the other", l.text, labels[k-1].text)
			}
			return nil, fmt.Errorf("line %d: %.60q differs only in letter case from %.60q on line %d; spell one server one way, or rename the other",
				l.line, l.text, labels[k-1].text, labels[k-1].line)
		}
		l.server = k
		names = append(names, strings.Clone(l.text)) // so that the file's text can be freed
	}
	return names, nil
}
