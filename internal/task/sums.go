package task

import "math"

// Sums is what scores are computed from. Those of parts add up to the whole's.
type Sums struct {
	Samples int64
	// Correct counts right answers: out of Positions, or of Samples if that is 0.
	Correct, Positions int64
	// LossSum adds up each sample's loss, which is a mean over its positions or outputs.
	LossSum float64
	// Outputs has an entry for each output of a regression.
	Outputs []Output
}

// Output sums up one output of a regression over some samples.
type Output struct {
	// Squared and Absolute are sums of errors.
	Squared, Absolute float64
	// Mean is that of the targets, and Spread the sum of their squared distances from it.
	Mean, Spread float64
}

// Loss is the mean loss, or NaN without samples.
func (s Sums) Loss() float64 { return s.LossSum / float64(s.Samples) }

// Add adds other to s, which must not share its Outputs.
func (s *Sums) Add(other Sums) {
	for i, o := range other.Outputs {
		if i == len(s.Outputs) {
			s.Outputs = append(s.Outputs, Output{})
		}
		s.Outputs[i].Add(s.Samples, o, other.Samples)
	}
	s.Samples += other.Samples
	s.Correct += other.Correct
	s.Positions += other.Positions
	s.LossSum += other.LossSum
}

// Answer is the Output of one sample.
func Answer(predicted, target float32) Output {
	miss := float64(predicted) - float64(target)
	return Output{Squared: float64(miss * miss), Absolute: math.Abs(miss), Mean: float64(target)}
}

// Add adds to o, which covers so many samples, another that covers more. It merges
// spreads as Chan et al. (1979) do, so equal targets have a spread of exactly 0.
func (o *Output) Add(samples int64, other Output, more int64) {
	if more == 0 {
		return
	}
	gap, share := other.Mean-o.Mean, float64(more)/float64(samples+more)
	o.Squared += other.Squared
	o.Absolute += other.Absolute
	o.Spread += other.Spread + float64(gap*gap*share*float64(samples))
	o.Mean += float64(gap * share)
}

// explained is R², which targets that do not vary leave undefined.
func (o Output) explained() float64 {
	if o.Spread == 0 {
		return math.NaN()
	}
	return 1 - o.Squared/o.Spread
}

func (s Sums) overOutputs(value func(Output) float64) float64 {
	sum := 0.0
	for _, o := range s.Outputs {
		sum += value(o)
	}
	return sum / float64(len(s.Outputs))
}
