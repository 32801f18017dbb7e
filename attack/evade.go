package attack

// Evade knows the checks of aggregation.Guard with this tolerance, and goes as far as each lets it:
//
//   - It trains on flipped labels and sends that update, times its strength. It
//     must send before it hears, so it cannot aim at the limit on distance; but
//     honest updates are about as long as its own.
//   - It reports huge losses, which guard caps but does not punish.
//   - Each neighbour tells it the loss of its model, from which it works out the
//     most centrality that this neighbour will accept, and claims that.
//
// Until it has trained in a round, it is honest.
func Evade(tolerance float64) Attack {
	const margin = 0.999 // keeps a claim clear of its limit, whatever the rounding
	return Attack{
		Strength: 2,
		Label:    flip,
		Vector:   stretchUpdate,
		Loss: func(honest float64, s Situation) float64 {
			if s.Start == nil {
				return honest
			}
			return huge
		},
		Centrality: func(honest float64, s Situation) float64 {
			if loss := s.Losses[s.Receiver]; s.Start != nil && loss > 0 {
				return margin * tolerance * float64(1+s.Degree) / loss
			}
			return honest // it has nothing to go by
		},
	}
}

func stretchUpdate(v []float32, s Situation) {
	if s.Index > 0 || len(v) != len(s.Start) { // not a model that it has trained
		return
	}
	for i, start := range s.Start {
		v[i] = start + float32(float32(s.Strength)*(v[i]-start))
	}
}
