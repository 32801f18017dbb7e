package experiment_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/starling-fl/starling/compression"
	"github.com/starling-fl/starling/internal/experiment"
)

// silence encodes any update as so many bytes that say "no change".
type silence struct{ Bytes int }

func (s silence) Encode([]float32, *rand.Rand) []byte {
	if s.Bytes == 0 {
		panic("no room")
	}
	return make([]byte, s.Bytes)
}

func (silence) Decode(dst []float32, _ []byte, _ *rand.Rand) error { clear(dst); return nil }

func TestAUsersEncodingIsWhatTravels(t *testing.T) {
	registry := experiment.NewRegistry()
	registry.AddCompressor("silence", func(settings experiment.Settings) (compression.Compressor, error) {
		var s silence
		return &s, settings.Decode(&s)
	})
	run := func(bytes string) (sent int64, seconds, loss float64, err error) {
		plan, err := prepare("", registry, "algorithm=fedavg", "network.bandwidth=8Mbit", "compression={name: silence, options: {bytes: "+bytes+"}}")
		if err != nil {
			t.Fatal(err)
		}
		r, err := start(t.Context(), t, plan, experiment.RunOptions{})
		return r.Summary.BytesSent, float64(r.Summary.VirtualSeconds), float64(r.Summary.TestLoss), err
	}
	fewBytes, fewSeconds, loss, _ := run("1000")
	moreBytes, moreSeconds, _, _ := run("3000")
	// In each of 3 rounds, 5 servers reply. The last one's reply ends the round, at a byte a microsecond.
	if moreBytes-fewBytes != 3*5*2000 || math.Abs(moreSeconds-fewSeconds-3*2000e-6) > 1e-9 {
		t.Errorf("2,000 bytes more in each reply cost %d bytes and %v s", moreBytes-fewBytes, moreSeconds-fewSeconds)
	}
	wantNear(t, "the loss of a model that never moved", runSmall(t, "algorithm=fedavg", "train.learning_rate=0").Summary.TestLoss, loss)
	if _, _, _, err := run("0"); err == nil || !strings.Contains(err.Error(), `the compressor "silence" panicked`) {
		t.Errorf("got %v", err)
	}
}

func TestKeepingEveryValueChangesNoResult(t *testing.T) {
	for _, algorithm := range []string{"fedavg", "hfl", "afl", "scaffold", "fedbuff", "fedper", "fedbn"} {
		got := runSmall(t, append(least(algorithm), "compression={name: random-k, fraction: 1}")...)
		wantNear(t, algorithm+"'s loss", got.Summary.TestLoss, float64(runSmall(t, least(algorithm)...).Summary.TestLoss))
	}
}
