package telemetry

const (
	// seriesPerScrape bounds the part of a scrape that comes from the history.
	seriesPerScrape = 10_000
	// seriesKept bounds the history's memory.
	seriesKept = 1_000_000
)

// An entry is what must reach a scraper even though it is past: a round, or the end of a run.
type entry interface {
	// size is the most series that it makes.
	size() int
	appendTo([]series) []series
}

// history holds entries in the order that they came, numbered from 0.
type history struct {
	entries []entry
	dropped int // entries that made way for newer ones
	size    int
}

func (h *history) add(e entry) {
	h.entries, h.size = append(h.entries, e), h.size+e.size()
	for h.size > seriesKept {
		h.size -= h.entries[0].size()
		h.entries, h.dropped = h.entries[1:], h.dropped+1
	}
}

func (h *history) end() int { return h.dropped + len(h.entries) }

// window returns one scrape's entries, and the number of the entry after them.
// They begin at next, or earlier if there is room: what is sent again makes up
// for a scrape that failed on the way.
func (h *history) window(next int) ([]entry, int) {
	from := max(next-h.dropped, 0)
	to, room := from, seriesPerScrape
	for ; to < len(h.entries) && h.entries[to].size() <= room; to++ {
		room -= h.entries[to].size()
	}
	for ; from > 0 && h.entries[from-1].size() <= room; from-- {
		room -= h.entries[from-1].size()
	}
	return h.entries[from:to], h.dropped + to
}
