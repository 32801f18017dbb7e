package models

import (
	"fmt"
	"testing"
)

func TestSchedules(t *testing.T) {
	const base = 0.01
	for _, c := range []struct {
		schedule Schedule
		rates    map[int]float64
	}{
		{Schedule{}, map[int]float64{1: base, 500: base}},
		{Schedule{Name: "constant"}, map[int]float64{1: base, 500: base}},
		{Schedule{Name: "step", Every: 20, Factor: 0.5}, map[int]float64{1: base, 20: base, 21: base / 2, 40: base / 2, 61: base / 8}},
		{Schedule{Name: "hold-exponential", Hold: 100, Until: 104, Final: 1e-6}, map[int]float64{1: base, 100: base, 101: 1e-3, 103: 1e-5, 104: 1e-6, 200: 1e-6}},
		{Schedule{Name: "hold-exponential", Until: 3, Final: 1e-4}, map[int]float64{1: base, 2: 1e-3, 3: 1e-4}},
		{Schedule{Name: "hold-exponential", Hold: 100, Until: 20, Final: 1e-6}, map[int]float64{20: base, 100: base, 101: 1e-6}},
		{Schedule{Name: "linear", Until: 11}, map[int]float64{1: base, 2: 0.009, 10: 0.001, 11: 0, 12: 0}},
		{Schedule{Name: "linear", Until: 3, Final: 0.03}, map[int]float64{2: 0.02, 3: 0.03}},
		{Schedule{Name: "linear", Until: 1}, map[int]float64{1: base}},
		{Schedule{Name: "cosine", Until: 6}, map[int]float64{1: base, 3: 0.0075, 4: 0.005, 5: 0.0025, 6: 0.000669872981077807, 7: 0, 9: 0}},
		{Schedule{Name: "cosine", Until: 2, Final: 0.002}, map[int]float64{1: base, 2: 0.006, 3: 0.002}},
		{Schedule{Warmup: 4}, map[int]float64{1: 0.0025, 3: 0.0075, 4: base, 5: base}},
		{Schedule{Name: "cosine", Until: 6, Warmup: 4}, map[int]float64{1: 0.0025, 3: 0.005625, 5: 0.0025}},
	} {
		for round, want := range c.rates {
			near(t, fmt.Sprintf("round %d of %+v", round, c.schedule), c.schedule.Rate(base, round), want, 1e-12*want)
		}
	}
}
