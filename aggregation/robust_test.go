package aggregation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// around makes the neighbourhood of server 0 under a rule that is no Scorer.
func around(vectors ...[]float32) Neighborhood {
	var n Neighborhood
	for id, params := range vectors {
		n.Peers = append(n.Peers, Peer{ID: id, Degree: 2, Params: params, Centrality: nan, Loss: nan})
	}
	return n
}

// onALine is around with models of one parameter.
func onALine(values ...float32) Neighborhood {
	return around(slices.Collect(slices.Chunk(values, 1))...)
}

func randomPeers(rng *rand.Rand, peers, size int) Neighborhood {
	values := make([]float32, peers*size)
	for k := range values {
		values[k] = rng.Float32() - 0.5
	}
	return around(slices.Collect(slices.Chunk(values, size))...)
}

func mix(t testing.TB, rule Mixer, n Neighborhood) ([]float32, []Exclusion) {
	t.Helper()
	dst := make([]float32, len(n.Peers[0].Params))
	excluded, err := rule.Mix(dst, n)
	if err != nil {
		t.Fatal(err)
	}
	return dst, excluded
}

func TestRobustRulesByHand(t *testing.T) {
	// The columns sort to 1 2 6 7 100, −50 0 1 5 9 and −3 −2 −1 0 4.
	five := around([]float32{1, 9, -1}, []float32{100, -50, 4}, []float32{6, 0, -2}, []float32{2, 5, 0}, []float32{7, 1, -3})
	for i, c := range []struct {
		rule Mixer
		n    Neighborhood
		want []float32
	}{
		{Median{}, five, []float32{6, 1, -1}},
		{Median{}, onALine(9, 1, 2, 4), []float32{(2 + 4) / 2}},
		{Median{}, onALine(math.MaxFloat32, math.MaxFloat32), []float32{math.MaxFloat32}},
		{TrimmedMean{1}, five, []float32{(2 + 6 + 7) / 3, (0 + 1 + 5) / 3, (-2 - 1 + 0) / 3}},
		{TrimmedMean{0}, onALine(1, 2, 6), []float32{3}},
		{TrimmedMean{2}, onALine(1, 2, 6), []float32{2}},           // too few: the median
		{TrimmedMean{1}, onALine(1, nan32, 2, 6), []float32{3}},    // the one adversary is already out
		{Krum{1}, onALine(0, 1, 3, 4.5, 100), []float32{1}},        // two nearest: 1+9, 1+4, 2.25+4, 2.25+12.25
		{Krum{0}, onALine(0, 1, 3, 4.5, 100), []float32{3}},        // three: 30.25, 17.25, 15.25, 34.75
		{Krum{1}, onALine(50, 3, 2, 1, 0), []float32{2}},           // 2 and 1 both score 1+1: the lower ID
		{Krum{2}, onALine(50, 50, 0, 1, 3), []float32{1}},          // too few: f = 2 would let the twins win
		{Krum{1}, onALine(0, 1, 3, 4.5, 100, inf32), []float32{3}}, // as with f = 0
	} {
		if got, _ := mix(t, c.rule, c.n); !slices.Equal(got, c.want) {
			t.Errorf("case %d, %#v: got %v, want %v", i, c.rule, got, c.want)
		}
	}
}

func TestKrumComparesTrainableParametersAndCopiesAll(t *testing.T) {
	n := around([]float32{0, 0}, []float32{1, 1000}, []float32{2.5, 0}, []float32{9, 0})
	n.Trainable = 1
	got, excluded := mix(t, Krum{}, n)
	wantEqual(t, got, 1, 1000)
	wantEqual(t, excluded, Exclusion{2, reasonNotChosen}, Exclusion{3, reasonNotChosen})
}

func TestKrumKeepsItsOwnModelAgainstOneNeighbour(t *testing.T) {
	n := onALine(5, 7)
	n.Self = 1
	got, _ := mix(t, Krum{1}, n)
	wantEqual(t, got, 7)
}

func TestTrimmedMeanAgainstSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for peers := 1; peers <= 70; peers++ {
		n := randomPeers(rng, peers, 1+rng.IntN(400))
		trim := rng.IntN((peers + 1) / 2)
		got, _ := mix(t, TrimmedMean{trim}, n)
		for k := range got {
			var column []float32
			for _, peer := range n.Peers {
				column = append(column, peer.Params[k])
			}
			slices.Sort(column)
			sum := 0.0
			for _, value := range column[trim : peers-trim] {
				sum += float64(value)
			}
			if want := float32(sum / float64(peers-2*trim)); got[k] != want {
				t.Fatalf("%d peers, trim %d: got %v from %v, want %v", peers, trim, got[k], column, want)
			}
		}
	}
}

var robustRules = []Mixer{Median{}, TrimmedMean{2}, Krum{2}}

func TestTwoAdversariesCannotLeaveTheHonestRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	poisons := []float32{nan32, inf32, -inf32, math.MaxFloat32, -math.MaxFloat32, 1e6}
	for trial := range 300 {
		n := randomPeers(rng, 7, 40)
		for _, j := range rng.Perm(7)[:2] {
			n.Peers[j].Params[rng.IntN(3)] = poisons[rng.IntN(len(poisons))]
		}
		for _, rule := range robustRules {
			if got, _ := mix(t, rule, n); !(slices.Min(got) >= -0.5 && slices.Max(got) <= 0.5) {
				t.Fatalf("trial %d, %#v: got %v", trial, rule, got)
			}
		}
	}
}

func TestNothingFiniteGivesNaN(t *testing.T) {
	for _, rule := range robustRules {
		got, excluded := mix(t, rule, onALine(nan32, inf32))
		wantClose(t, []float64{float64(got[0])}, nan)
		wantEqual(t, excluded, Exclusion{0, reasonNotFinite}, Exclusion{1, reasonNotFinite})
	}
}

func TestRobustRulesRefuseNonsense(t *testing.T) {
	for rule, n := range map[Mixer]Neighborhood{
		Median{}: {}, Krum{}: around([]float32{1, 2}), Krum{-1}: onALine(1), TrimmedMean{-1}: onALine(1),
	} {
		if _, err := rule.Mix(make([]float32, 1), n); err == nil {
			t.Errorf("%#v mixed %v", rule, n)
		}
	}
}

func BenchmarkMixLeNet(b *testing.B) {
	for _, peers := range []int{3, 10, 100} {
		n := randomPeers(rand.New(rand.NewPCG(1, 1)), peers, 225_034)
		for _, rule := range robustRules {
			b.Run(fmt.Sprintf("%T/%d", rule, peers), func(b *testing.B) {
				for b.Loop() {
					mix(b, rule, n)
				}
			})
		}
	}
}
