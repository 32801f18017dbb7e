package actors

import (
	"context"
	"slices"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/vec"
)

// blur returns the one reply that a coordinator may see when servers are private:
// x + (Σ clipped Δ + noise)/(fraction·servers), as in McMahan et al. 2018.
// Nothing in it tells how many replied, so no role can spend more than ε says.
func (n *Node) blur(replies []Msg, x []float32) Msg {
	c, e := n.core, n.core.exp
	if x == nil {
		require(len(replies) == 0, "privacy.unit: server clips a reply's change from the model asked, so Ask needs Values")
		return Msg{From: c.id}
	}
	for _, r := range replies {
		require(r.Values != nil && len(r.Extra)+len(r.Numbers) == 0, "privacy.unit: server covers replies that hold a model and nothing else")
	}
	p, fraction := e.PrivateServers, e.Wiring.Shape().Fraction
	blurred := Msg{From: c.id, Weight: fraction * e.totalWeight(), Asked: x}
	c.compute("mix", func(context.Context, stage.Worker) error {
		sum := make([]float32, e.Trainable)
		for _, r := range replies {
			delta := vec.Sub(r.Values[:e.Trainable], x[:e.Trainable])
			sum = vec.Add(sum, min(1, p.Clip/vec.Norm(delta)), delta)
		}
		kernel.AddNoise(sum, p.Noise*p.Clip, e.Seed.Stream("private servers", c.round))
		blurred.Values = slices.Concat(vec.Add(x[:e.Trainable], 1/(fraction*float64(e.servers())), sum), x[e.Trainable:])
		if culprit := c.blame(replies); culprit != "" {
			c.diverge("the mixed model is not finite" + culprit)
		}
		return nil
	})
	return blurred
}
