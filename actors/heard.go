package actors

import "slices"

// countHeard notes updates that have arrived or, with -1, that proved unfit to mix.
func (c *core) countHeard(heard []Msg, by int) {
	if c.heard == nil && len(heard) > 0 {
		c.heard = make(map[int]int, len(heard))
	}
	for _, m := range heard {
		c.heard[m.From] += by
	}
}

// listHeard names the actors whose updates this one had to aggregate in the round.
func (c *core) listHeard() (senders []int32) {
	for id, count := range c.heard {
		if count > 0 {
			senders = append(senders, int32(id))
		}
	}
	slices.Sort(senders)
	return senders
}
