// Package seed derives every random stream of a run from its config.
//
// A stream depends only on the run's seed, a purpose and a few coordinates
// such as server and round. It never depends on what was drawn before, so
// results hold across core counts, hosts and resumes.
package seed

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Seed is the seed of one run.
type Seed uint64

// Stream returns the generator for a purpose at the given coordinates.
func (s Seed) Stream(purpose string, at ...int) *rand.Rand {
	key := make([]byte, 0, 96)
	key = binary.LittleEndian.AppendUint64(key, uint64(s))
	key = append(key, purpose...)
	key = append(key, 0)
	for _, coordinate := range at {
		key = binary.LittleEndian.AppendUint64(key, uint64(coordinate))
	}
	sum := sha256.Sum256(key)
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:8]), binary.LittleEndian.Uint64(sum[8:16])))
}
