//go:build unix

package trials_test

import (
	"strings"
	"testing"
)

var algorithms = []string{"dynaweight", "hfl", "afl", "simple", "fedavg", "cfl", "metropolis", "centralized"}

func TestThreeWorkersGiveTheBitsOfOneProcess(t *testing.T) {
	t.Parallel()
	three := workers(t, 3, "plain")
	three[1].address = strings.Replace(three[1].address, "127.0.0.1", "localhost", 1)
	cases := map[string][]string{
		"network":   {"network={latency: 20ms, bandwidth: 10Mbit, loss: 0.2, churn: {leave: 0.2, return: 0.5}}", "topology={name: erdos-renyi, redraw: true}"},
		"adversary": {"adversary={servers: [1, 5], attack: inflate-centrality, strength: 50}", "algorithm={defense: guard, loss_samples: 9}", "partition=dirichlet"},
		"files": {
			"servers=4", "rounds=1", "model={name: cnn, weights: '" + oracle + "/first.safetensors'}", "algorithm.loss_samples=9", "data.validation=0.1",
			"topology={name: file, path: '" + oracle + "/graph.edgelist'}", "partition.name=iid",
		},
	}
	for _, name := range algorithms {
		cases[name] = []string{"algorithm=" + name}
	}
	cases["centralized"] = append(cases["centralized"], "eval.local=0.2")
	for name, sets := range cases {
		t.Run(name, func(t *testing.T) {
			starter := held(t, append(sets, on(three...))...).exits(0)
			if strings.Contains(starter.log(), "note: worker") {
				t.Errorf("not all took part:\n%s", starter.log())
			}
			same(t, starter.out, alone(t, sets...))
		})
	}
	three[0].await("it sent 0 B of samples")
}
