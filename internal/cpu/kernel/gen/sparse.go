package main

import "fmt"

const taps = 9

// writeSparse writes gather or scatter for one vector of input channels. The
// first registers point to the taps of the frame's first patch, and the first
// vectors hold a filter.
func writeSparse(m machine, name string, scatter bool) {
	const (
		entry reg = taps + iota
		left
		patch
		pointer
		filterStep
	)
	const (
		nextFilter   slot = "filter-8(SP)"
		nextCount    slot = "count-16(SP)"
		channelsLeft slot = "channels-24(SP)"
	)
	t := m.target()
	filter, value, sum := consecutive(0, taps), vec(taps), vec(taps+1)
	eachTap := func(visit func(vec, mem)) {
		m.get(pointer, nextFilter)
		for _, v := range filter {
			visit(v, at(pointer, 0))
			m.address(pointer, indexed(pointer, filterStep, 4))
		}
	}

	t.begin(name+t.name, 24, 16)
	args, first := left, patch // free until the loops start
	m.get(args, "s+0(FP)")
	m.get(first, column)
	m.loadWord(pointer, field(args, "sparse_frame"))
	m.address(pointer, indexed(pointer, first, 4))
	for i := range reg(taps) {
		m.loadInt32(i, field(args, fmt.Sprintf("(sparse_taps+%d)", 4*i)))
		m.address(i, indexed(pointer, i, 4))
	}
	m.loadWord(pointer, field(args, "sparse_filters"))
	m.address(pointer, indexed(pointer, first, 4))
	m.put(nextFilter, pointer)
	m.loadWord(pointer, field(args, "sparse_counts"))
	m.put(nextCount, pointer)
	m.loadWord(entry, field(args, "sparse_entries"))
	m.loadWord(filterStep, field(args, "sparse_width"))
	m.loadWord(left, field(args, "(sparse_counts+8)"))

	t.label("channel")
	m.put(channelsLeft, left)
	m.get(pointer, nextCount)
	m.loadInt32(left, at(pointer, 0))
	m.address(pointer, at(pointer, 4))
	m.put(nextCount, pointer)
	eachTap(m.load)
	m.jumpIfLess(left, 1, "next")
	t.loop("entry")
	m.loadInt32(patch, field(entry, "entry_patch"))
	m.splat(value, field(entry, "entry_value"))
	m.address(entry, field(entry, "entry__size"))
	for i, weights := range filter {
		pixel := indexed(reg(i), patch, 4)
		m.load(sum, pixel)
		if scatter {
			m.compute(opFMA, sum, value, weights)
			m.store(pixel, sum)
		} else {
			m.compute(opFMA, weights, value, sum)
		}
	}
	m.countdown(left, -1, "entry")
	if !scatter {
		eachTap(func(v vec, to mem) { m.store(to, v) })
	}
	t.label("next")
	m.put(nextFilter, pointer)
	m.get(left, channelsLeft)
	m.countdown(left, -1, "channel")
	m.ret()
}
