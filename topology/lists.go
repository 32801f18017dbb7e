package topology

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	arrowLabel = `("[^"]*"|[^\s",;|<>]+?)`
	arrowMark  = `<--?>|<=>|↔|--?>|=>|→|<--?|←|--`
)

var (
	arrowAnywhere = regexp.MustCompile(`^("[^"]*"|[^",;|]+?)(\s*(<--?>?|--?>|<?=>|[↔→←])|\s+--?\s)|^\w+--\w+;?$|^\d+-\d+$`)
	// A weight needs its decimal point, or "0 -> 1 2" could be two edges.
	arrowLine = regexp.MustCompile(`^` + arrowLabel + `\s*(` + arrowMark + `|\s-\s)\s*` + arrowLabel + `(?:[\s,:]+(\d*\.\d+(?:[eE]-?\d+)?))?\s*[;,]?$|^(\d+)(-)(\d+)()$`)
	colonLine = regexp.MustCompile(`^("[^"]*"|[^":,;|\t]+?)\s*:(\s.*|\[.*|)$|^(\d+):([\d\s,;]+)$`)
	listItem  = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s,;|\[\]]+`)
)

// contentLines yields the lines that hold something, trimmed, with their numbers.
func contentLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if line, _ = content(line); strings.Trim(line, " \t,;|") != "" && !yield(number, strings.TrimSpace(line)) {
				return
			}
		}
	}
}

// mostLines reports whether most of the first lines match.
func mostLines(text string, pattern *regexp.Regexp) bool {
	lines, matches := 0, 0
	for _, line := range contentLines(text) {
		if pattern.MatchString(line[:min(len(line), 1000)]) {
			matches++
		}
		if lines++; lines == 200 {
			break
		}
	}
	return 2*matches > lines
}

// matchLines passes on the groups of each line, from whichever of the pattern's
// two halves matched. Only titles, above the first match, may fail to.
func matchLines(text string, pattern *regexp.Regexp, isTitle func(string) bool, example string, use func(line int, groups []string) error) error {
	began := false
	for number, line := range contentLines(text) {
		if err := checkText(line, number); err != nil {
			return err
		}
		groups := pattern.FindStringSubmatch(line)
		if groups == nil && !began && number <= maxPreamble && isTitle(line) {
			continue
		} else if groups == nil {
			return fmt.Errorf("line %d: expected %s, as on the other lines, but this has %.60q; quote labels that have spaces", number, example, line)
		}
		if groups = groups[1:]; groups[0] == "" {
			groups = groups[len(groups)/2:]
		}
		if err := use(number, groups); err != nil {
			return err
		}
		began = true
	}
	return nil
}

func unquote(text string) string { return strings.Trim(text, `"'`) }

// isProse tells a title from an edge or a list that is typed another way.
func isProse(line string) bool {
	words := listItem.FindAllString(line[:min(len(line), 1000)], 3)
	return len(words) > 0 && len(words) != 2 && !isNumber(words[0]) && !arrowAnywhere.MatchString(line)
}

func readArrows(text string) (*listing, error) {
	l := newListing("a list of arrows")
	var twoWay []link
	err := matchLines(text, arrowLine, isProse, `one arrow between two labels, such as "0 -> 1"`, func(line int, groups []string) error {
		from, mark, to := unquote(groups[0]), groups[1], unquote(groups[2])
		if len(l.links) == 0 && len(from) > 1 && endNames[0].MatchString(strings.ToLower(from)) && endNames[1].MatchString(strings.ToLower(to)) {
			return nil
		}
		left, right := strings.ContainsAny(mark, "<←"), strings.ContainsAny(mark, ">→")
		if left && !right {
			from, to = to, from
		}
		if l.add(from, to, line, weightOf(groups[3])); left == right {
			twoWay = append(twoWay, l.links[len(l.links)-1])
		}
		return nil
	})
	l.addReverses(twoWay)
	return l, err
}

// addReverses ends a listing whose links are one-way, but for those given.
func (l *listing) addReverses(twoWay []link) {
	l.oneWay = true
	for _, link := range twoWay {
		link.from, link.to = link.to, link.from
		l.links = append(l.links, link)
	}
}

func readColonLists(text string) (*listing, error) {
	l := newListing("neighbour lists")
	return l, matchLines(text, colonLine, isProse, `a server and its neighbours, such as "0: 1 2"`, func(line int, groups []string) error {
		head := unquote(groups[0])
		l.declare(head, line)
		for _, item := range listItem.FindAllString(groups[1], maxFields+1) {
			if strings.ContainsAny(item, "(){}") || isWhole(head) && !isWhole(unquote(item)) {
				return fmt.Errorf("line %d: %.60q is no neighbour's label; lists cannot hold weights, so write one edge a line", line, item)
			}
			if l.add(head, unquote(item), line, math.NaN()); len(l.links) > maxFields {
				return fmt.Errorf("line %d: past the limit of %d fields", line, maxFields)
			}
		}
		return nil
	})
}

// readNeighbourLists reads a table in which every server has a row: its label, and then its neighbours'.
func readNeighbourLists(t table) (*listing, error) {
	rows, lists := findLists(t.rows)
	if lists == nil {
		return nil, nil
	}
	least, most, packed := math.MaxInt, 0, false
	for k, list := range lists {
		least, most = min(least, len(list)), max(most, len(list))
		packed = packed || len(list) >= len(rows[k].fields)
	}
	switch symmetric := isSymmetric(lists); {
	case most < 2 && (!t.byNetworkX || least > 0), least == most && !symmetric && isWeightedChain(rows):
		return nil, nil
	case !symmetric && !packed && !t.byNetworkX && (least == most || least > 0 && most == 2):
		return nil, couldBe(rows[0], `neighbour lists or weighted edges; if they are lists, put a colon after each line's server, as "0: 1 2"`)
	case !symmetric && !t.byNetworkX && listsNeighboursOnly(rows):
		return nil, couldBe(rows[0], listsAlone)
	}
	l := newListing("neighbour lists")
	for k, r := range rows {
		l.declare(r.fields[0], r.line)
		for _, j := range lists[k] {
			l.add(r.fields[0], rows[j].fields[0], r.line, math.NaN())
		}
	}
	return l, nil
}

// findLists returns the rows below any titles and, for each, the other rows that
// it names. It returns nil unless each cell names a row, and none does so twice.
func findLists(rows []row) ([]row, [][]int) {
	at := places(respelled(column(rows, 0), canonical))
	names := func(cell string) bool { _, found := at[canonical(cell)]; return found }
	items := func(cell string) []string {
		if names(cell) {
			return []string{cell}
		}
		return listItem.FindAllString(cell, -1)
	}
	if at == nil || slices.ContainsFunc(rows, func(r row) bool { return isFraction(r.fields[0]) }) {
		return nil, nil
	}
	start := 0
	for ; start < min(len(rows)-1, maxPreamble); start++ {
		r := rows[start]
		if slices.ContainsFunc(r.fields[1:], weightName.MatchString) {
			return nil, nil
		}
		if isNumber(r.fields[0]) || slices.ContainsFunc(r.fields[1:], func(cell string) bool { return slices.ContainsFunc(items(cell), names) }) ||
			slices.ContainsFunc(rows[start+1:], func(below row) bool { return slices.Contains(below.fields, r.fields[0]) }) {
			break
		}
	}
	lists, selves := make([][]int, len(rows)-start), 0
	for k, r := range rows[start:] {
		for _, cell := range r.fields[1:] {
			for _, item := range items(cell) {
				j, found := at[canonical(unquote(item))]
				if !found || j < start {
					return nil, nil
				}
				lists[k] = append(lists[k], j-start)
			}
		}
		if slices.Sort(lists[k]); len(slices.Compact(slices.Clone(lists[k]))) < len(lists[k]) {
			return nil, nil
		}
		if own, found := slices.BinarySearch(lists[k], k); found {
			lists[k], selves = slices.Delete(lists[k], own, own+1), selves+1
		}
	}
	if selves > 0 && selves < len(lists) { // a list may include its own server, if all do
		return nil, nil
	}
	return rows[start:], lists
}

// isSymmetric takes sorted lists.
func isSymmetric(lists [][]int) bool {
	for i, list := range lists {
		for _, j := range list {
			if _, found := slices.BinarySearch(lists[j], i); !found {
				return false
			}
		}
	}
	return true
}

// listsNeighboursOnly reports rows of which the ith has the neighbours of server i, counted from 0 or 1.
func listsNeighboursOnly(rows []row) bool {
	from := func(first int64) bool {
		var lists [][]int
		for i, r := range rows {
			var list []int
			for _, cell := range r.fields {
				j, whole := wholeNumber(cell)
				if j -= first; !whole || j < 0 || j >= int64(len(rows)) || j == int64(i) {
					return false
				}
				list = append(list, int(j))
			}
			slices.Sort(list)
			lists = append(lists, list)
		}
		return isSymmetric(lists)
	}
	return len(rows) > 3 && (from(0) || from(1)) // a triangle is the same either way
}
