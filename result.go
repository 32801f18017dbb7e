package starling

import "github.com/starling-fl/starling/internal/runfolder"

// Round is a row of rounds.csv. A figure that the round did not measure is NaN.
type Round struct {
	Round                              int
	TrainLoss, TrainAccuracy           float64
	TestLoss, TestAccuracy             float64
	ValidationLoss, ValidationAccuracy float64
	ConsensusError                     float64

	// These are running totals.
	SamplesTrained, MessagesSent, BytesSent int64
	Seconds, VirtualSeconds                 float64
}

// Result is the headline of summary.json, which is in Dir with all the rest.
type Result struct {
	Dir string
	// Status is "done", "interrupted", "diverged" or "failed".
	Status string
	// Rounds counts those that were finished.
	Rounds                 int
	TestLoss, TestAccuracy float64
	// ParamsSHA256 identifies every bit of the final models.
	ParamsSHA256 string
}

func newResult(dir string, s runfolder.Summary) Result {
	return Result{dir, s.Status, s.Rounds, float64(s.TestLoss), float64(s.TestAccuracy), s.ParamsSHA256}
}

func tell(onRound func(Round)) func(runfolder.Round) {
	if onRound == nil {
		return nil
	}
	return func(r runfolder.Round) {
		onRound(Round{
			Round: r.Round, TrainLoss: float64(r.TrainLoss), TrainAccuracy: float64(r.TrainAccuracy),
			TestLoss: float64(r.TestLoss), TestAccuracy: float64(r.TestAccuracy),
			ValidationLoss: float64(r.ValidationLoss), ValidationAccuracy: float64(r.ValidationAccuracy),
			ConsensusError: float64(r.ConsensusError),
			SamplesTrained: r.SamplesTrained, MessagesSent: r.MessagesSent, BytesSent: r.BytesSent,
			Seconds: float64(r.Seconds), VirtualSeconds: float64(r.VirtualSeconds),
		})
	}
}
