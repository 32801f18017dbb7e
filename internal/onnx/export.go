package onnx

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file undoes, or refuses, what PyTorch's exporters do to a model that is only meant to be evaluated.

const howToExport = "export a copy of the model with torch.onnx.export(model, (sample,), path, dynamo=False, " +
	"do_constant_folding=False, training=torch.onnx.TrainingMode.TRAINING)"

type export struct {
	*Model
	tensors map[string]*Tensor
	// declared is nil unless the file lists its module's parameters and buffers, as dynamo's do.
	declared   map[string]Role
	constants  map[string]bool // what else it lists, which is not in the module's state_dict
	evaluation bool            // the file shows signs of evaluation mode
}

var signatureLine = regexp.MustCompile(`(?m)^\S+: (PARAMETER|BUFFER|CONSTANT_TENSOR) target='([^']*)'( persistent=False)?`)

func newExport(m *Model, g *graphProto) *export {
	e := &export{Model: m, tensors: map[string]*Tensor{}, constants: map[string]bool{}}
	for _, t := range g.initializers {
		e.tensors[t.Name] = t
	}
	for _, match := range signatureLine.FindAllStringSubmatch(g.metadata["pkg.torch.export.ExportedProgram.graph_signature"], maxNodes) {
		if e.declared == nil {
			e.declared, e.evaluation = map[string]Role{}, true
		}
		switch name := match[2]; {
		case match[1] == "PARAMETER":
			e.declared[name] = Trainable
		case match[1] == "BUFFER" && match[3] == "":
			e.declared[name] = Fixed
		default:
			e.constants[name] = true
		}
	}
	return e
}

// checkNothingIsLost finds parameters that dynamo's optimizer has folded into others, or merged for being equal.
func (e *export) checkNothingIsLost() {
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(e.declared)) {
		statistic := strings.HasSuffix(name, ".running_mean") || strings.HasSuffix(name, ".running_var")
		if (e.declared[name] == Trainable || statistic) && e.tensors[name] == nil {
			lost = append(lost, name)
		}
	}
	lost = append(lost, e.mergedWithConstants()...)
	if len(lost) > 0 {
		fail("the exporter has folded away or merged %s, so this is not the model that PyTorch would train: %s", some("", lost, ""), howToExport)
	}
	// A parameter that is still there may have been folded in one of its uses, which would then train nothing.
	fractional := func(v float32) bool { return float64(v) != math.Trunc(float64(v)) }
	for _, name := range slices.Sorted(maps.Keys(e.tensors)) {
		t := e.tensors[name]
		if _, declared := e.declared[name]; e.declared != nil && !declared && !e.constants[name] && !t.isMask() &&
			slices.Min(t.Values) < slices.Max(t.Values) && slices.ContainsFunc(t.Values, fractional) {
			fail("the exporter has computed %.100q in advance, perhaps from parameters that it would no longer train: %s", name, howToExport)
		}
	}
}

// mergedWithConstants finds parameters of one repeated value that several nodes read. Dynamo's
// optimizer also merges those with constants that happen to be equal, such as a first state of zeros.
func (e *export) mergedWithConstants() (names []string) {
	readers := map[string]int{}
	for _, n := range e.nodes {
		for _, name := range n.inputs {
			t := e.tensors[name]
			if role, declared := e.declared[name]; t == nil || !declared || role != Trainable || n.op == "Shape" || n.op == "CastLike" {
				continue
			}
			if readers[name]++; readers[name] == 2 && len(t.Values) > 1 && slices.Min(t.Values) == slices.Max(t.Values) {
				names = append(names, name)
			}
		}
	}
	return names
}

// isFolded reports whether the TorchScript exporter computed a tensor from the module's own.
var isFolded = regexp.MustCompile(`^(onnx::.*|\d+)$`).MatchString

// untie gives a tensor of its own to each parameter that the TorchScript exporter replaced by an
// Identity of another, because their values were equal. Weights that are really shared have one name.
func (e *export) untie() {
	if e.declared != nil {
		return
	}
	layers, values := e.firstReaders(), 0
	e.nodes = slices.DeleteFunc(e.nodes, func(n *node) bool {
		if n.op != "Identity" || len(n.inputs) != 1 || len(n.outputs) != 1 || e.tensors[n.inputs[0]] == nil {
			return false
		}
		twin, name := *e.tensors[n.inputs[0]], n.outputs[0]
		if strings.HasPrefix(name, "/") || name == e.output { // the model's own code made it
			return false
		}
		if values += len(twin.Values); values > maxValues {
			fail("its copies of tensors take it past the limit of %d values", maxValues)
		}
		if isFolded(name) && layers[name] == layers[twin.Name] {
			fail("tensors %.100q and %.100q may be one weight that is used twice, or two equal ones: %s", twin.Name, name, howToExport)
		}
		twin.Name, e.evaluation = name, true
		e.tensors[name] = &twin
		return true
	})
}

var repeatedCall = regexp.MustCompile(`_\d+/`)

// firstReaders gives the module that first reads each name, and how. A module's second call has a suffix, which is dropped.
func (e *export) firstReaders() map[string]string {
	layers := map[string]string{}
	for _, n := range slices.Backward(e.nodes) {
		if n.op == "Identity" {
			continue
		}
		for slot, name := range n.inputs {
			layers[name] = fmt.Sprint(repeatedCall.ReplaceAllString(path.Dir(n.name)+"/", "/"), n.op, slot)
			if n.op == "LSTM" || n.op == "GRU" || n.op == "RNN" { // their layers are nodes of one module
				layers[name] += path.Base(n.name)
			}
		}
	}
	return layers
}

// rearranging gives the inputs at which a folded tensor is a layer's own weight, transposed, sliced or reshaped.
var rearranging = map[string][]int{
	"MatMul": {1}, "Gemm": {1, 2}, "Add": {0, 1}, "PRelu": {1}, "Expand": {0}, "Tile": {0},
	"LSTM": {1, 2, 3, 5, 6}, "GRU": {1, 2, 3, 5}, "RNN": {1, 2, 3, 5},
}

// checkFolded accepts a weight that was only rearranged, since it trains as the original would.
func (e *export) checkFolded() {
	var folded []string
	normalized := map[string]bool{} // a group norm is an instance norm, a reshape, and then its scale
	for _, n := range e.nodes {
		afterNorm := normalized[firstOr(n.inputs, "")]
		if n.op == "InstanceNormalization" || n.op == "Reshape" && afterNorm {
			normalized[firstOr(n.outputs, "")] = true
		}
		for slot, name := range n.inputs {
			t := e.tensors[name]
			switch {
			case t == nil || e.declared != nil || !isFolded(name) || t.isMask():
			case n.op == "Conv" || n.op == "ConvTranspose":
				fail("the exporter has folded a batch norm, or another layer, into the weights of node %.100q: %s", n.name, howToExport)
			case slices.Contains(rearranging[n.op], slot), n.op == "Mul" && afterNorm:
				folded = append(folded, name)
			default:
				fail("the exporter has computed %.100q, which node %.100q reads, from parameters or buffers that are now lost: %s", name, n.name, howToExport)
			}
		}
	}
	if len(folded) == 0 {
		return
	}
	e.checkNoneIsSplit(folded)
	e.evaluation = true
	e.note("the exporter rearranged %s; they are trained as they stand, even if they were buffers, and load_state_dict will not take them unless you %s", some("", folded, ""), howToExport)
}

// checkNoneIsSplit finds a weight that is tied in PyTorch, as an embedding and an output layer may
// be, and of which the exporter has made a transposed copy.
func (e *export) checkNoneIsSplit(folded []string) {
	type mark struct {
		rows, columns       int
		first, second, last float32
	}
	originals := map[mark]string{}
	for _, name := range slices.Sorted(maps.Keys(e.tensors)) {
		if t := e.tensors[name]; len(t.Dims) == 2 && min(t.Dims[0], t.Dims[1]) > 1 && !isFolded(name) {
			originals[mark{t.Dims[1], t.Dims[0], t.Values[0], t.Values[t.Dims[1]], t.Values[len(t.Values)-1]}] = name
		}
	}
	for _, name := range folded {
		if t := e.tensors[name]; len(t.Dims) == 2 && len(t.Values) > 1 {
			if original, found := originals[mark{t.Dims[0], t.Dims[1], t.Values[0], t.Values[1], t.Values[len(t.Values)-1]}]; found {
				fail("tensor %.100q is a transposed copy of %.100q, so weights that PyTorch ties would be trained apart: %s", name, original, howToExport)
			}
		}
	}
}

func (e *export) noteDropout() {
	for _, n := range e.nodes {
		if n.op == "Dropout" {
			return
		}
		e.evaluation = e.evaluation || n.op == "BatchNormalization" && e.opset >= 14 && n.int("training_mode", 0) == 0
	}
	if e.evaluation {
		e.note("it has no dropout, and an export in evaluation mode leaves that out; if the model has any, %s", howToExport)
	}
}

// noteLikelyBuffers names what may be buffers, which the TorchScript exporter writes just like parameters.
func (e *export) noteLikelyBuffers() {
	var names []string
	for _, t := range e.Tensors {
		own := t.Name[strings.LastIndex(t.Name, ".")+1:]
		ofLayer := strings.Contains(own, "weight") || strings.Contains(own, "bias") || strings.HasPrefix(own, "original")
		if t.Role == Trainable && !ofLayer && !isFolded(t.Name) {
			names = append(names, t.Name)
		}
	}
	if len(names) > 0 && e.declared == nil {
		e.note("the file does not tell buffers from parameters, so %s will be trained; put any buffer in model.frozen", some("", names, ""))
	}
}

// tiedKey names the entry of a file's metadata that gives [Model.Aliases], in JSON.
const tiedKey = "starling.tied"

func (e *export) readAliases(listed string) {
	if err := json.Unmarshal([]byte(listed), &e.Aliases); err != nil && listed != "" {
		fail("its metadata %s must be a JSON object of names: %w", tiedKey, err)
	}
	values := 0
	for _, alias := range slices.Sorted(maps.Keys(e.Aliases)) {
		t := e.tensors[e.Aliases[alias]]
		if t == nil || t.Role == Literal || e.tensors[alias] != nil || alias == "__metadata__" {
			fail("its metadata %s ties %.100q to %.100q, and must tie a new name to one of its weights", tiedKey, alias, e.Aliases[alias])
		}
		if values += len(t.Values); values > maxValues {
			fail("its tied names take it past the limit of %d values", maxValues)
		}
	}
}
