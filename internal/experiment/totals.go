package experiment

import "maps"

// Totals is what a watcher cannot read from a run's rows.
type Totals struct {
	Messages, Bytes map[string]int64   // by type of message
	ComputeSeconds  map[string]float64 // by phase
}

func (r *run) tellTotals() {
	if r.OnTotals == nil {
		return
	}
	totals := Totals{map[string]int64{}, map[string]int64{}, maps.Clone(r.progress.Compute)}
	for kind, sent := range r.progress.Sent {
		totals.Messages[kind], totals.Bytes[kind] = sent.Messages, sent.Bytes
	}
	r.OnTotals(totals)
}
