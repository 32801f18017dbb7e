// Package config reads an experiment's YAML file into a Config, strictly.
//
// A file is parsed into a tree that remembers its lines, overridden by --set,
// and checked against the types in this file. Viper then lays what passed over
// the defaults and fills the Config. Every problem is reported, each with its
// file, line and key.
//
// A key is a field, named in snake case, and its tags are all that is known of it:
//
//	doc      one sentence, for the reference and the JSON Schema
//	default  its value when left out, as YAML
//	range    an interval such as "(0,1]" or "[1,)"; of a list, for each item
//	oneof    the only names allowed
//	builtin  the names that we ship; a registry may add others, and checks them
//	path     "file": made absolute, from the folder of the file that set it
//	short    "true": a section given as one word sets this key
//	later    "true": newer than the first release, and so written only when it is not the
//	         default. Runs stored before and since then have the same config, and compare
//	when     "key=a,b": the run has a use for it only while key is a or b.
//	         "custom" stands for any name not built in. Or one of the traits in keys.go
//
// A key that the run has no use for keeps its default, whatever the file says,
// so configs that describe the same experiment resolve to the same YAML.
package config

import (
	"github.com/starling-fl/starling/actors"
	"github.com/starling-fl/starling/internal/stage"
)

// Config describes one run, or a sweep of them.
type Config struct {
	Seed       uint64     `default:"1" range:"[0,)" doc:"Decides every random choice: splits, shards, graph, first weights, batches and faults."`
	Servers    int        `range:"[1,10000000]" doc:"How many servers there are. Default 8, or as many as the graph file, partition file or sites give."`
	Rounds     int        `default:"20" range:"[1,10000000]" doc:"How many rounds to run."`
	Device     string     `default:"cpu" oneof:"cpu,cuda" doc:"Where to compute. cuda needs a build with -tags xla."`
	Algorithm  Algorithm  `doc:"Who sends models to whom, and how they are mixed."`
	Topology   Topology   `when:"graph" doc:"The graph over which servers gossip."`
	Data       Data       `doc:"The samples to train and test on."`
	Partition  Partition  `doc:"How the training samples are dealt to the servers."`
	Model      Model      `doc:"The neural network."`
	Train      Train      `doc:"What each server does with its shard in a round."`
	Eval       Eval       `doc:"When and on what the models are tested."`
	Network    Network    `doc:"Simulated links, compute speeds and faults, in virtual time. Off unless set."`
	Adversary  Adversary  `doc:"Servers that misbehave."`
	Output     Output     `doc:"What the run folder holds."`
	Checkpoint Checkpoint `doc:"Saved states, for sim resume."`
	Metrics    Metrics    `doc:"Live figures for Prometheus."`
	Cluster    Cluster    `doc:"Other hosts to run on."`
	Sweep      Sweep      `doc:"Lists of values by key, named cases, and a baseline. Every combination is run."`

	given   *node // what the user wrote, less the sweep; never changed
	unused  []string
	methods Methods
}

// Algorithm is the algorithm section. Its method adds keys of its own; see method.go.
type Algorithm struct {
	Name           string  `default:"dynaweight" short:"true" builtin:"methods" doc:"The algorithm."`
	Defense        string  `default:"none" builtin:"none,guard,median,trimmed-mean,krum" when:"mixes" doc:"The defence against adversaries."`
	Tolerate       int     `default:"1" range:"[0,)" when:"algorithm.defense=trimmed-mean,krum" doc:"How many adversaries the defence allows for."`
	Tolerance      float64 `default:"3" range:"[1,)" when:"algorithm.defense=guard" doc:"The factor past which guard distrusts a neighbour."`
	Credit         float64 `default:"1.5" range:"(0,)" when:"algorithm.defense=guard" doc:"The most centrality that guard believes, as a multiple of 1 over the loss that it measured."`
	Options        Options `when:"rule" doc:"Settings of your own rule."`
	DefenseOptions Options `when:"algorithm.defense=custom" doc:"Settings of your own defence."`

	method actors.Method // never changed
	shape  stage.Shape
}

// Topology is the topology section.
type Topology struct {
	Name        string  `default:"ring" short:"true" builtin:"ring,line,chordal,exponential,complete,star,grid,torus,random-regular,erdos-renyi,small-world,one-peer-exponential,file" doc:"The graph."`
	Path        string  `path:"file" when:"topology.name=file" doc:"An edge list."`
	Degree      int     `default:"4" range:"[1,)" when:"topology.name=random-regular,small-world" doc:"Neighbours of each server."`
	Rows        int     `range:"[0,)" when:"topology.name=grid,torus" doc:"Rows of the grid; 0 is the squarest."`
	Probability float64 `range:"[0,1]" when:"topology.name=erdos-renyi" doc:"Chance of each edge; 0 is 2 ln N / N."`
	Rewire      float64 `default:"0.1" range:"[0,1]" when:"topology.name=small-world" doc:"Chance that an edge is moved."`
	Redraw      bool    `when:"topology.name=random-regular,erdos-renyi,small-world,custom" doc:"Draws a fresh graph each round."`
	Options     Options `when:"topology.name=custom" doc:"Settings of your own graph."`
}

// Data is the data section.
type Data struct {
	Name        string   `default:"mnist-mini" short:"true" builtin:"mnist-mini,mnist,fashion-mnist,cifar10,cifar100,idx,csv,npz,images" doc:"A named data set, or the format of your own."`
	Path        string   `path:"file" when:"data.name=mnist,fashion-mnist,cifar10,cifar100,idx,csv,npz,images,custom" doc:"The file or folder. Without it, a named set comes from the user's cache."`
	Label       string   `when:"data.name=csv" doc:"The column that holds the class."`
	Site        string   `when:"data.name=csv" doc:"The column that names each row's owner."`
	Impute      string   `oneof:"median" when:"data.name=csv" doc:"Fills gaps, which are otherwise an error."`
	Mirror      string   `when:"data.name=mnist,fashion-mnist,cifar10,cifar100" doc:"An address to fetch the files from, in place of their makers'."`
	Drop        []string `when:"data.name=csv" doc:"Columns to leave out."`
	Categorical []string `when:"data.name=csv" doc:"Columns to read as categories, even if they hold numbers."`
	Shape       []int    `range:"[1,65536]" when:"data.name=csv,npz" doc:"Reads flat rows as images of [height, width] or [height, width, channels]."`
	TestSites   []string `doc:"Sites held out whole as the test set."`
	Test        Split    `doc:"A file, or a share of the training data. Default: the set's own test split, else 0.2."`
	Validation  Split    `doc:"A file, or a share of the training data. Default: none."`
	Normalize   bool     `doc:"Scales each channel to mean 0 and variance 1 on the training set."`
	Augment     Augment  `doc:"Seeded changes to training images."`
	Options     Options  `when:"data.name=custom" doc:"Settings of your own format."`
}

// Split is a file or a share of the training data. The zero value is the default.
type Split struct {
	Path  string
	Share float64
}

// Augment is the data.augment section.
type Augment struct {
	Crop int  `range:"[0,1024]" doc:"Pads by this many pixels, then crops at random."`
	Flip bool `doc:"Mirrors half of the images from left to right."`
}

// Partition is the partition section.
type Partition struct {
	Name                    string  `default:"iid" short:"true" builtin:"iid,class-skew,dirichlet,shards,site,file" doc:"The partition."`
	Path                    string  `path:"file" when:"partition.name=file" doc:"A JSON list of training-sample indices for each server."`
	Classes                 Range   `default:"3" range:"[1,)" when:"partition.name=class-skew" doc:"Classes that a server holds: a count, or a range such as [10, 15]."`
	SamplesPerClass         int     `range:"[0,)" when:"partition.name=class-skew" doc:"Samples of each class that a server holds; 0 splits each class among its holders."`
	BalancedEvery           int     `range:"[0,)" when:"partition.name=class-skew" doc:"Every server at a multiple of this, counting from 1, holds all classes; 0 is none."`
	BalancedSamplesPerClass int     `range:"[0,)" when:"partition.name=class-skew" doc:"Samples of each class that a balanced server holds."`
	CoverClasses            bool    `when:"partition.name=class-skew" doc:"Redraws until every class has a holder."`
	ShuffleServers          bool    `doc:"Deals the shards to the servers in a seeded order."`
	Alpha                   float64 `default:"0.5" range:"(0,)" when:"partition.name=dirichlet" doc:"Concentration; smaller is more skewed."`
	ShardsPerServer         int     `default:"2" range:"[1,)" when:"partition.name=shards" doc:"Slices of the class-sorted data that each server gets."`
	Options                 Options `when:"partition.name=custom" doc:"Settings of your own partition."`
}

// Range is a span of whole numbers, both ends included.
type Range struct{ Min, Max int }

// Model is the model section.
type Model struct {
	Name    string  `default:"lenet" short:"true" builtin:"lenet,cnn,resnet20,resnet56,mlp" doc:"The network. For csv data the default is mlp."`
	Init    string  `default:"shared" oneof:"shared,independent" when:"apart" doc:"Whether all servers start from the same weights."`
	Weights string  `path:"file" doc:"First weights, from a safetensors file."`
	Hidden  []int   `default:"[128]" range:"[1,1000000]" when:"model.name=mlp" doc:"Widths of the hidden layers."`
	Options Options `when:"model.name=custom" doc:"Settings of your own model."`
}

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
	Loss             string   `later:"true" default:"cross-entropy" builtin:"cross-entropy" doc:"What training descends. Reported losses are always cross-entropy."`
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

// Eval is the eval section.
type Eval struct {
	Every   int     `default:"1" range:"[1,)" doc:"Rounds between tests. The last round is always tested."`
	Samples int     `range:"[0,)" doc:"Test samples to use; 0 is all."`
	Servers int     `range:"[0,)" when:"apart" doc:"Tests a seeded sample of the servers; 0 is all."`
	Target  float64 `range:"[0,1]" doc:"The accuracy for rounds, bytes and time to target; 0 is none."`
}

// Adversary is the adversary section. Servers is empty unless there is an attack.
type Adversary struct {
	Servers  []int   `range:"[0,)" doc:"The servers that attack, counting from 0."`
	Attack   string  `builtin:"none,sign-flip,noise,nan,label-flip,inflate-centrality,slander,evade" doc:"What they do."`
	Strength float64 `range:"[0,)" doc:"How hard; 0 is the attack's own default."`
	Options  Options `when:"adversary.attack=custom" doc:"Settings of your own attack."`
}

// Output is the output section.
type Output struct {
	Servers int `default:"256" range:"[0,)" doc:"Most servers that get rows in servers.csv and weights.csv; 0 lifts the cap."`
}

// Checkpoint is the checkpoint section.
type Checkpoint struct {
	Every int `range:"[0,)" doc:"Rounds between checkpoints; 0 is often enough to lose at most a minute or a round."`
}

// Metrics is the metrics section.
type Metrics struct {
	Listen string `doc:"Where to serve /metrics and the live page: a host:port, or a port of 127.0.0.1. Off unless set."`
}

// Cluster is the cluster section.
type Cluster struct {
	Workers   []string `doc:"The host:port of each sim worker that hosts servers."`
	TLS       string   `path:"file" doc:"The folder of certificates that sim certs made."`
	Insecure  bool     `doc:"Allows workers beyond loopback without TLS, as --insecure does. Anyone who can connect can then take part."`
	Listen    string   `doc:"The host:port at which workers call this process back. Default: a free port on the address that faces them."`
	Advertise string   `doc:"The host, or host:port, by which workers know this process, if an address is translated on the way."`
}
