package actors

import (
	"cmp"
	"slices"
)

// imbalance is the extra time for the slowest host that fewer crossings are worth.
const imbalance = 1.1

// Place gives each actor a host, given each host's cores. Of a few ways to share
// out the samples by cores, it takes the one that sends the fewest models between
// hosts, unless that is much less even than the most even.
func (e *Experiment) Place(cores []int) []int {
	listeners := e.Wiring.listeners(e)
	servers := span(0, e.servers())
	candidates := [][]int{e.cut(servers, cores), e.cut(depthFirst(servers, listeners), cores), e.grow(listeners, cores)}
	if w, ok := e.Wiring.(tiers); ok {
		candidates = append(candidates, e.deal(e.groups(w), cores))
	}
	candidates = append(candidates, e.deal(slices.Collect(slices.Chunk(servers, 1)), cores))

	times := make([]float64, len(candidates))
	for i, homes := range candidates {
		times[i] = e.slowest(homes, cores)
	}
	var best []int
	fewest := 0
	for i, homes := range candidates {
		if times[i] > imbalance*slices.Min(times) {
			continue
		}
		homes = e.addHelpers(homes, len(cores))
		crossings := 0
		for _, count := range arrivals(homes, len(cores), listeners) {
			crossings += count
		}
		if best == nil || crossings < fewest {
			best, fewest = homes, crossings
		}
	}
	return best
}

// Arrivals counts the models that reach each host from others in one exchange.
func (e *Experiment) Arrivals(homes []int, hosts int) []int {
	return arrivals(homes, hosts, e.Wiring.listeners(e))
}

func arrivals(homes []int, hosts int, listeners func(id int) []int) []int {
	counts, lastFrom := make([]int, hosts), slices.Repeat([]int{-1}, hosts)
	for id, home := range homes {
		for _, listener := range listeners(id) {
			if there := homes[listener]; there != home && lastFrom[there] != id {
				lastFrom[there] = id
				counts[there]++
			}
		}
	}
	return counts
}

func (e *Experiment) groups(w tiers) [][]int {
	groups := make([][]int, w.groups)
	for server := range e.servers() {
		group := w.groupOf(e, server)
		groups[group] = append(groups[group], server)
	}
	return groups
}

// addHelpers puts a leader with most of its group, and the coordinator with most of the servers.
func (e *Experiment) addHelpers(homes []int, hosts int) []int {
	commonest := func(ids []int) int {
		counts := make([]int, hosts)
		for _, id := range ids {
			counts[homes[id]]++
		}
		return slices.Index(counts, slices.Max(counts))
	}
	if e.Actors() > e.servers() {
		homes = append(homes, commonest(span(0, e.servers())))
	}
	if w, ok := e.Wiring.(tiers); ok {
		for _, group := range e.groups(w) {
			homes = append(homes, commonest(group))
		}
	}
	return homes
}

func (e *Experiment) samples(servers ...int) (total float64) {
	for _, server := range servers {
		total += float64(e.Shards[server])
	}
	return total
}

// slowest is the most samples for one core.
func (e *Experiment) slowest(homes, cores []int) float64 {
	loads := make([]float64, len(cores))
	for server, home := range homes {
		loads[home] += e.samples(server) / float64(cores[home])
	}
	return slices.Max(loads)
}

// quota tells which host's share the next server falls in.
type quota struct {
	// ends holds the running total of samples at which each host is full.
	ends  []float64
	taken float64
	host  int
}

func (e *Experiment) quota(cores []int) *quota {
	q, sum := &quota{}, 0.0
	for _, count := range cores {
		sum += float64(count)
		q.ends = append(q.ends, sum)
	}
	perCore := e.samples(span(0, e.servers())...) / sum
	for host := range q.ends {
		q.ends[host] *= perCore
	}
	return q
}

func (q *quota) take(samples float64) int {
	for q.host+1 < len(q.ends) && q.taken+samples/2 > q.ends[q.host] {
		q.host++
	}
	q.taken += samples
	return q.host
}

// cut gives each host a stretch of an order of the servers.
func (e *Experiment) cut(order, cores []int) []int {
	homes, q := make([]int, e.servers()), e.quota(cores)
	for _, server := range order {
		homes[server] = q.take(e.samples(server))
	}
	return homes
}

// depthFirst follows chains, so that a ring is walked round however it is numbered.
func depthFirst(servers []int, listeners func(id int) []int) (order []int) {
	seen := make([]bool, len(servers))
	stack := slices.Clone(servers)
	slices.Reverse(stack)
	for len(stack) > 0 {
		id := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; id < len(seen) && !seen[id] {
			seen[id], order = true, append(order, id)
			stack = append(stack, listeners(id)...)
		}
	}
	return order
}

// grow fills each host breadth first, from where the one before was full.
func (e *Experiment) grow(listeners func(id int) []int, cores []int) []int {
	homes, q := slices.Repeat([]int{-1}, e.servers()), e.quota(cores)
	for first := 0; first < len(homes); first++ {
		for frontier := []int{first}; len(frontier) > 0; {
			id, host := frontier[0], q.host
			if frontier = frontier[1:]; id >= len(homes) || homes[id] >= 0 {
				continue
			}
			if homes[id] = q.take(e.samples(id)); homes[id] != host {
				frontier = nil
			}
			frontier = append(frontier, listeners(id)...)
		}
	}
	return homes
}

// deal hands out whole units, the largest first, each to the host that would finish it soonest.
func (e *Experiment) deal(units [][]int, cores []int) []int {
	sizes := make([]float64, len(units))
	for i, unit := range units {
		sizes[i] = e.samples(unit...)
	}
	order := span(0, len(units))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	homes, loads := make([]int, e.servers()), make([]float64, len(cores))
	for _, i := range order {
		finish := func(host int) float64 { return (loads[host] + sizes[i]) / float64(cores[host]) }
		best := 0
		for host := range cores {
			if finish(host) < finish(best) {
				best = host
			}
		}
		loads[best] += sizes[i]
		for _, server := range units[i] {
			homes[server] = best
		}
	}
	return homes
}
