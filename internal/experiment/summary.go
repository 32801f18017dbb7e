package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/starling-fl/starling/internal/cpu/kernel"
	"github.com/starling-fl/starling/internal/measure"
	"github.com/starling-fl/starling/internal/runfolder"
	"github.com/starling-fl/starling/internal/wire"
	"github.com/starling-fl/starling/models"
)

// sumUp fills in what is known of a run however it ended.
func (r *run) sumUp(ctx context.Context, s *runfolder.Summary, err error) {
	p := &r.progress
	switch {
	case err == nil:
		s.Status = runfolder.StatusDone
	case errors.Is(err, ctx.Err()):
		s.Status = runfolder.StatusInterrupted
	case errors.As(err, &divergence{}):
		s.Status, s.Error = runfolder.StatusDiverged, err.Error()
	default:
		s.Status, s.Error = runfolder.StatusFailed, err.Error()
	}
	s.FormatVersion, s.NumericsVersion, s.Version = runfolder.FormatVersion, kernel.NumericsVersion, Version()
	s.Rounds, s.DataDigest, s.Kernels = p.Round, r.Data.Digest, kernel.Path()
	if r.Config.Device != "cpu" {
		s.Kernels = r.Config.Device
	}
	if s.Status != runfolder.StatusDiverged { // an earlier score would pass for the run's
		s.TestLoss, s.TestAccuracy, s.ValidationAccuracy = p.TestLoss, p.TestAccuracy, p.ValidationAccuracy
		s.Measures = p.Measures
	}
	s.Seconds, s.BuildSeconds, s.VirtualSeconds = figure(p.Seconds), figure(p.BuildSeconds), r.virtual(p.Clock)
	s.ComputeSeconds, s.SamplesTrained, s.MessagesSent, s.BytesSent = p.Compute, p.Samples, p.Messages, p.Bytes
	if s.Target = p.Target; s.Target == nil && r.Config.Eval.Target > 0 {
		none := runfolder.Unmeasured()
		s.Target = &runfolder.Target{Accuracy: r.Config.Eval.Target, Seconds: none, ComputeSeconds: none, VirtualSeconds: none}
	}
}

// conclude saves the final model and measures all that only the last round has.
func (r *run) conclude(ctx context.Context, last *outcome, s *runfolder.Summary) error {
	if err := r.folder.WriteModel(func(w io.Writer) error { return r.Model.Save(w, last.consensus.Mean) }); err != nil {
		return err
	}
	if err := r.folder.WriteInputs(r.Data.Inputs); err != nil {
		return err
	}
	hash := sha256.New()
	for _, model := range last.all {
		if err := errors.Join(ctx.Err(), r.Model.WriteValues(hash, model.GetValues())); err != nil {
			return err
		}
	}
	s.ParamsSHA256 = hex.EncodeToString(hash.Sum(nil))
	r.addClassScores(last, s)
	r.addSiteScores(last, s)
	return r.classify(ctx, last.consensus.Mean, s)
}

// classify times the saved model over the test set, on one core.
func (r *run) classify(ctx context.Context, params []float32, s *runfolder.Summary) error {
	engine, err := models.NewEngine(r.Model, r.Config.Device)
	if err != nil {
		return err
	}
	defer engine.Close()
	test := r.kit.Test
	all := indices(0, test.Len())
	const warmUp = 256 // enough to compile the graph, which is not to be timed
	if _, err := engine.Evaluate(ctx, params, test, all[:min(warmUp, len(all))], nil); err != nil {
		return err
	}
	began := time.Now()
	score, err := engine.Evaluate(ctx, params, test, all, nil)
	if err != nil {
		return err
	}
	s.ClassificationSeconds, s.SavedModelAccuracy = figure(time.Since(began).Seconds()), figure(toWire(score).Accuracy())
	return nil
}

// addClassScores sums the tested models' confusion matrices, and averages their areas under the curves.
func (r *run) addClassScores(last *outcome, s *runfolder.Summary) {
	test := r.kit.Test
	classes := len(test.Classes())
	s.ConfusionMatrix = make([][]int64, classes)
	for class := range s.ConfusionMatrix {
		s.ConfusionMatrix[class] = make([]int64, classes)
	}
	var aurocs, auprcs []float64
	for _, model := range last.counted {
		var margins []float64
		var positive []bool
		sample := 0
		for _, part := range model.GetParts() {
			for i, predicted := range part.GetPredictions() {
				s.ConfusionMatrix[test.Label(sample)][predicted]++
				if classes == 2 {
					margins, positive = append(margins, float64(part.GetMargins()[i])), append(positive, test.Label(sample) == 1)
				}
				sample++
			}
		}
		if margins != nil {
			aurocs, auprcs = append(aurocs, measure.AUROC(margins, positive)), append(auprcs, measure.AUPRC(margins, positive))
		}
	}
	scores := measure.FromConfusion(s.ConfusionMatrix)
	s.Precision, s.Recall, s.F1 = figure(scores.Precision), figure(scores.Recall), figure(scores.F1)
	s.BalancedAccuracy = figure(scores.BalancedAccuracy)
	s.AUROC, s.AUPRC = figure(stat.Mean(aurocs, nil)), figure(stat.Mean(auprcs, nil))
	if classes == 2 {
		s.PositiveClass = test.Classes()[1]
	}
}

func (r *run) addSiteScores(last *outcome, s *runfolder.Summary) {
	test := r.kit.Test
	rows := make([]int, len(test.Sites()))
	for sample := range test.Len() {
		if site := test.Site(sample); site >= 0 {
			rows[site]++
		}
	}
	worst := 2.0
	for site, name := range test.Sites() {
		if rows[site] == 0 {
			continue
		}
		score := &wire.Score{}
		for _, model := range last.counted {
			for _, part := range model.GetParts() {
				if site < len(part.GetSites()) {
					score.Add(part.GetSites()[site])
				}
			}
		}
		s.Sites = append(s.Sites, runfolder.SiteScore{Site: name, Samples: rows[site], Loss: figure(score.Loss()), Accuracy: figure(score.Accuracy())})
		if score.Accuracy() < worst {
			worst, s.WorstSite = score.Accuracy(), name
		}
	}
}
