package actors

import (
	"encoding"
	"fmt"
	"time"

	"github.com/starling-fl/starling/internal/wire"
)

// stateful is a rule or mixer that remembers something between rounds.
type stateful interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// save shares the actor's vectors without a copy. That is safe because the
// monitor allows no further round until the checkpoint is written.
func (n *node) save() *wire.State {
	state := &wire.State{
		Actor: int32(n.id), Params: n.params, Optimizer: n.optimizer,
		Clock: int64(n.clock), UplinkFree: int64(n.uplinkFree), DownlinkFree: int64(n.downlinkFree),
	}
	if rule, ok := n.rule.(stateful); ok {
		state.Rule = n.marshal(n.exp.Rule.Name, rule)
	}
	if mixer, ok := n.mixer.(stateful); ok {
		state.Mixer = n.marshal(n.exp.Mixer.Name, mixer)
	}
	return state
}

func (n *node) restore(state *wire.State) {
	n.params, n.optimizer = state.GetParams(), state.GetOptimizer()
	n.clock = time.Duration(state.GetClock())
	n.uplinkFree, n.downlinkFree = time.Duration(state.GetUplinkFree()), time.Duration(state.GetDownlinkFree())
	if state.Rule != nil {
		rule, _ := n.weigher().(stateful)
		n.unmarshal(n.exp.Rule.Name, rule, state.GetRule())
	}
	if state.Mixer != nil {
		mixer, _ := n.defense().(stateful)
		n.unmarshal(n.exp.Mixer.Name, mixer, state.GetMixer())
	}
}

func (n *node) marshal(name string, rule stateful) []byte {
	saved := []byte{} // not nil, which would mean that there is no state
	n.check(callRule(name, func() error {
		bytes, err := rule.MarshalBinary()
		saved = append(saved, bytes...)
		return err
	}))
	return saved
}

func (n *node) unmarshal(name string, rule stateful, saved []byte) {
	if rule == nil {
		n.check(fmt.Errorf("the checkpoint holds state for rule %q, which keeps none in this program", name))
	}
	n.check(callRule(name, func() error { return rule.UnmarshalBinary(saved) }))
}
