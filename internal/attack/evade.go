package attack

import (
	"github.com/starling-fl/starling/internal/wire"
)

// margin keeps a claim clear of its limit, whatever the rounding.
const margin = 0.999

// An evader knows guard's checks, and goes as far as each lets it:
//
//   - It trains on flipped labels and sends that update, times its strength. It
//     must send before it hears, so it cannot aim at the limit on distance; but
//     honest updates are about as long as its own.
//   - It reports huge losses, which guard caps but does not punish.
//   - Each neighbour tells it the loss of its model, from which it works out the
//     most centrality that this neighbour will accept, and claims that.
type evader struct {
	Settings

	// What it knows of the round in which it last trained.
	round  int32
	before []float32
	degree int32
	losses map[int32]float64
}

func (e *evader) Trains(round int, params []float32) {
	e.round, e.before, e.losses = int32(round), params, map[int32]float64{}
}

func (e *evader) Heard(mail []*wire.Mail) {
	for _, m := range mail {
		if answer := m.GetBody().GetLoss(); answer != nil {
			e.losses[m.GetHeader().GetFrom()] = answer.GetLoss()
		}
	}
}

func (e *evader) Rewrite(p *wire.Parcel) []*wire.Parcel {
	switch body := p.GetBody(); {
	case len(p.GetHeaders()) == 0 || p.GetHeaders()[0].GetRound() != e.round:
		return []*wire.Parcel{p} // it passes on a model before it has trained
	case body.GetParams() != nil:
		return withBody(p, e.stretch(body.GetParams()))
	case body.GetLoss() != nil:
		return withBody(p, wire.Loss(huge))
	}
	parcels := make([]*wire.Parcel, len(p.GetHeaders()))
	for i, h := range p.GetHeaders() {
		parcels[i] = &wire.Parcel{Headers: []*wire.Header{h}, Body: p.GetBody()}
		if loss := e.losses[h.GetTo()]; loss > 0 { // else it has nothing to go by, and tells the truth
			parcels[i].Body = wire.Centrality(margin * e.Tolerance * float64(1+e.degree) / loss)
		}
	}
	return parcels
}

func (e *evader) stretch(model *wire.ParamsMsg) *wire.Body {
	e.degree = model.GetDegree()
	values := make([]float32, len(e.before))
	for i, v := range model.GetValues() {
		values[i] = e.before[i] + float32(float32(e.Strength)*(v-e.before[i]))
	}
	return wire.Params(values, int(e.degree), int(model.GetSamples()))
}
