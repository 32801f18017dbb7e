package actors

import (
	"runtime"
	"testing"
	"time"
)

func TestADistanceIsWorkedOutOnceAndForgottenWithItsVectors(t *testing.T) {
	known := newDistances()
	view := func(vectors ...[]float32) (k sharedKrum) {
		for _, v := range vectors {
			k.vectors, k.rows = append(k.vectors, v), append(k.rows, known.row(v))
		}
		return k
	}
	a, b, c := make([]float32, 64), make([]float32, 64), make([]float32, 64)
	a[0], b[1], c[2] = 3, 4, 12
	if got := view(a, b).between(0, 1); got != 25 {
		t.Fatalf("got %v, want 25", got)
	}
	a[0] = 5 // which no actor would do, so that a second calculation shows
	if other := view(c, b, a); other.between(2, 1) != 25 || other.between(0, 2) != 169 {
		t.Errorf("got %v and %v, want 25 and 169", other.between(2, 1), other.between(0, 2))
	}
	remembered := func() int {
		known.mu.Lock()
		defer known.mu.Unlock()
		return len(known.rows)
	}
	for began := time.Now(); remembered() > 0; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Since(began) > time.Minute {
			t.Fatalf("%d vectors are still remembered", remembered())
		}
	}
}
