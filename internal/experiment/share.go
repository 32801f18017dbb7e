package experiment

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/cluster"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/topology"
)

// Serve makes this process a worker until ctx ends.
func Serve(ctx context.Context, r *Registry, listen, certs string, insecure bool, log *log.Logger) error {
	memory := AvailableMemory()
	return cluster.Serve(ctx, cluster.WorkerOptions{
		Listen: listen, TLS: certs, Insecure: insecure, Cores: runtime.GOMAXPROCS(0), Memory: memory, Names: Names(r), Log: log,
		Assemble: func(share cluster.Share, homes []int, index int) (*actors.Experiment, error) {
			return assembleShare(r, share, homes, index, memory)
		},
	})
}

// shares returns what cuts a kit down to the part that one host needs.
func (k *Kit) shares(homes []int) (func(index int) cluster.Share, error) {
	c := k.Config.Clone()
	c.Cluster, c.Metrics = config.Cluster{}, config.Metrics{}
	text, err := c.YAML()
	var sizes []int64
	for _, size := range k.ShardSizes {
		sizes = append(sizes, int64(size))
	}
	var edges []int32
	var mixing []float64
	if k.Graph != nil {
		mixing = k.Graph.Weights()
		for _, edge := range k.Graph.Edges() {
			edges = append(edges, int32(edge[0]), int32(edge[1]))
		}
	}
	return func(index int) cluster.Share {
		var shards []int32
		for server, shard := range k.Shards {
			if homes[server] == index {
				shards = append(shards, shard...)
			}
		}
		// The samples keep their order, which a drawn subset of a shard is sorted by.
		own := slices.Sorted(slices.Values(shards))
		for i, sample := range shards {
			at, _ := slices.BinarySearch(own, sample)
			shards[i] = int32(at)
		}
		sets := []*data.Set{k.Train.Subset(own), k.Test}
		if k.Validation != nil {
			sets = append(sets, k.Validation)
		}
		return cluster.Share{Kit: &wire.Kit{Config: text, ShardSizes: sizes, Shards: shards, Edges: edges, Weights: k.Weights, Mixing: mixing}, Sets: sets}
	}, err
}

// assembleShare is a worker's side of shares. It never prepares a plan, which is
// the only step that opens the paths in a config.
func assembleShare(r *Registry, share cluster.Share, homes []int, index int, memory uint64) (*actors.Experiment, error) {
	k, err := readShare(r, share, homes, index)
	if err != nil {
		return nil, err
	}
	model, err := r.model(k.Config, k.Train)
	if err != nil {
		return nil, err
	}
	if k.Weights != nil && len(k.Weights) != model.Size() {
		return nil, fmt.Errorf("the first weights have %d values, and the model %d", len(k.Weights), model.Size())
	}
	exp, err := k.Assemble(r, model)
	if err != nil {
		return nil, err
	}
	if len(homes) != exp.Actors() {
		return nil, fmt.Errorf("the placement has %d actors, and the run %d", len(homes), exp.Actors())
	}
	if need := k.memory(r, model, exp.Arrivals(homes, max(index, slices.Max(homes))+1)[index]); need > memory {
		return nil, fmt.Errorf("its part needs about %s of memory and it has %s; add workers, or use fewer servers or a smaller model or batch",
			humanize.Bytes(need), humanize.Bytes(memory))
	}
	return exp, nil
}

func readShare(r *Registry, share cluster.Share, homes []int, index int) (k *Kit, err error) {
	if len(share.Sets) < 2 {
		return nil, errors.New("it was sent no test set")
	}
	k = &Kit{Train: share.Sets[0], Test: share.Sets[1], Weights: share.Kit.GetWeights()}
	if len(share.Sets) > 2 {
		k.Validation = share.Sets[2]
	}
	for _, set := range share.Sets {
		if set.Spec() != k.Train.Spec() {
			return nil, errors.New("its sets differ in shape or classes")
		}
	}
	if k.Config, err = config.Parse(share.Kit.GetConfig(), "the run's config", nil, r.methods); err != nil {
		return nil, err
	}
	if err := k.readShards(share.Kit, homes, index); err != nil {
		return nil, err
	}
	if k.Config.Topology.Name == "file" {
		var edges [][2]int
		for ends := share.Kit.GetEdges(); len(ends) >= 2; ends = ends[2:] {
			edges = append(edges, [2]int{int(ends[0]), int(ends[1])})
		}
		k.Graph, err = topology.New(len(k.Shards), edges)
	}
	if mixing := share.Kit.GetMixing(); k.Graph != nil && len(mixing) > 0 {
		k.Graph, err = k.Graph.WithWeights(mixing)
	}
	return k, err
}

func (k *Kit) readShards(from *wire.Kit, homes []int, index int) error {
	misfit := errors.New("its shards do not fit the config or the samples")
	sizes, samples := from.GetShardSizes(), from.GetShards()
	outside := func(sample int32) bool { return sample < 0 || int(sample) >= k.Train.Len() }
	if servers := (&Plan{Config: k.Config}).servers(); servers == 0 || len(sizes) != servers || len(homes) < servers || slices.ContainsFunc(samples, outside) {
		return misfit
	}
	k.Shards = make([][]int32, len(sizes))
	for server, size := range sizes {
		if size < 1 || homes[server] == index && size > int64(len(samples)) {
			return misfit
		}
		if k.ShardSizes = append(k.ShardSizes, int(size)); homes[server] == index {
			k.Shards[server], samples = samples[:size:size], samples[size:]
		}
	}
	return nil
}
