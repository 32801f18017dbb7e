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
	"strings"

	"github.com/starling-fl/starling/data/internal/table"
	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/phrase"
)

// FromFile reads the shards from JSON: a list of training-sample indices for
// each server, in a list or in an object. An object's servers are numbered in
// the order of their names, "client2" before "client10". It ignores the count of servers.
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

const shardsForm = `expected a list of sample indices for each server, such as [[0, 2], [1, 3]] or {"0": [0, 2], "1": [1, 3]}`

// Pointers tell null from 0, and floats take the 3.0 that NumPy writes.
type indexList []*float64

func parseShards(text []byte, samples int) ([][]int32, error) {
	lists, err := decodeLists(text)
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w; %s", line(syntax.Offset), err, shardsForm)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: found a JSON %s; %s", line(mismatch.Offset), mismatch.Value, shardsForm)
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

// decodeLists takes an object's lists in the order of their names.
func decodeLists(text []byte) (lists []indexList, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		err = json.Unmarshal(text, &lists)
		return lists, err
	}
	var byName map[string]indexList
	if err := json.Unmarshal(text, &byName); err != nil {
		return nil, err
	}
	// The map has kept only the last of a name that is given twice.
	names, seen := objectKeys(text), map[string]bool{}
	for _, name := range names {
		if _, isSplit := splitWords[phrase.Fold(name)]; isSplit || strings.HasPrefix(phrase.Fold(name), "train_") {
			return nil, fmt.Errorf("%q names a split, not a server; %s", name, shardsForm)
		}
		if seen[name] {
			return nil, fmt.Errorf("has the server %q twice", name)
		}
		seen[name] = true
	}
	for _, name := range table.SortNumbered(names) {
		lists = append(lists, byName[name])
	}
	return lists, nil
}

// objectKeys lists the keys of an object that is known to be valid JSON.
func objectKeys(text []byte) (keys []string) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for _, _ = decoder.Token(); decoder.More(); _ = decoder.Decode(new(json.RawMessage)) {
		token, _ := decoder.Token()
		key, _ := token.(string)
		keys = append(keys, key)
	}
	return keys
}
