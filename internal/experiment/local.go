package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/seed"
	"github.com/starling-fl/starling/internal/wire"
)

// eval.local holds out a share of every shard, and scores each server's model on its own.

const localLoss = "local_loss"

// holdOut moves the share from Shards to held. A shard keeps at least one sample, and gives one if it has two.
func (p *Plan) holdOut() error {
	share, single := p.Config.Eval.Local, 0
	if share == 0 {
		return nil
	}
	for server, shard := range p.Shards {
		count := min(max(1, int(math.Round(share*float64(len(shard))))), len(shard)-1)
		held := subset(shard, count, seed.Seed(p.Config.Seed).Stream("held out", server))
		p.held = append(p.held, slices.Clone(held))
		p.Shards[server] = slices.DeleteFunc(slices.Clone(shard), func(sample int32) bool {
			_, isHeld := slices.BinarySearch(held, sample)
			return isHeld
		})
		if count == 0 {
			single++
		}
	}
	if single == len(p.Shards) {
		return errors.New("eval.local: no server has two samples, one to train on and one to hold out")
	}
	if single > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("eval.local leaves out %d of the %d servers, which have a single sample", single, len(p.Shards)))
	}
	return nil
}

// HeldOut counts the training samples that eval.local keeps from training.
func (p *Plan) HeldOut() (samples int) {
	for _, held := range p.held {
		samples += len(held)
	}
	return samples
}

// localMeasures names the columns: the first two are by server as well.
func (p *Plan) localMeasures() []string {
	if p.Config.Eval.Local == 0 {
		return nil
	}
	score := "local_" + p.Config.Task().Headline().Key
	return []string{score, localLoss, score + "_std", score + "_worst_tenth"}
}

func (w worker) TestLocally(ctx context.Context, server int, params []float32) ([]*wire.Score, error) {
	parts := w.Held
	if !w.Config.Algorithm.Shape().Pooled {
		parts = parts[server : server+1]
	}
	scores := make([]*wire.Score, len(parts))
	for i, held := range parts {
		if scores[i] = (&wire.Score{}); len(held) == 0 {
			continue
		}
		score, err := w.engine.Evaluate(ctx, params, w.Kit.Train, held, nil)
		if err != nil {
			return nil, err
		}
		scores[i] = toWire(score)
	}
	return scores, nil
}

// addLocal gives each server's scores, and sums up those of the honest ones, each counting once.
func (r *run) addLocal(row *runfolder.Round, answers []*wire.Model) {
	names, headline := r.localMeasures(), r.Config.Task().Headline()
	var scores, losses []float64
	for _, answer := range answers {
		id, whole := int(answer.GetActor()), &wire.Score{}
		r.progress.Compute["test"] += answer.GetSeconds()
		for _, s := range answer.GetLocal() {
			if whole.Add(s); s.GetSamples() > 0 && r.isHonest(id) {
				scores, losses = append(scores, headline.Of(s.Sums())), append(losses, s.Loss())
			}
		}
		if id < len(row.Servers) && whole.GetSamples() > 0 && r.isHonest(id) {
			setMeasure(&row.Servers[id].Measures, names[0], headline.Of(whole.Sums()))
			setMeasure(&row.Servers[id].Measures, localLoss, whole.Loss())
		}
	}
	if scores == nil {
		return
	}
	if slices.Sort(scores); headline.LowerIsBetter {
		slices.Reverse(scores)
	}
	mean, deviation := stat.PopMeanStdDev(scores, nil)
	if len(scores) == 1 {
		deviation = 0
	}
	for i, value := range []float64{mean, stat.Mean(losses, nil), deviation, stat.Mean(scores[:(len(scores)+9)/10], nil)} {
		setMeasure(&row.Measures, names[i], value)
	}
}
