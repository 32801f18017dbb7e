// Cutmini cuts mnist-mini from the full MNIST: the first 1,200 training images
// of each class and the first 2,000 test images, in their original order.
//
//	go run ./data/internal/cutmini MNIST_FOLDER data/mnist-mini
//
// MNIST_FOLDER holds the four .gz files under their published names.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/starling-fl/starling/data/internal/idx"
	"github.com/starling-fl/starling/internal/input"
)

const (
	trainPerClass = 1200
	testImages    = 2000
	side          = 28
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: cutmini MNIST_FOLDER OUTPUT_FOLDER")
	}
	var seen [256]int
	err := errors.Join(
		cut(os.Args[1], os.Args[2], "train", func(_ int, label byte) bool {
			seen[label]++
			return seen[label] <= trainPerClass
		}),
		cut(os.Args[1], os.Args[2], "t10k", func(i int, _ byte) bool { return i < testImages }),
	)
	if err != nil {
		log.Fatal(err)
	}
}

func cut(from, to, split string, keep func(i int, label byte) bool) error {
	imageFile, labelFile := split+"-images-idx3-ubyte.gz", split+"-labels-idx1-ubyte.gz"
	images, err := read(from, imageFile)
	if err != nil {
		return err
	}
	labels, err := read(from, labelFile)
	if err != nil {
		return err
	}
	var keptImages, keptLabels []byte
	for i, label := range labels {
		if keep(i, label) {
			keptImages = append(keptImages, images[i*side*side:][:side*side]...)
			keptLabels = append(keptLabels, label)
		}
	}
	return errors.Join(
		write(filepath.Join(to, imageFile), idx.Array{Dims: []int{len(keptLabels), side, side}, Values: keptImages}),
		write(filepath.Join(to, labelFile), idx.Array{Dims: []int{len(keptLabels)}, Values: keptLabels}),
	)
}

func read(dir, name string) ([]byte, error) {
	file, err := input.Open(context.Background(), os.DirFS(dir), name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	array, err := idx.Read(file, file.Most)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return array.Values, nil
}

func write(path string, array idx.Array) error {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	if _, err := w.Write(array.Encode()); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}
