package report

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/starling-fl/starling/algorithms"
)

//go:embed citations.yaml
var citationsYAML []byte

// library is citations.yaml, and what the algorithms say of themselves.
type library struct {
	Names   map[string]map[string]known // by config key, then value
	Entries map[string]string           // BibTeX, by its key
}

type known struct {
	Title string
	Cite  []string
}

var citations = sync.OnceValue(func() (l library) {
	if err := yaml.Unmarshal(citationsYAML, &l); err != nil {
		panic(err)
	}
	l.Names["algorithm.name"] = map[string]known{}
	for _, a := range algorithms.BuiltIn() {
		var keys []string
		for _, paper := range a.Papers {
			key := bibKey.FindStringSubmatch(paper)[1]
			keys, l.Entries[key] = append(keys, key), paper+"\n"
		}
		l.Names["algorithm.name"][a.Name] = known{a.Title, keys}
	}
	return l
})

var bibKey = regexp.MustCompile(`^@\w+\{(\w+),`)

// prose is text with citations. Each stands between two marks, which no user's text can
// hold once it is printable, and lists its keys. One with no key is a citation that is needed.
type prose string

const citationMark = "\x00"

func cite(keys ...string) string { return citationMark + strings.Join(keys, ",") + citationMark }

// format writes the text and the citations in their own ways.
func (p prose) format(text func(string) string, citation func(keys []string) string) string {
	var out strings.Builder
	for i, part := range strings.Split(string(p), citationMark) {
		if i%2 == 0 {
			out.WriteString(text(part))
		} else {
			out.WriteString(citation(strings.FieldsFunc(part, func(r rune) bool { return r == ',' })))
		}
	}
	return out.String()
}

const citationNeeded = "[citation needed]"

// pandoc gives citations in Pandoc's form, which also reads well as it stands.
func (p prose) pandoc(text func(string) string) string {
	return p.format(text, func(keys []string) string {
		if len(keys) == 0 {
			return " " + text(citationNeeded)
		}
		return " [@" + strings.Join(keys, "; @") + "]"
	})
}

func (p prose) latex() string {
	return p.format(latexProse, func(keys []string) string {
		if len(keys) == 0 {
			return ` \textbf{` + citationNeeded + `}`
		}
		return `~\cite{` + strings.Join(keys, ",") + `}`
	})
}

// bibliography has the entry of each key cited.
func (p prose) bibliography() string {
	var cited, entries []string
	p.format(strings.Clone, func(keys []string) string {
		cited = append(cited, keys...)
		return ""
	})
	for _, key := range slices.Compact(slices.Sorted(slices.Values(cited))) {
		entries = append(entries, citations().Entries[key])
	}
	return strings.Join(entries, "\n")
}
