package runner_test

import (
	"context"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"go.uber.org/goleak"

	"github.com/starling-fl/starling/internal/check"
	"github.com/starling-fl/starling/internal/config"
	"github.com/starling-fl/starling/internal/plan"
	"github.com/starling-fl/starling/internal/record"
	"github.com/starling-fl/starling/internal/registry"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/runner"
	"github.com/starling-fl/starling/models"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // so small a heap would be collected many times in each run
	goleak.VerifyTestMain(m)
}

const oracleDir = "../../testdata/oracle"

// small is a quick experiment on the oracle's 200 training images.
var small = []string{
	"data={name: idx, path: " + oracleDir + "/data}", "servers=5", "rounds=3", "model={name: mlp, hidden: [12]}", "train.batch_size=16",
}

// usual has all that is built in, and a small model with a batch norm.
var usual = func() *registry.Registry {
	r := registry.New()
	r.Networks.Add("normed", func(registry.Settings) (models.Network, error) {
		return func(b *models.Builder, x *graph.Node) *graph.Node {
			x = b.BatchNorm("norm", b.Conv("conv", b.MeanPool(x, 4), models.ConvOptions{Channels: 2, Kernel: 3}))
			return b.Dense("fc", b.Flatten(b.ReLU(x)), b.Classes())
		}, nil
	})
	return r
}()

func prepare(file string, parts *registry.Registry, sets ...string) (*plan.Plan, error) {
	if file == "" {
		sets = append(append([]string{}, small...), sets...)
	}
	if parts == nil {
		parts = usual
	}
	c, err := config.Load(file, sets, parts.Methods)
	if err != nil {
		return nil, err
	}
	return check.Prepare(context.Background(), c, check.Env{Registry: parts})
}

func mustPrepare(t *testing.T, file string, sets ...string) *plan.Plan {
	t.Helper()
	plan, err := prepare(file, nil, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// start runs a plan in a new folder, and reads back what it wrote.
func start(ctx context.Context, t *testing.T, plan *plan.Plan, options runner.Options) (*runfolder.Run, error) {
	t.Helper()
	folder, err := record.Create(plan, filepath.Join(t.TempDir(), "run"), "")
	if err != nil {
		t.Fatal(err)
	}
	return finish(ctx, t, plan, folder, options)
}

func finish(ctx context.Context, t *testing.T, plan *plan.Plan, folder *runfolder.Folder, options runner.Options) (*runfolder.Run, error) {
	t.Helper()
	_, runErr := runner.Run(ctx, plan, folder, options)
	if err := folder.Close(); err != nil {
		t.Fatal(err)
	}
	run, err := runfolder.Read(folder.Dir())
	if err != nil {
		t.Fatal(err)
	}
	return run, runErr
}

func mustRun(t *testing.T, plan *plan.Plan, options runner.Options) *runfolder.Run {
	t.Helper()
	run, err := start(t.Context(), t, plan, options)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func runSmall(t *testing.T, sets ...string) *runfolder.Run {
	t.Helper()
	return mustRun(t, mustPrepare(t, "", sets...), runner.Options{})
}
