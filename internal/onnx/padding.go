package onnx

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ONNX has no padding_idx. This file finds it where it is stated, and otherwise guesses aloud.

// paddingKey names the entry of a file's metadata that gives, in JSON, the padding row of each embedding that has one.
const paddingKey = "starling.padding"

var embeddingCall = regexp.MustCompile(`aten\.embedding\.default\]\(args = \(%\w+, %\w+(?:, (\d+))?`)

func (e *export) findPadding(listed string) {
	var stated map[string]int
	if err := json.Unmarshal([]byte(listed), &stated); err != nil && listed != "" {
		fail("its metadata %s must be a JSON object of names and rows: %w", paddingKey, err)
	}
	guessed := map[*Tensor]int{}
	var plain []string
	for _, n := range e.nodes {
		t := e.tensors[firstOr(n.inputs, "")]
		if n.op != "Gather" || t == nil || t.Role != Trainable || len(t.Dims) != 2 || n.int("axis", 0) != 0 {
			continue
		}
		row, has := stated[t.Name]
		switch call := embeddingCall.FindStringSubmatch(n.source); {
		case listed != "":
		case call != nil:
			row, _ = strconv.Atoi(call[1]) // on overflow, a row that is refused below
			has = call[1] != ""
		case strings.HasSuffix(t.Name, "weight"):
			if _, done := guessed[t]; !done {
				if guessed[t] = t.loneZeroRow(); guessed[t] < 0 {
					plain = append(plain, t.Name)
				} else {
					e.note("row %d of %.100q alone is zero, so it is taken as the embedding's padding_idx, and gets no gradient; if it is none, use starling.export", guessed[t], t.Name)
				}
			}
			row, has = guessed[t], guessed[t] >= 0
		}
		if has && (row < 0 || row >= t.Dims[0]) {
			fail("it gives %.100q the padding row %d, and that has %d rows", t.Name, row, t.Dims[0])
		}
		if has {
			n.padding = 1 + row
		}
	}
	if len(plain) > 0 {
		e.note("the file does not record padding_idx, so every row of %s is trained; if there is one, use starling.export", some("", plain, ""))
	}
}

// loneZeroRow is the only row of zeros, as PyTorch starts a padding row and no other, or -1.
func (t *Tensor) loneZeroRow() int {
	var zero []int
	for row := range t.Dims[0] {
		if !slices.ContainsFunc(t.Values[row*t.Dims[1]:][:t.Dims[1]], func(v float32) bool { return v != 0 }) {
			zero = append(zero, row)
		}
	}
	if len(zero) != 1 || t.Dims[0] == 1 {
		return -1
	}
	return zero[0]
}
