package vec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/starling-fl/starling/vec"
)

func Example() {
	var momentum []float32 // nil is zero
	for range 2 {
		momentum = vec.Add([]float32{1, -2}, 0.5, momentum)
	}
	fmt.Println(momentum, vec.Dot(momentum, momentum), vec.Sub(nil, momentum), vec.Scale(2, nil) == nil)
	// Output: [1.5 -3] 11.25 [-1.5 3] true
}

func TestAgainstFloat64(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, length := range []int{0, 1, 15, 16, 17, 5000} {
		a, b := make([]float32, length), make([]float32, length)
		for i := range a {
			a[i], b[i] = float32(rng.NormFloat64()), 0.5+rng.Float32()
		}
		for name, c := range map[string]struct {
			got  []float32
			want func(a, b float64) float64
		}{
			"Add":   {vec.Add(a, -0.3, b), func(a, b float64) float64 { return a - 0.3*b }},
			"Sub":   {vec.Sub(a, b), func(a, b float64) float64 { return a - b }},
			"Scale": {vec.Scale(3, a), func(a, _ float64) float64 { return 3 * a }},
			"Mul":   {vec.Mul(a, b), func(a, b float64) float64 { return a * b }},
			"Div":   {vec.Div(a, b), func(a, b float64) float64 { return a / b }},
			"Sqrt":  {vec.Sqrt(b), func(_, b float64) float64 { return math.Sqrt(b) }},
			"Sign":  {vec.Sign(a), func(a, _ float64) float64 { return math.Copysign(1, a) }},
			"Full":  {vec.Full(length, 7), func(_, _ float64) float64 { return 7 }},
		} {
			for i := range a {
				if want := c.want(float64(a[i]), float64(b[i])); !(math.Abs(float64(c.got[i])-want) < 1e-6) {
					t.Fatalf("%s of %v and %v is %v, want %v", name, a[i], b[i], c.got[i], want)
				}
			}
		}
	}
	if got := vec.Norm([]float32{3, -4}); got != 5 {
		t.Errorf("the norm is %v, want 5", got)
	}
}

func TestUnlikeLengthsPanic(t *testing.T) {
	short, long := make([]float32, 2), make([]float32, 4)
	for name, call := range map[string]func(){
		"Add": func() { vec.Add(long, 1, short) }, "Mul": func() { vec.Mul(long, short) }, "Dot": func() { vec.Dot(short, long) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if cause := fmt.Sprint(recover()); !strings.Contains(cause, "values and the other") {
					t.Errorf("got %s", cause)
				}
			}()
			call()
		})
	}
}
