package leaf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxDepth is that of a list of images with channels.
const maxDepth = 4

// A Column is a user's x or y: a text for each sample, or else numbers.
type Column struct {
	Texts []string
	// Numbers are in C order. The first of Dims counts the samples.
	Numbers []float32
	Dims    []int
}

// Len counts the samples.
func (c Column) Len() int {
	if c.Dims != nil {
		return c.Dims[0]
	}
	return len(c.Texts)
}

// readColumn takes valid JSON. Its errors follow the column's name.
func readColumn(raw []byte) (c Column, err error) {
	switch {
	case !bytes.HasPrefix(raw, []byte("[")):
		return c, errors.New("must be a list, with an item for each sample")
	case !bytes.ContainsAny(raw, `"`):
		return readNumbers(raw)
	}
	var texts []*string
	if json.Unmarshal(raw, &texts) != nil {
		return readTweets(raw)
	}
	for i, text := range texts {
		if text == nil {
			return c, fmt.Errorf("has a null as sample %d", i)
		}
		c.Texts = append(c.Texts, *text)
	}
	return c, nil
}

// readTweets reads Sent140's rows: an id, a date, a query, a user, the text, and maybe a split.
func readTweets(raw []byte) (c Column, err error) {
	const text = 4
	other := errors.New("must hold only numbers, none in quotes, or one string for each sample; for lists of words, as in Reddit, save their ids")
	var rows [][]string
	if json.Unmarshal(raw, &rows) != nil {
		return c, other
	}
	for _, row := range rows {
		if len(row) != text+1 && len(row) != text+2 || strings.Trim(row[0], "0123456789") != "" {
			return c, other
		}
		c.Texts = append(c.Texts, row[text])
	}
	return c, nil
}

// readNumbers flattens nested lists of one shape. encoding/json would need a
// type for each depth, and would read null as 0.
func readNumbers(raw []byte) (Column, error) {
	var c Column
	var counts [maxDepth + 1]int // of the open lists' items, by depth
	ragged := errors.New("has lists of different lengths; every sample needs the same size")
	for depth := 0; len(raw) > 0; raw = raw[1:] {
		switch raw[0] {
		case ',', ' ', '\t', '\r', '\n':
		case '[':
			counts[depth]++
			if depth++; depth > maxDepth {
				return c, fmt.Errorf("nests lists deeper than the limit of %d", maxDepth)
			} else if depth > len(c.Dims) && c.Numbers != nil {
				return c, ragged
			} else if depth > len(c.Dims) {
				c.Dims = append(c.Dims, -1)
			}
			counts[depth] = 0
		case ']':
			if size := c.Dims[depth-1]; size >= 0 && size != counts[depth] {
				return c, ragged
			}
			c.Dims[depth-1], depth = counts[depth], depth-1
		default:
			end := bytes.IndexAny(raw, ",] \t\r\n")
			value, err := strconv.ParseFloat(string(raw[:end]), 64)
			if err != nil {
				return c, fmt.Errorf("holds %.40s, which is not a number", raw[:end])
			}
			if depth != len(c.Dims) {
				return c, ragged
			}
			counts[depth]++
			c.Numbers, raw = append(c.Numbers, float32(value)), raw[end-1:]
		}
	}
	if c.Len() > 0 && c.Numbers == nil {
		return c, errors.New("has only empty lists")
	}
	return c, nil
}
