package data_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"testing"

	"github.com/starling-fl/starling/data"
)

var square = data.Shape{Height: 2, Width: 2, Channels: 1}

func TestConstructorsCheckTheirInput(t *testing.T) {
	_, err := data.NewImages(square, []string{"a"}, make([]byte, 5), []int32{0})
	wantError(t, err, "need 4 values, not 5")
	_, err = data.NewImages(square, []string{"a"}, make([]byte, 4), []int32{1})
	wantError(t, err, "sample 0 has label 1")
	_, err = data.NewImages(data.Shape{}, []string{"a"}, nil, nil)
	wantError(t, err, "empty")
	_, err = data.NewTable(square, []string{"a"}, []float32{0, 0, float32(math.Inf(-1)), 0}, []int32{0})
	wantError(t, err, "sample 0 holds -Inf")
}

func TestSubsetAndRelabelLeaveTheSetAlone(t *testing.T) {
	s := must(data.NewImages(square, []string{"a", "b", "c"}, count[byte](0, 12), []int32{0, 1, 2}))
	sub := s.Subset([]int32{2, 0, 1}).Subset([]int32{0, 1}).Relabel(func(_, class int) int { return 2 - class })
	wantEqual(t, pixels(sub), []byte{8, 9, 10, 11, 0, 1, 2, 3})
	wantEqual(t, labels(sub), []int{0, 2})
	wantEqual(t, labels(s), []int{0, 1, 2})
}

// Every view must be one of those that padding, cutting and mirroring give,
// and all of those must occur.
func TestAugmentGivesEveryWindowAndMirror(t *testing.T) {
	const height, width, channels, pad = 3, 4, 2, 2
	image := count[float32](1, 1+height*width*channels)
	var padded [height + 2*pad][width + 2*pad][channels]float32
	for i, v := range image {
		padded[pad+i/(width*channels)][pad+i/channels%width][i%channels] = v
	}
	unseen := map[string]bool{}
	for view := range 2 * 5 * 5 {
		var want []float32
		for y := range height {
			line := slices.Clone(padded[view%5+y][view/5%5:][:width])
			if view >= 25 {
				slices.Reverse(line)
			}
			for _, pixel := range line {
				want = append(want, pixel[:]...)
			}
		}
		unseen[fmt.Sprint(want)] = true
	}
	s := must(data.NewTable(data.Shape{Height: height, Width: width, Channels: channels}, []string{"a"}, image, []int32{0}))
	dst, rng := make([]float32, len(image)), stream(1)
	for range 1000 {
		s.Fill(dst, []int32{0}, data.Augment{Crop: pad, Flip: true}, rng)
		if _, ok := unseen[fmt.Sprint(dst)]; !ok {
			t.Fatalf("%v is no view of the image", dst)
		}
		unseen[fmt.Sprint(dst)] = false
	}
	for view, never := range unseen {
		if never {
			t.Errorf("never drew %s", view)
		}
	}
}

func TestAugmentCheck(t *testing.T) {
	wantError(t, data.Augment{Flip: true}.Check(data.Shape{Height: 1, Width: 1, Channels: 9}), "data.augment", "data.shape")
	wantError(t, data.Augment{Crop: 2}.Check(square), "data.augment.crop", "0 to 1")
	if err := (data.Augment{Crop: 1, Flip: true}).Check(square); err != nil {
		t.Error(err)
	}
}

func TestFillDoesNotAllocate(t *testing.T) {
	s := load(t, data.Source{Name: "npz", Path: "testdata/npz/keras.npz", Normalize: true}).Train
	dst, batch, rng := make([]float32, 2*s.Shape().Size()), []int32{3, 0}, stream(1)
	if n := testing.AllocsPerRun(10, func() { s.Fill(dst, batch, data.Augment{Crop: 1, Flip: true}, rng) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestNormalizeFitsEachChannelOnTrainingImages(t *testing.T) {
	d := load(t, data.Source{Name: "npz", Path: "testdata/npz/keras.npz", Normalize: true})
	// Channel c holds c, c+3, ... c+117: its mean is c+58.5, and its variance 9(40²-1)/12.
	deviation := float32(math.Sqrt(9 * 1599.0 / 12))
	wantClose(t, features(d.Train)[:3], slices.Repeat([]float32{-58.5 / deviation}, 3))
	wantClose(t, features(d.Test)[:3], slices.Repeat([]float32{(120 - 58.5) / deviation}, 3))
}

func encodedSets(t testing.TB) []*data.Set {
	images := load(t, data.Source{Name: "npz", Path: "testdata/npz/keras.npz", Normalize: true})
	table := load(t, clinic(t, clinicText))
	return []*data.Set{images.Train.Subset([]int32{3, 1}), images.Train.Subset(nil), table.Train}
}

func TestEncodingKeepsASet(t *testing.T) {
	for _, s := range encodedSets(t) {
		encoded := must(s.MarshalBinary())
		var back data.Set
		must(0, back.UnmarshalBinary(encoded))
		wantEqual(t, features(&back), features(s))
		wantEqual(t, labels(&back), labels(s))
		wantEqual(t, back.Sites(), s.Sites())
		if back.Digest() != s.Digest() {
			t.Error("the digest changed")
		}
		for i := range encoded {
			encoded[i] ^= 1
			wantError(t, back.UnmarshalBinary(encoded), "damaged")
			encoded[i] ^= 1
			wantError(t, back.UnmarshalBinary(encoded[:i]), "damaged")
		}
	}
}

func TestDigestCoversPixelsLabelsAndShape(t *testing.T) {
	classes := []string{"a", "b"}
	seen := map[string]bool{}
	for i, s := range []*data.Set{
		must(data.NewImages(square, classes, []byte{1, 2, 3, 4}, []int32{0})),
		must(data.NewImages(square, classes, []byte{1, 2, 3, 5}, []int32{0})),
		must(data.NewImages(square, classes, []byte{1, 2, 3, 4}, []int32{1})),
		must(data.NewImages(data.Shape{Height: 1, Width: 4, Channels: 1}, classes, []byte{1, 2, 3, 4}, []int32{0})),
	} {
		if seen[s.Digest()] {
			t.Errorf("set %d repeats a digest", i)
		}
		seen[s.Digest()] = true
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	for _, s := range encodedSets(f) {
		encoded := must(s.MarshalBinary())
		f.Add(encoded[:len(encoded)-crc32.Size])
	}
	f.Fuzz(func(_ *testing.T, body []byte) {
		var s data.Set
		if s.UnmarshalBinary(binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body))) == nil {
			features(&s)
			classCounts(&s)
		}
	})
}

func BenchmarkFill(b *testing.B) {
	s := load(b, data.Source{}).Train
	batch, dst := count[int32](0, 16), make([]float32, 16*784)
	for b.Loop() {
		s.Fill(dst, batch, data.Augment{}, nil)
	}
}
