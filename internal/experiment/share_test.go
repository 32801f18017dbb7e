package experiment

import (
	"slices"
	"strings"
	"testing"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/cluster"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/task"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/topology"
)

var shareHomes = []int{0, 1, 0}

// firstShare is host 0's part of a run whose config names only files that do not
// exist. Sample i is the number i, of class i.
func firstShare(t *testing.T) (*Kit, cluster.Share) {
	t.Helper()
	c, err1 := config.Load("", []string{
		"servers=3", "data={name: csv, path: absent.csv}", "model.weights=absent.safetensors",
		"topology={name: file, path: absent.edges}", "partition={name: file, path: absent.json}", "cluster.tls=secret",
	}, nil)
	set, err2 := data.NewTable(data.Shape{Height: 1, Width: 1, Channels: 1}, strings.Split("abcdef", ""), []float32{0, 1, 2, 3, 4, 5}, indices(0, 6))
	graph, err3 := topology.Line(3, 1, nil)
	if err := config.Invalid(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	k := &Kit{Config: c, ShardSizes: []int{2, 2, 1}, Shards: [][]int32{{5, 1}, {0, 4}, {3}}, Train: set, Test: set, Graph: graph}
	share, err := k.shares(shareHomes)
	if err != nil {
		t.Fatal(err)
	}
	return k, share(0)
}

func TestAShareHasOnlyItsServersSamplesAndNeedsNoFile(t *testing.T) {
	_, share := firstShare(t)
	k, err := readShare(NewRegistry(), share, shareHomes, 0)
	if err != nil {
		t.Fatal(err)
	}
	if labels := []int{k.Train.Label(0), k.Train.Label(1), k.Train.Label(2)}; k.Train.Len() != 3 || !slices.Equal(labels, []int{1, 3, 5}) {
		t.Errorf("it has %d samples, beginning with %v", k.Train.Len(), labels)
	}
	if !slices.EqualFunc(k.Shards, [][]int32{{2, 0}, nil, {1}}, slices.Equal) || k.Config.Cluster.TLS != "" {
		t.Errorf("it has shards %v and cluster %v", k.Shards, k.Config.Cluster)
	}
	if _, err := assembleShare(NewRegistry(), share, shareHomes, 0, 1<<30); err != nil {
		t.Error(err)
	}
}

func TestAWorkerRefusesAShareThatDoesNotFit(t *testing.T) {
	for want, spoil := range map[string]func(s *cluster.Share, memory *uint64){
		"of memory and it has 1.0 MB": func(_ *cluster.Share, memory *uint64) { *memory = 1e6 },
		"no test set":                 func(s *cluster.Share, _ *uint64) { s.Sets = nil },
		"the run's config":            func(s *cluster.Share, _ *uint64) { s.Kit = nil },
		"shards do not fit":           func(s *cluster.Share, _ *uint64) { s.Kit.Shards[0] = 3 },
		"do not fit the config":       func(s *cluster.Share, _ *uint64) { s.Kit.ShardSizes[2] = 9 },
		"first weights have 1 values": func(s *cluster.Share, _ *uint64) { s.Kit.Weights = []float32{1} },
	} {
		_, share := firstShare(t)
		memory := uint64(1 << 30)
		spoil(&share, &memory)
		if _, err := assembleShare(NewRegistry(), share, shareHomes, 0, memory); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPredictionsMustFitTheTestSet(t *testing.T) {
	k, _ := firstShare(t)
	for _, predictions := range [][]int32{indices(0, 5), indices(1, 7), indices(-1, 5), make([]int32, 7)} {
		if newDetail(k.Test, 1).take(&wire.Model{Parts: []*wire.Scores{{Predictions: predictions}}}) == nil {
			t.Errorf("%v pass for 6 samples of 6 classes", predictions)
		}
	}
}

// Details that stayed with every model would take memory for servers times sites.
func TestAModelsDetailsAreDroppedOnceSummed(t *testing.T) {
	k, _ := firstShare(t)
	part := &wire.Scores{Predictions: indices(0, 6), Sites: map[int32]*wire.Score{1: {Samples: 6}}}
	d := newDetail(k.Test, 1)
	d.sites = make([]task.Sums, 2)
	if err := d.take(&wire.Model{Parts: []*wire.Scores{part}}); err != nil || d.sites[1].Samples != 6 || part.Predictions != nil || part.Sites != nil {
		t.Errorf("the error is %v, the sums %v, and the model keeps %v", err, d.sites, part)
	}
}

func TestAShareCarriesTheONNXFile(t *testing.T) {
	plan := planOf(t, "../../testdata/oracle/onnx-regression.yaml", "model.frozen=['*.bias']")
	plan.Config.Model.Path = "absent.onnx"
	homes := []int{0, 1, 0, 1}
	share, err := plan.kit().shares(homes)
	if err != nil {
		t.Fatal(err)
	}
	k, err := readShare(NewRegistry(), share(1), homes, 1)
	if err != nil {
		t.Fatal(err)
	}
	model, err := NewRegistry().model(k.Config, k.ONNX, k.Train)
	if err != nil || len(k.ONNX.Fixed()) == 0 || !slices.Equal(model.Init(nil), plan.Model.Init(nil)) {
		t.Errorf("the worker's model differs, with the error %v", err)
	}
}
