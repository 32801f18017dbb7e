package wire

import "github.com/starling-fl/starling/internal/task"

// ScoreOf makes sums a message.
func ScoreOf(sums task.Sums) *Score {
	s := &Score{}
	s.set(sums)
	return s
}

func (s *Score) set(sums task.Sums) {
	s.Samples, s.Correct, s.Positions, s.LossSum, s.Outputs = sums.Samples, sums.Correct, sums.Positions, sums.LossSum, nil
	for _, o := range sums.Outputs {
		s.Outputs = append(s.Outputs, &Output{Squared: o.Squared, Absolute: o.Absolute, Mean: o.Mean, Spread: o.Spread})
	}
}

// Sums gives what a task computes its scores from.
func (s *Score) Sums() task.Sums {
	sums := task.Sums{Samples: s.GetSamples(), Correct: s.GetCorrect(), Positions: s.GetPositions(), LossSum: s.GetLossSum()}
	for _, o := range s.GetOutputs() {
		sums.Outputs = append(sums.Outputs, task.Output{Squared: o.GetSquared(), Absolute: o.GetAbsolute(), Mean: o.GetMean(), Spread: o.GetSpread()})
	}
	return sums
}

// Add adds other to s.
func (s *Score) Add(other *Score) {
	sums := s.Sums()
	sums.Add(other.Sums())
	s.set(sums)
}

// Loss is the mean loss, or NaN without samples.
func (s *Score) Loss() float64 { return s.GetLossSum() / float64(s.GetSamples()) }
