package config

// Train is the train section.
type Train struct {
	Optimizer        string   `default:"adam" builtin:"adam,adamw,sgd" doc:"The optimizer, with PyTorch's formulas."`
	LearningRate     float64  `default:"0.001" range:"[0,)" doc:"The rate, before the schedule moves it."`
	Momentum         float64  `range:"[0,1)" when:"train.optimizer=sgd" doc:"SGD's momentum."`
	Nesterov         bool     `later:"true" when:"train.optimizer=sgd" doc:"Makes the momentum Nesterov's."`
	WeightDecay      float64  `range:"[0,)" doc:"L2 penalty, added to the gradient; under adamw, decoupled from it."`
	ClipNorm         float64  `later:"true" range:"[0,)" doc:"Scales each batch's gradient down to at most this length; 0 is off."`
	BatchSize        int      `default:"16" range:"[1,1000000]" doc:"Samples in a batch. The last, short batch is kept."`
	LocalEpochs      int      `default:"1" range:"[1,1000000]" when:"epochs" doc:"Passes over the shard in a round."`
	LocalSteps       int      `range:"[1,1000000]" doc:"Batches in a round, in place of local_epochs. Each training goes on where the last one stopped. Default: none."`
	Shuffle          bool     `later:"true" default:"true" doc:"Takes each epoch in a new order."`
	ResetOptimizer   bool     `doc:"Starts the optimizer's state afresh each round."`
	Schedule         Schedule `doc:"How the rate moves by round."`
	Loss             string   `later:"true" default:"cross-entropy" builtin:"cross-entropy" doc:"What training descends. Regression descends the mean squared error in place of the default, and reported losses are always the task's own."`
	OptimizerOptions Options  `when:"train.optimizer=custom" doc:"Settings of your own optimizer."`
	LossOptions      Options  `when:"train.loss=custom" doc:"Settings of your own loss."`
}

// Schedule is the train.schedule section.
type Schedule struct {
	Name   string  `default:"constant" short:"true" oneof:"constant,step,hold-exponential,linear,cosine" doc:"The schedule."`
	Every  int     `default:"20" range:"[1,)" when:"train.schedule.name=step" doc:"Rounds between steps."`
	Hold   int     `range:"[0,)" when:"train.schedule.name=hold-exponential" doc:"Rounds before the rate starts to fall. Default: half of until."`
	Until  int     `range:"[1,)" when:"train.schedule.name=hold-exponential,linear,cosine" doc:"The round at which the rate reaches final; under cosine, the last before it does. Default: rounds."`
	Factor float64 `default:"0.5" range:"(0,)" when:"train.schedule.name=step" doc:"What each step multiplies the rate by."`
	Final  float64 `range:"[0,)" when:"train.schedule.name=hold-exponential,linear,cosine" doc:"The last rate. Default: 0, or 1e-6 for hold-exponential."`
	Warmup int     `later:"true" range:"[0,)" doc:"Round r up to this one has r/warmup of its rate."`
}
