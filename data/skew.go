package data

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Skew holds the settings of [ClassSkew]. Zero leaves one unset.
type Skew struct {
	// Each skewed server draws from MinClasses to MaxClasses classes. Default: 3.
	MinClasses, MaxClasses int
	// SamplesPerClass is what it takes of each. Unset, the holders of a class
	// share all that the balanced servers leave.
	SamplesPerClass int
	// BalancedEvery makes every such server, counting from 1, hold all classes.
	BalancedEvery int
	// BalancedSamplesPerClass is what a balanced server takes of each class.
	// Unset, its shard is about as large as the others.
	BalancedSamplesPerClass int
	// CoverClasses redraws until every class has a skewed holder.
	CoverClasses bool
}

// coverDraws bounds the classes drawn in all attempts to cover every class.
const coverDraws = 5_000_000

// ClassSkew is the DynaWeight paper's partition: most servers hold a few
// random classes, and some hold all of them.
func ClassSkew(skew Skew) Partition {
	return func(train *Set, servers int, rng *rand.Rand) ([][]int32, error) {
		if err := checkServers(train, servers); err != nil {
			return nil, err
		}
		d := skewDealer{Skew: skew, shards: make([][]int32, servers)}
		for class, pool := range shuffledClasses(train, rng) {
			if len(pool) > 0 {
				d.pools, d.names = append(d.pools, pool), append(d.names, train.classes[class])
			}
		}
		if err := d.resolve(train.Len()); err != nil {
			return nil, err
		}
		if err := d.dealBalanced(); err != nil {
			return nil, err
		}
		holders, err := d.chooseHolders(rng)
		if err != nil {
			return nil, err
		}
		d.dealSkewed(holders)
		return d.shards, nil
	}
}

type skewDealer struct {
	Skew
	pools  [][]int32 // the samples not yet dealt, for each class that has any
	names  []string
	skewed []int // the servers that are not balanced
	shards [][]int32
}

// resolve checks the settings and fills in the defaults.
func (d *skewDealer) resolve(samples int) error {
	if min(d.MinClasses, d.MaxClasses, d.SamplesPerClass, d.BalancedEvery, d.BalancedSamplesPerClass) < 0 {
		return errors.New("partition: the settings of class-skew cannot be negative")
	}
	d.MinClasses = cmp.Or(d.MinClasses, d.MaxClasses, 3)
	d.MaxClasses = cmp.Or(d.MaxClasses, d.MinClasses)
	classes := len(d.pools)
	switch {
	case d.MinClasses > d.MaxClasses:
		return fmt.Errorf("partition.classes: the range [%d, %d] runs backwards", d.MinClasses, d.MaxClasses)
	case d.MaxClasses > classes:
		return fmt.Errorf("partition.classes: a server cannot hold %d classes, since the training data has %d", d.MaxClasses, classes)
	case d.SamplesPerClass > samples:
		return fmt.Errorf("partition.samples_per_class: %d is more than all %d training samples", d.SamplesPerClass, samples)
	}
	shard := cmp.Or(d.SamplesPerClass*(d.MinClasses+d.MaxClasses)/2, samples/len(d.shards))
	d.BalancedSamplesPerClass = cmp.Or(d.BalancedSamplesPerClass, shard/classes, 1)
	return nil
}

func (d *skewDealer) dealBalanced() error {
	each := d.BalancedSamplesPerClass
	for server := range d.shards {
		if d.BalancedEvery == 0 || (server+1)%d.BalancedEvery != 0 {
			d.skewed = append(d.skewed, server)
			continue
		}
		for class, pool := range d.pools {
			if len(pool) < each {
				return fmt.Errorf("partition.balanced_samples_per_class: balanced server %d needs %d samples of class %q, and %d are left; lower it or use more data",
					server, each, d.names[class], len(pool))
			}
			d.shards[server], d.pools[class] = append(d.shards[server], pool[:each]...), pool[each:]
		}
	}
	return nil
}

// chooseHolders lists the skewed servers that hold each class.
func (d *skewDealer) chooseHolders(rng *rand.Rand) ([][]int, error) {
	places := len(d.skewed) * d.MaxClasses
	if !d.CoverClasses || places == 0 {
		return d.draw(rng)
	}
	if places >= len(d.pools) {
		for range max(1, coverDraws/places) {
			holders, err := d.draw(rng)
			if err != nil || !slices.ContainsFunc(holders, func(h []int) bool { return len(h) == 0 }) {
				return holders, err
			}
		}
	}
	return nil, fmt.Errorf("partition.cover_classes: no draw lets %d skewed servers with up to %d classes each cover all %d classes; raise partition.classes or servers",
		len(d.skewed), d.MaxClasses, len(d.pools))
}

// draw lets each skewed server pick among the classes that can still supply it.
func (d *skewDealer) draw(rng *rand.Rand) ([][]int, error) {
	each := max(1, d.SamplesPerClass)
	holders := make([][]int, len(d.pools))
	spent := func(class int32) bool { return len(d.pools[class])/each <= len(holders[class]) }
	open := slices.DeleteFunc(sequence(len(d.pools)), spent)
	for _, server := range d.skewed {
		count := d.MinClasses + rng.IntN(d.MaxClasses-d.MinClasses+1)
		if count > len(open) {
			return nil, d.shortage(server, count, len(open))
		}
		for i := range count {
			j := i + rng.IntN(len(open)-i)
			open[i], open[j] = open[j], open[i]
			holders[open[i]] = append(holders[open[i]], server)
		}
		if slices.ContainsFunc(open[:count], spent) {
			open = slices.DeleteFunc(open, spent)
		}
	}
	return holders, nil
}

func (d *skewDealer) shortage(server, needs, left int) error {
	if d.SamplesPerClass == 0 {
		return fmt.Errorf("partition.classes: server %d needs %d classes, and only %d have samples left; lower it, servers or partition.balanced_samples_per_class",
			server, needs, left)
	}
	largest := len(slices.MaxFunc(d.pools, func(a, b []int32) int { return len(a) - len(b) }))
	return fmt.Errorf("partition.samples_per_class: server %d needs %d samples each of %d classes, and only %d classes have that many left (the %d skewed servers share at most %d of a class); lower it or use more data",
		server, d.SamplesPerClass, needs, left, len(d.skewed), largest)
}

func (d *skewDealer) dealSkewed(holders [][]int) {
	for class, pool := range d.pools {
		if d.SamplesPerClass > 0 {
			pool = pool[:d.SamplesPerClass*len(holders[class])]
		}
		for i, piece := range cutEvenly(pool, len(holders[class])) {
			server := holders[class][i]
			d.shards[server] = append(d.shards[server], piece...)
		}
	}
}
