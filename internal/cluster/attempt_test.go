package cluster

import (
	"fmt"
	"testing"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/wire"
)

func TestAMismatchIsNamed(t *testing.T) {
	const ours = kernel.NumericsVersion
	for want, welcome := range map[string]*wire.Welcome{
		"<nil>":                           {Numerics: ours, Names: []string{"b", "a"}},
		"lacks b":                         {Numerics: ours, Names: []string{"a"}},
		"has c, which this program lacks": {Numerics: ours, Names: []string{"a", "b", "c"}},
		fmt.Sprintf("has numerics version 0, and this program %d", ours): {Names: []string{"a", "b"}},
	} {
		if got := fmt.Sprint(compare(welcome, []string{"a", "b"})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheWorkerThatOthersCannotReachIsTheOneDropped(t *testing.T) {
	a := &Attempt{Hosts: []string{"a", "b", "c"}, welcomes: map[string]*wire.Welcome{"a": {Cores: 8}, "b": {Cores: 2}, "c": {Cores: 4}}}
	if got := a.mostCutOff([]gap{{from: "b", to: "a"}, {from: "c", to: "a"}}); got != "a" {
		t.Errorf("nobody reaches a, and %s is dropped", got)
	}
	if got := a.mostCutOff([]gap{{from: "c", to: "a"}}); got != "c" {
		t.Errorf("of a and the smaller c, %s is dropped", got)
	}
}
