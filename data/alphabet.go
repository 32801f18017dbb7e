package data

import (
	"math"
	"slices"
	"unicode/utf8"
)

// An alphabet gives characters their ids, in the order of Unicode.
type alphabet struct {
	ids   []int32 // by character; until number, 1 for those that occur
	count int
}

// padding stands before a text that is too short. It is no character of any text.
const padding = -1

func (a *alphabet) add(text string) {
	for _, c := range text {
		if grow := int(c) + 1 - len(a.ids); grow > 0 {
			a.ids = append(a.ids, make([]int32, grow)...)
		}
		a.ids[c] = 1
	}
}

// number settles the ids, and returns the character of each. If padded, the id 0 is for padding.
func (a *alphabet) number(padded bool) (tokens []string) {
	if padded {
		tokens = []string{""}
	}
	for c, occurs := range a.ids {
		if occurs == 1 {
			a.ids[c], tokens = int32(len(tokens)), append(tokens, string(rune(c)))
		}
	}
	a.count = len(tokens)
	return tokens
}

func (a *alphabet) id(c rune) int32 {
	if c == padding {
		return 0
	}
	return a.ids[c]
}

func (a *alphabet) appendIDs(to []float32, text []rune) []float32 {
	to = slices.Grow(to, len(text))
	for _, c := range text {
		to = append(to, float32(a.id(c)))
	}
	return to
}

// appendSamples stores ids in bytes, if they fit.
func (a *alphabet) appendSamples(s *Set, text []rune) {
	if a.count > math.MaxUint8+1 {
		s.values = a.appendIDs(s.values, text)
		return
	}
	for _, c := range text {
		s.pixels = append(s.pixels, byte(a.id(c)))
	}
}

// appendWindows adds the first n characters of text to s as samples, and the
// one after each as its target. It returns what follows the last target.
func (a *alphabet) appendWindows(s *Set, text string, n int) string {
	s.targets = slices.Grow(s.targets, n)
	if a.count <= math.MaxUint8+1 {
		s.pixels = slices.Grow(s.pixels, n)
	}
	var last [1]rune
	for i := range n + 1 {
		c, size := utf8.DecodeRuneInString(text)
		if i > 0 {
			a.appendSamples(s, last[:])
			s.targets = append(s.targets, float32(a.id(c)))
		}
		last[0], text = c, text[size:]
	}
	return text
}
