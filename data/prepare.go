package data

import (
	"fmt"
	"math"
	"slices"
)

// prepare makes the split samples what the model will see. All that it fits,
// it fits on the training samples.
func (p *parts) prepare(src Source) error {
	if err := p.takeIDs(src); err != nil || p.sets[training].vocabulary > 0 {
		return err
	}
	if p.encode != nil {
		if err := p.encode(); err != nil {
			return err
		}
	}
	if src.Shape != (Shape{}) {
		if err := p.reshape(src.imageShape()); err != nil {
			return err
		}
	}
	train := p.sets[training]
	switch {
	case train.scale.mean != nil: // a table, scaled as it was encoded
	case src.Normalize:
		p.setScale(fitScale(train))
	case train.values != nil && slices.ContainsFunc(train.values, func(v float32) bool { return v > 50 || v < -50 }):
		p.note("some values are far from 0, which makes training unstable; data.normalize: true would scale them")
	case train.pixels != nil && !slices.ContainsFunc(train.pixels, func(pixel byte) bool { return pixel > 16 }):
		p.note("no pixel is above 16 of 255, which makes training slow; data.normalize: true would scale them")
	case train.pixels != nil && train.shape.isRow() && src.Name == "npz" && !slices.Contains(train.pixels, math.MaxUint8):
		p.note("rows of uint8 are read as pixels, and divided by 255; if they are ids, set data.task: next-token, or choose a model that takes ids, such as lstm")
	}
	return nil
}

func (p *parts) setScale(fitted scale) {
	for _, s := range p.each {
		s.scale = fitted
	}
}

func (p *parts) inputs() (inputs []Input) {
	fitted := p.sets[training].scale
	for i, mean := range fitted.mean {
		var in Input
		if p.features != nil {
			in = p.features[i]
		}
		in.Mean, in.Factor = mean, fitted.factor[i]
		inputs = append(inputs, in)
	}
	return inputs
}

// reshape reads flat rows as images.
func (p *parts) reshape(shape Shape) error {
	train := p.sets[training]
	if train.shape != shape && (!train.shape.isRow() || train.shape.Size() != shape.Size()) {
		return fmt.Errorf("data.shape: %v takes rows of %d values, but the samples are %v", shape, shape.Size(), train.shape)
	}
	pixels := true
	for role, s := range p.each {
		s.shape = shape
		// Training decides, so that a stray test value cannot change the scale.
		if role == training {
			pixels = s.holdsPixels()
		} else if pixels && !s.fitsBytes() {
			return fmt.Errorf("data.shape: the training values are pixels, whole numbers from 0 to 255, but some %s values are not", roleNames[role])
		}
	}
	if pixels {
		for _, s := range p.each {
			s.storeAsBytes()
		}
	}
	return nil
}

// anyValue reports whether one of the set's own floats passes the test.
func (s *Set) anyValue(test func(float32) bool) bool {
	return s.values != nil && slices.ContainsFunc(s.rows, func(at int32) bool {
		return slices.ContainsFunc(row(s.values, at, s.shape.Size()), test)
	})
}

func (s *Set) fitsBytes() bool {
	return !s.anyValue(func(v float32) bool { return v < 0 || v > 255 || float64(v) != math.Trunc(float64(v)) })
}

// holdsPixels reports whether the set's floats are really pixels from 0 to
// 255. Those that are all 0 or 1 are at the right scale already.
func (s *Set) holdsPixels() bool {
	return s.anyValue(func(v float32) bool { return v > 1 }) && s.fitsBytes()
}

func (s *Set) storeAsBytes() {
	size := s.shape.Size()
	s.pixels = make([]byte, 0, s.Len()*size)
	for _, at := range s.rows {
		for _, v := range row(s.values, at, size) {
			s.pixels = append(s.pixels, byte(v))
		}
	}
	s.values, s.rows = nil, sequence(s.Len())
}

func (s *Set) storeAsFloats() {
	s.values = make([]float32, len(s.pixels))
	for i, value := range s.pixels {
		s.values[i] = float32(value)
	}
	s.pixels = nil
}
