package data

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/starling-fl/starling/data/internal/idx"
	"github.com/starling-fl/starling/internal/input"
)

// readIDXFolder reads the splits that a folder in MNIST's layout has.
func readIDXFolder(ctx context.Context, path string) (*parts, error) {
	dir, err := input.OpenFolder(path, "MNIST", "raw")
	if err != nil {
		return nil, err
	}
	has := func(split string) bool { return dir.Has(split+idxImages) || dir.Has(split+idxLabels) }
	var p parts
	var trainErr, testErr error
	if has("train") || !has("t10k") {
		p.sets[training], trainErr = readIDX(ctx, dir, "train")
	}
	if has("t10k") {
		p.sets[test], testErr = readIDX(ctx, dir, "t10k")
	}
	return &p, errors.Join(trainErr, testErr)
}

const idxImages, idxLabels = "-images-idx3-ubyte", "-labels-idx1-ubyte"

// readIDX reads the images and labels of one split, "train" or "t10k".
func readIDX(ctx context.Context, dir *input.Folder, split string) (*Set, error) {
	images, imagePath, imageErr := readIDXArray(ctx, dir, split+idxImages)
	labels, labelPath, labelErr := readIDXArray(ctx, dir, split+idxLabels)
	if err := errors.Join(imageErr, labelErr); err != nil {
		return nil, err
	}
	if len(labels.Dims) != 1 {
		return nil, fmt.Errorf("%s: labels have one dimension, and this has the size %v", labelPath, labels.Dims)
	}
	if images.Dims[0] != labels.Dims[0] {
		return nil, fmt.Errorf("%s has %d images, but %s has %d labels", imagePath, images.Dims[0], labelPath, labels.Dims[0])
	}
	shape, err := shapeOf(images.Dims)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", imagePath, err)
	}
	classes := make([]int32, len(labels.Values))
	for i, label := range labels.Values {
		classes[i] = int32(label)
	}
	return NewImages(shape, numbered(int(slices.Max(classes))+1), images.Values, classes)
}

func readIDXArray(ctx context.Context, dir *input.Folder, name string) (idx.Array, string, error) {
	file, path, err := dir.Open(ctx, name)
	if err != nil {
		return idx.Array{}, "", err
	}
	defer file.Close()
	array, err := idx.Read(file, file.Most)
	if err != nil {
		return idx.Array{}, "", fmt.Errorf("%s: %w", path, err)
	}
	return array, path, nil
}

// shapeOf gives the shape of the samples in an array, channels last.
func shapeOf(dims []int) (Shape, error) {
	var shape Shape
	switch len(dims) {
	case 2:
		shape = Shape{1, 1, dims[1]}
	case 3:
		shape = Shape{dims[1], dims[2], 1}
	case 4:
		shape = Shape{dims[1], dims[2], dims[3]}
	default:
		return shape, fmt.Errorf("has the size %v; expected N x features, N x height x width, or N x height x width x channels", dims)
	}
	return shape, shape.check()
}

// numbered names n classes after their labels.
func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}
