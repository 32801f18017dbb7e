package actors

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/starling-fl/starling/internal/wire"
)

// A flight is a message on its way in virtual time, to an actor that does not wait for it.
//
// The answer to a dispatch is a flight before the server has made it. Its time is
// then a lower bound, which the server's promise raises. So a coordinator waits
// only for the one answer that may be next, while the others are trained.
type flight struct {
	from, round, step int
	// reaches is when its first byte comes.
	reaches time.Duration
	// awaited is the phase of what is to be heard of it next, until mail is set.
	awaited wire.Phase
	mail    *wire.Mail
	asked   []float32
}

func arrived(m *wire.Mail, asked []float32) *flight {
	h := m.GetHeader()
	return &flight{
		from: sender(m), round: int(h.GetRound()), step: int(h.GetStep()),
		reaches: time.Duration(h.GetSentAt() + h.GetLatency()), mail: m, asked: asked,
	}
}

func compareFlights(a, b *flight) int {
	return cmp.Or(cmp.Compare(a.reaches, b.reaches), a.from-b.from, a.round-b.round, a.step-b.step)
}

// flights is a heap, in order of time and then of sender.
type flights []*flight

func (f flights) Len() int           { return len(f) }
func (f flights) Less(i, j int) bool { return compareFlights(f[i], f[j]) < 0 }
func (f flights) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *flights) Push(x any)        { *f = append(*f, x.(*flight)) }

func (f *flights) Pop() any {
	last := len(*f) - 1
	popped := (*f)[last]
	(*f)[last], *f = nil, (*f)[:last]
	return popped
}

func (f *flights) add(one *flight) { heap.Push(f, one) }

// hear waits for the next news of a flight whose mail has not come.
func (c *core) hear(f *flight) {
	m := c.await(slot{round: f.round, step: f.step, phase: f.awaited}, []int{f.from})[0]
	if news := arrived(m, f.asked); f.awaited == wire.Phase_UPDATE {
		*f = *news
	} else {
		f.reaches, f.awaited = news.reaches, wire.Phase_UPDATE
	}
}

// nextFlight removes the one that comes first.
func (c *core) nextFlight() *flight {
	for c.flights[0].mail == nil {
		c.hear(c.flights[0])
		heap.Fix(&c.flights, 0)
	}
	return heap.Pop(&c.flights).(*flight)
}

// land waits for the mail of every flight, and lists them for a checkpoint.
func (c *core) land() (saved []*wire.InFlight) {
	for _, f := range c.flights {
		for f.mail == nil {
			c.hear(f)
		}
	}
	slices.SortFunc(c.flights, compareFlights) // which is a heap too
	for _, f := range c.flights {
		saved = append(saved, &wire.InFlight{Mail: f.mail, Asked: f.asked})
	}
	return saved
}
