package data

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Partition deals training samples out to servers. It returns each server's
// shard as indices into train. Shards never overlap and none is empty, but
// they need not use every sample. Errors name the config key to change.
type Partition func(train *Set, servers int, rng *rand.Rand) ([][]int32, error)

// IID shuffles the samples and cuts them into shards whose sizes differ by at
// most one.
func IID() Partition {
	return func(train *Set, servers int, rng *rand.Rand) ([][]int32, error) {
		if err := checkServers(train, servers); err != nil {
			return nil, err
		}
		samples := sequence(train.Len())
		shuffle(samples, rng)
		return cutEvenly(samples, servers), nil
	}
}

// Shards is the split of McMahan et al. (2017): it sorts the samples by class,
// cuts them into perServer even pieces for each server, and deals the pieces
// at random.
func Shards(perServer int) Partition {
	return func(train *Set, servers int, rng *rand.Rand) ([][]int32, error) {
		if err := checkServers(train, servers); err != nil {
			return nil, err
		}
		if most := train.Len() / servers; perServer < 1 || perServer > most {
			return nil, fmt.Errorf("partition.shards_per_server: must be from 1 to %d for %d servers and %d training samples, not %d",
				most, servers, train.Len(), perServer)
		}
		pieces := cutEvenly(slices.Concat(shuffledClasses(train, rng)...), servers*perServer)
		shuffle(pieces, rng)
		shards := make([][]int32, servers)
		for i := range shards {
			shards[i] = slices.Concat(pieces[i*perServer:][:perServer]...)
		}
		return shards, nil
	}
}

// BySite gives a shard to each site that has training samples, in the order
// of [Set.Sites]. It ignores the count of servers.
func BySite() Partition {
	return func(train *Set, _ int, _ *rand.Rand) ([][]int32, error) {
		if train.sites == nil {
			return nil, errors.New("partition.name: site needs data that has sites: set data.site to the column that names each row's owner, or for images to folder")
		}
		shards := group(train.sites, len(train.siteNames))
		return slices.DeleteFunc(shards, func(shard []int32) bool { return len(shard) == 0 }), nil
	}
}

// CheckShards checks that shards of a set with that many samples are in
// range and disjoint, and that none is empty.
func CheckShards(shards [][]int32, samples int) error {
	if len(shards) == 0 {
		return errors.New("there are no shards")
	}
	holder := slices.Repeat([]int32{-1}, samples)
	for server, shard := range shards {
		if len(shard) == 0 {
			return fmt.Errorf("server %d has no samples", server)
		}
		for _, sample := range shard {
			switch {
			case sample < 0 || int(sample) >= samples:
				return fmt.Errorf("server %d has sample %d, but the training samples run from 0 to %d", server, sample, samples-1)
			case int(holder[sample]) == server:
				return fmt.Errorf("server %d has sample %d twice", server, sample)
			case holder[sample] >= 0:
				return fmt.Errorf("servers %d and %d both have sample %d; shards must not overlap", holder[sample], server, sample)
			}
			holder[sample] = int32(server)
		}
	}
	return nil
}

func checkServers(train *Set, servers int) error {
	if servers < 1 || servers > train.Len() {
		return fmt.Errorf("servers: must be from 1 to %d, the count of training samples, not %d", train.Len(), servers)
	}
	return nil
}

func shuffle[T any](list []T, rng *rand.Rand) {
	rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func shuffledClasses(s *Set, rng *rand.Rand) [][]int32 {
	pools := s.byClass()
	for _, pool := range pools {
		shuffle(pool, rng)
	}
	return pools
}

// cutEvenly cuts samples into n pieces, the first ones longer by one if need be.
func cutEvenly(samples []int32, n int) [][]int32 {
	pieces := make([][]int32, n)
	for i := range pieces {
		size := (len(samples) + n - i - 1) / (n - i)
		pieces[i], samples = samples[:size:size], samples[size:]
	}
	return pieces
}
