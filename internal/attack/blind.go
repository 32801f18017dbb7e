package attack

import (
	"math/rand/v2"

	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// blind is an attack that takes no notice of what its server hears, and tells
// every receiver the same. It is given the first receiver's header.
type blind func(h *wire.Header, sent *wire.Body) *wire.Body

func (blind) Trains(int, []float32) {}
func (blind) Heard([]*wire.Mail)    {}

func (b blind) Rewrite(p *wire.Parcel) []*wire.Parcel {
	if len(p.GetHeaders()) == 0 {
		return nil
	}
	return withBody(p, b(p.GetHeaders()[0], p.GetBody()))
}

func withBody(p *wire.Parcel, body *wire.Body) []*wire.Parcel {
	return []*wire.Parcel{{Headers: p.GetHeaders(), Body: body}}
}

// eachValue replaces each value of every model that a server sends.
func eachValue(replace func(v float32, strength float64, rng *rand.Rand) float32) func(Settings) stage.Interceptor {
	return func(s Settings) stage.Interceptor {
		return blind(func(h *wire.Header, sent *wire.Body) *wire.Body {
			model := sent.GetParams()
			if model == nil {
				return sent
			}
			rng := s.Seed.Stream("attack", int(h.GetFrom()), int(h.GetRound()), int(h.GetStep()), int(h.GetPhase()))
			values := make([]float32, len(model.GetValues()))
			for i, v := range model.GetValues() {
				values[i] = replace(v, s.Strength, rng)
			}
			return wire.Params(values, int(model.GetDegree()), int(model.GetSamples()))
		})
	}
}

// eachClaim sends the strength in place of every number of one phase.
func eachClaim(phase wire.Phase, claim func(float64) *wire.Body) func(Settings) stage.Interceptor {
	return func(s Settings) stage.Interceptor {
		return blind(func(h *wire.Header, sent *wire.Body) *wire.Body {
			if h.GetPhase() != phase {
				return sent
			}
			return claim(s.Strength)
		})
	}
}
