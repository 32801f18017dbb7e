package cli

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/nlpodyssey/safetensors"
	"github.com/spf13/cobra"

	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/onnx"
)

func (a *app) predictCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "predict MODEL.onnx SAMPLES.safetensors OUTPUTS.safetensors",
		Short: "Evaluate an ONNX file on some samples, to compare with PyTorch",
		Long: `Checks an ONNX file as a run would, and evaluates it with its own weights. SAMPLES has
a tensor "x", of float32 or int64, in the model's own layout with the batch first.
OUTPUTS is written with a float32 tensor "y". Notes on the file go to standard error.`,
		Args: cobra.ExactArgs(3),
		RunE: func(_ *cobra.Command, paths []string) error {
			y, err := a.predict(paths[0], paths[1])
			if err != nil {
				return config.Invalid(err)
			}
			return os.WriteFile(paths[2], y, 0o666) //nolint:gosec // the umask decides, as for a run's files
		},
	}
}

func (a *app) predict(modelPath, samplesPath string) ([]byte, error) {
	content, err := onnx.Read(modelPath)
	var model *onnx.Model
	if err == nil {
		model, err = onnx.Parse(content, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", modelPath, err)
	}
	for _, note := range model.Notes {
		a.logf("note: %s: %s", modelPath, note)
	}
	x, dims, err := readSamples(samplesPath)
	if err != nil {
		return nil, err
	}
	y, outputDims, err := model.Predict(x, dims)
	if err == nil {
		err = model.CheckSamplesApart(dims[1:])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", modelPath, err)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, y) // floats always encode
	view, err := safetensors.NewTensorView(safetensors.F32, converted[uint64](outputDims), raw)
	if err != nil {
		return nil, err
	}
	return safetensors.Serialize(map[string]safetensors.TensorView{"y": view}, nil)
}

func readSamples(path string) (x []float32, dims []int, err error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<30) {
		return nil, nil, fmt.Errorf("%s: must be a plain file of at most 1 GiB", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	file, err := safetensors.Deserialize(content)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: cut short, damaged or not safetensors (%w); write it with safetensors.torch.save_file", path, err)
	}
	switch view, found := file.Tensor("x"); {
	case found && view.DType() == safetensors.F32:
		return decoded[float32](view), converted[int](view.Shape()), nil
	case found && view.DType() == safetensors.I64:
		return decoded[int64](view), converted[int](view.Shape()), nil
	}
	return nil, nil, fmt.Errorf(`%s: needs a tensor "x" of float32 or int64`, path)
}

func decoded[T float32 | int64](view safetensors.TensorView) []float32 {
	values := make([]T, len(view.Data())/int(view.DType().Size()))
	_, _ = binary.Decode(view.Data(), binary.LittleEndian, values) // the length fits
	return converted[float32](values)
}

func converted[To, From float32 | int | int64 | uint64](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}
