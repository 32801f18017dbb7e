package starling_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/starling-fl/starling"
)

func ExampleRun() {
	dir, err := os.MkdirTemp("", "starling")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	result, err := starling.Run(context.Background(), "configs/ring.yaml", starling.Options{
		Set: []string{"rounds=2", "model={name: mlp, hidden: [16]}"},
		Out: dir,
		OnRound: func(r starling.Round) {
			fmt.Println("round", r.Round, "has trained on", r.SamplesTrained, "samples")
		},
	})
	fmt.Println(result.Status, err)
	// Output:
	// round 1 has trained on 3840 samples
	// round 2 has trained on 7680 samples
	// done <nil>
}
