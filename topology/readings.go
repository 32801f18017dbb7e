package topology

import "slices"

// isGraph reports whether two columns are a connected graph's edges, with no loop or repeat.
func isGraph(rows []row, columns [2]int) bool {
	l := newListing("")
	for _, r := range rows {
		from, to := r.field(columns[0]), r.field(columns[1])
		if from == "" || to == "" || isFraction(from) || isFraction(to) {
			return false
		}
		l.add(from, to, r.line, 1)
	}
	edges := make([][2]int, len(l.links))
	for k, link := range l.links {
		edges[k] = [2]int{int(link.from), int(link.to)}
	}
	directed, err := NewDirected(len(l.labels), edges)
	if err != nil || directed.edgeCount() != len(edges) {
		return false
	}
	g, err := New(len(l.labels), edges)
	return err == nil && g.Components() == 1
}

// isSmallAndTidy reports a few edges as people write them: the servers count from 0 or 1 with
// no gap, and the edges stand once each, or all both ways. So few rows often make a second
// graph by chance, and seldom a tidy one.
func isSmallAndTidy(rows []row, columns [2]int) bool {
	const few = 4
	if len(rows) > few || !isGraph(rows, columns) {
		return false
	}
	var ends []int64
	pairs := map[[2]int64]bool{}
	for _, r := range rows {
		a, wholeA := wholeNumber(r.field(columns[0]))
		b, wholeB := wholeNumber(r.field(columns[1]))
		if !wholeA || !wholeB {
			return false
		}
		ends, pairs[[2]int64{min(a, b), max(a, b)}] = append(ends, a, b), true
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	return (ends[0] == 0 || ends[0] == 1) && ends[len(ends)-1] == ends[0]+int64(len(ends))-1 &&
		(len(pairs) == len(rows) || 2*len(pairs) == len(rows))
}
