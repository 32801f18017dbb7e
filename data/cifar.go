package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/starling-fl/starling/internal/input"
)

var cifarShape = Shape{32, 32, 3}

// cifar is the binary layout of CIFAR-10 and CIFAR-100. A record is its label
// bytes, the finest last, then the red, green and blue planes.
type cifar struct {
	labelBytes int
	train      []string
	test       string
}

func (c cifar) read(ctx context.Context, dir *input.Folder, classes []string) (train, test *Set, err error) {
	if !dir.Has(c.test) && slices.ContainsFunc([]string{"test_batch", "test"}, dir.Has) {
		return nil, nil, fmt.Errorf("%s: holds CIFAR's Python version, whose pickles are never loaded; use the binary version, or leave data.path out to fetch it", dir.Path())
	}
	if train, err = c.readFiles(ctx, dir, c.train, classes); err != nil {
		return nil, nil, err
	}
	test, err = c.readFiles(ctx, dir, []string{c.test}, classes)
	return train, test, err
}

func (c cifar) readFiles(ctx context.Context, dir *input.Folder, names, classes []string) (*Set, error) {
	s := &Set{shape: cifarShape, classes: classes}
	for i, name := range names {
		file, path, err := dir.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		if i == 0 && !file.Gzipped { // the files are usually of one size
			s.pixels = make([]byte, 0, min(file.Most*int64(len(names)), 1<<30))
		}
		if err := errors.Join(c.readRecords(file, s), file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return s.finish()
}

func (c cifar) readRecords(r io.Reader, s *Set) error {
	plane := cifarShape.Height * cifarShape.Width
	record := make([]byte, c.labelBytes+cifarShape.Size())
	for n := 1; ; n++ {
		switch _, err := io.ReadFull(r, record); {
		case errors.Is(err, io.EOF) && n > 1:
			return nil
		case err != nil:
			return fmt.Errorf("record %d, of %d bytes: %w", n, len(record), input.Cause(err))
		}
		label, planes := record[c.labelBytes-1], record[c.labelBytes:]
		if int(label) >= len(s.classes) {
			return fmt.Errorf("record %d has label %d, but there are %d classes; is it this set's binary version?", n, label, len(s.classes))
		}
		if err := input.CheckSize(float64(s.Len()), float64(len(s.pixels))); err != nil {
			return err
		}
		s.labels = append(s.labels, int32(label))
		for i := range plane {
			s.pixels = append(s.pixels, planes[i], planes[plane+i], planes[2*plane+i])
		}
	}
}
