// Embed runs a config from Go, and stops it once it is accurate enough.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/starling-fl/starling"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	result, err := starling.Run(ctx, "", starling.Options{
		Set: []string{"algorithm=fedavg", "model=cnn", "rounds=50"},
		OnRound: func(r starling.Round) {
			fmt.Printf("round %d: accuracy %.3f\n", r.Round, r.TestAccuracy)
			if r.TestAccuracy >= 0.9 {
				stop()
			}
		},
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	fmt.Printf("%s after %d rounds, in %s\n", result.Status, result.Rounds, result.Dir)
	return nil
}
