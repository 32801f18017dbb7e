package data

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/starling-fl/starling/internal/input"
)

// FromFile reads the shards from JSON: a list of training-sample indices for
// each server. It ignores the count of servers.
func FromFile(path string) Partition {
	return func(train *Set, _ int, _ *rand.Rand) ([][]int32, error) {
		if path == "" {
			return nil, errors.New("partition.path: the file partition needs the path of a JSON file")
		}
		shards, err := readShards(path, train.Len())
		if err != nil {
			return nil, fmt.Errorf("partition.path: %s: %w", path, err)
		}
		return shards, nil
	}
}

func readShards(path string, samples int) ([][]int32, error) {
	file, err := input.OpenPath(context.Background(), path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Room for every index on a line of its own, deeply indented.
	limit := 1<<20 + 64*samples
	text, err := io.ReadAll(io.LimitReader(input.Text(file), int64(limit)+1))
	if err != nil {
		return nil, input.Cause(err)
	}
	if len(text) > limit {
		return nil, fmt.Errorf("is over %d bytes, too long for a partition of %d samples", limit, samples)
	}
	return parseShards(text, samples)
}

func parseShards(text []byte, samples int) ([][]int32, error) {
	const form = "expected a list of sample indices for each server, such as [[0, 2], [1, 3]]"
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	// Pointers tell null from 0, and floats take the 3.0 that NumPy writes.
	var lists [][]*float64
	err := json.Unmarshal(text, &lists)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w; %s", line(syntax.Offset), err, form)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: found a JSON %s; %s", line(mismatch.Offset), mismatch.Value, form)
	}
	if err != nil {
		return nil, err
	}
	shards := make([][]int32, len(lists))
	for server, list := range lists {
		shards[server] = make([]int32, len(list))
		for i, index := range list {
			if index == nil || *index != math.Trunc(*index) || math.Abs(*index) > math.MaxInt32 {
				return nil, fmt.Errorf("entry %d of server %d is not a whole number from 0 to %d", i, server, samples-1)
			}
			shards[server][i] = int32(*index)
		}
	}
	return shards, CheckShards(shards, samples)
}
