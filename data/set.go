package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/starling-fl/starling/internal/input"
	"github.com/starling-fl/starling/internal/task"
)

// Shape is the size of one sample. A table row is 1 x 1 x features.
type Shape struct{ Height, Width, Channels int }

// Size is the count of values in a sample.
func (s Shape) Size() int { return s.Height * s.Width * s.Channels }

// String gives the shape as "28x28x1".
func (s Shape) String() string { return fmt.Sprintf("%dx%dx%d", s.Height, s.Width, s.Channels) }

func (s Shape) check() error {
	if min(s.Height, s.Width, s.Channels) < 1 {
		return fmt.Errorf("a sample of %v is empty", s)
	}
	if float64(s.Height)*float64(s.Width)*float64(s.Channels) > input.MaxSampleSize {
		return fmt.Errorf("a sample of %v is over the limit of %d values", s, input.MaxSampleSize)
	}
	return nil
}

func (s Shape) isRow() bool { return s.Height == 1 && s.Width == 1 }

// Set is an immutable list of labelled samples, safe to share.
type Set struct {
	shape     Shape
	classes   []string
	siteNames []string

	// One of pixels and values holds the samples, channels last. Subsets
	// share it, and find sample i at row rows[i].
	pixels []byte
	values []float32
	rows   []int32

	// vocabulary is above 0 if the samples are ids, which are never scaled.
	vocabulary int

	task    task.Task
	targets []float32 // width for each sample, unless the task has classes
	width   int
	labels  []int32 // all 0 unless it has
	sites   []int32 // nil without sites
	scale   scale
}

// NewImages makes a set of byte images, channels last, with one class index
// for each. The set keeps the slices, which must not change afterwards.
func NewImages(shape Shape, classes []string, pixels []byte, labels []int32) (*Set, error) {
	s := &Set{shape: shape, classes: classes, pixels: pixels, labels: labels}
	return s.finish()
}

// NewTable is like [NewImages] for samples of finite numbers, which reach the
// model as they are.
func NewTable(shape Shape, classes []string, values []float32, labels []int32) (*Set, error) {
	s := &Set{shape: shape, classes: classes, values: values, labels: labels}
	return s.finish()
}

// finish checks a set whose samples are stored in order, and numbers its rows.
func (s *Set) finish() (*Set, error) {
	if err := s.shape.check(); err != nil {
		return nil, err
	}
	size := s.shape.Size()
	if stored := len(s.pixels) + len(s.values); stored != len(s.labels)*size {
		return nil, fmt.Errorf("%d samples of %v need %d values, not %d", len(s.labels), s.shape, len(s.labels)*size, stored)
	}
	if err := s.checkTargets(); err != nil {
		return nil, err
	}
	if i := outOfRange(s.sites, len(s.siteNames)); i >= 0 {
		return nil, fmt.Errorf("sample %d has site %d, but there are %d sites", i, s.sites[i], len(s.siteNames))
	}
	if i := slices.IndexFunc(s.values, notFinite); i >= 0 {
		return nil, fmt.Errorf("sample %d holds %v", i/size, s.values[i])
	}
	s.rows = sequence(len(s.labels))
	return s, nil
}

// Len is the count of samples.
func (s *Set) Len() int { return len(s.labels) }

// Shape is the size of each sample.
func (s *Set) Shape() Shape { return s.shape }

// Classes names the classes, by label, or is empty under a task that has none.
// The caller must not change it.
func (s *Set) Classes() []string { return s.classes }

// Label is the class of sample i, as an index into [Set.Classes]. It is 0 without classes.
func (s *Set) Label(i int) int { return int(s.labels[i]) }

// Sites names the owners of the samples, or is nil if the data has none. The
// sets of one [Dataset] share the list, so a site may have no sample in this
// one. The caller must not change it.
func (s *Set) Sites() []string { return s.siteNames }

// Site is the owner of sample i, as an index into [Set.Sites], or -1 without sites.
func (s *Set) Site(i int) int {
	if s.sites == nil {
		return -1
	}
	return int(s.sites[i])
}

// Subset is the set of the given samples, in that order. It shares their storage.
func (s *Set) Subset(indices []int32) *Set {
	sub := *s
	sub.rows, sub.labels = gather(s.rows, indices), gather(s.labels, indices)
	if s.targets != nil {
		sub.targets = make([]float32, 0, len(indices)*s.width)
		for _, i := range indices {
			sub.targets = append(sub.targets, s.Targets(int(i))...)
		}
	}
	if s.sites != nil {
		sub.sites = gather(s.sites, indices)
	}
	return &sub
}

// Relabel is the same samples, sharing their storage, with the classes that
// to returns. It panics if one is out of range.
func (s *Set) Relabel(to func(sample, class int) int) *Set {
	out := *s
	out.labels = make([]int32, s.Len())
	for i, label := range s.labels {
		class := to(i, int(label))
		if class < 0 || class >= len(s.classes) {
			panic(fmt.Sprintf("data: sample %d relabelled as class %d of %d", i, class, len(s.classes)))
		}
		out.labels[i] = int32(class)
	}
	return &out
}

// Bytes is the memory that the set's own samples take.
func (s *Set) Bytes() int64 {
	return int64(s.Len())*int64(s.sampleBytes()) + 4*int64(len(s.rows)+len(s.labels)+len(s.targets)+len(s.sites))
}

func (s *Set) sampleBytes() int {
	if s.values != nil {
		return 4 * s.shape.Size()
	}
	return s.shape.Size()
}

// byClass lists the samples of each class, in order.
func (s *Set) byClass() [][]int32 { return group(s.labels, s.strata()) }

// strata counts the values that a label can have.
func (s *Set) strata() int { return max(len(s.classes), 1) }

// group lists, for each of n keys, the positions that hold it.
func group(keys []int32, n int) [][]int32 {
	groups := make([][]int32, n)
	for i, key := range keys {
		groups[key] = append(groups[key], int32(i))
	}
	return groups
}

func row[T byte | float32](storage []T, at int32, size int) []T {
	return storage[int(at)*size:][:size]
}

func gather(from, indices []int32) []int32 {
	out := make([]int32, len(indices))
	for i, at := range indices {
		out[i] = from[at]
	}
	return out
}

func sequence(n int) []int32 {
	out := make([]int32, n)
	for i := range out {
		out[i] = int32(i)
	}
	return out
}

// outOfRange finds the first index that is not in [0, n), or gives -1.
func outOfRange(indices []int32, n int) int {
	return slices.IndexFunc(indices, func(i int32) bool { return i < 0 || int(i) >= n })
}

func notFinite(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }
