package actors

import (
	"context"
	"slices"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// A Server holds a shard of the data and trains on it. Every algorithm uses
// this one actor.
type Server struct{ *node }

// train runs local training, and reports whether the model changed. Training
// that would outlast the deadline is given up when the deadline comes.
func (s Server) train(step int) bool {
	done := s.clock + s.exp.Network.TrainTime(s.id, s.exp.Shards[s.id]*s.exp.Epochs)
	if s.due > 0 && done > s.due {
		s.clock = max(s.clock, s.due)
		return false
	}
	s.clock = done
	if s.optimizer == nil {
		s.optimizer = &wire.Optimizer{}
	}
	if s.interceptor != nil {
		s.interceptor.Trains(s.round, s.params)
	}
	trained := false
	s.compute("train", func(ctx context.Context, w stage.Worker) error {
		params := slices.Clone(s.params) // others may still be reading the old vector
		score, err := w.Train(ctx, s.id, s.round, step, params, s.optimizer)
		if err != nil {
			return err
		}
		s.report.Trained.Add(score)
		if notFinite(score.Loss()) || !kernel.AllFinite(params) {
			if !kernel.AllFinite(s.params) {
				s.diverge("it was sent a model to train that is not finite")
			}
			s.diverge("training gave a loss or parameters that are not finite; try a lower train.learning_rate")
			s.optimizer = nil
			return nil
		}
		s.params, trained = params, true
		return nil
	})
	return trained
}

// serve is a server's part in one federated average: it trains the model that
// it is sent, returns it, and keeps no vector.
func (s Server) serve(step, source, collector int) {
	s.reply(step, collector, s.receiveModel(step, source) && s.train(step))
}

// reply sends the trained model to be averaged, or marks the server absent.
func (s Server) reply(step, collector int, trained bool) {
	var update *wire.Body
	if trained {
		update = wire.Params(s.params, 0, s.weight())
	}
	s.send(s.slot(step, wire.Phase_UPDATE), update, collector)
	s.params = nil
}

// weight is what the server counts for in a federated average.
func (s Server) weight() int {
	if s.exp.Uniform {
		return 1
	}
	return s.exp.Shards[s.id]
}
