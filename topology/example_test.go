package topology_test

import (
	"fmt"

	"github.com/starling-fl/starling/topology"
)

func ExampleGraph_Describe() {
	ring, err := topology.Ring(16, 1, nil)
	if err != nil {
		panic(err)
	}
	p := ring.Describe()
	fmt.Printf("server 0 hears %v; diameter %d, spectral gap %.4f\n", ring.Neighbors(0), p.Diameter, p.SpectralGap)
	// Output: server 0 hears [1 15]; diameter 8, spectral gap 0.0507
}
