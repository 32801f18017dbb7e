package actors

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"github.com/starling-fl/starling/aggregation"
	"github.com/starling-fl/starling/internal/stage"
	"github.com/starling-fl/starling/internal/wire"
)

// outside is a node's only way to act. A Host implements it with protoactor
// and a pool; tests implement it with a seeded shuffle.
type outside interface {
	post(*wire.Parcel)
	tell(monitorMessage proto.Message)
	submit(job)
	handled()
	stopped()
}

// node is what Server, GroupLeader and Coordinator have in common: it keeps
// early messages, and carries out the monitor's orders one after another.
type node struct {
	exp *Experiment
	id  int
	out outside
	// play is the actor's part in one round. The wiring sets it.
	play        func()
	interceptor stage.Interceptor
	// trusting is set for an actor that hears no server, and so needs no defence.
	trusting bool

	// What lasts from round to round; see state.go.
	params                          []float32
	optimizer                       *wire.Optimizer
	rule                            aggregation.Weigher
	mixer                           aggregation.Mixer
	clock, uplinkFree, downlinkFree time.Duration

	inbox  map[slot][]*wire.Mail
	orders []*wire.Order
	failed bool

	// The order in hand.
	round   int
	report  *wire.Report
	due     time.Duration
	silent  bool
	resume  func() (wait, bool)
	abandon func()
	yield   func(wait) bool
	waiting wait
	jobs    int
	busy    time.Duration
}

// wait is what a suspended order needs: its jobs to finish, and a message
// from each sender in a slot.
type wait struct {
	slot    slot
	senders []int
}

// failure ends an actor for good. It unwinds the order's coroutine as a panic.
type failure struct{ error }

// abandoned unwinds the coroutine of an actor that is stopping.
type abandoned struct{}

func newNode(exp *Experiment, id int, out outside) *node {
	n := &node{exp: exp, id: id, out: out}
	if exp.Intercept != nil {
		n.interceptor = exp.Intercept(id)
	}
	return n
}

// Receive implements actor.Actor.
func (n *node) Receive(c actor.Context) {
	if _, ok := c.Message().(*actor.Stopping); ok {
		n.stop()
		n.out.stopped()
		return
	}
	n.handle(c.Message())
}

// handle takes one message and goes on as far as it can without waiting.
func (n *node) handle(message any) {
	if n.failed {
		return
	}
	defer n.out.handled()
	defer n.reportPanic()
	switch m := message.(type) {
	case *wire.Mail:
		n.keep(m)
	case *wire.State:
		n.restore(m)
	case *wire.Order:
		if m.GetTask() == wire.Task_EXPLAIN {
			n.explain()
		} else {
			n.orders = append(n.orders, m)
		}
	case finished:
		n.check(m.err)
		n.jobs--
		n.busy += m.took
	}
	n.advance()
}

func (n *node) advance() {
	for n.jobs == 0 && len(n.inbox[n.waiting.slot]) >= len(n.waiting.senders) {
		if n.resume == nil {
			if len(n.orders) == 0 {
				return
			}
			n.resume, n.abandon = iter.Pull(n.coroutine(n.orders[0]))
			n.orders = n.orders[1:]
		}
		var suspended bool
		if n.waiting, suspended = n.resume(); !suspended {
			n.resume, n.abandon = nil, nil
		}
	}
}

func (n *node) coroutine(order *wire.Order) iter.Seq[wait] {
	return func(yield func(wait) bool) {
		n.yield, n.round = yield, int(order.GetRound())
		switch task := order.GetTask(); task {
		case wire.Task_PLAY:
			n.out.tell(n.playRound())
		case wire.Task_SAVE:
			n.out.tell(n.save())
		default:
			n.out.tell(n.show(task))
		}
	}
}

func (n *node) playRound() *wire.Report {
	report := &wire.Report{
		Actor: int32(n.id), Round: int32(n.round), Trained: &wire.Score{},
		Sent: map[string]*wire.Traffic{}, Seconds: map[string]float64{},
	}
	n.report, n.silent, n.due = report, false, 0
	n.play()
	n.checkHorizon(n.clock)
	if n.exp.ResetOptimizer {
		n.optimizer = nil
	}
	n.report, report.Clock = nil, int64(n.clock)
	return report
}

// show hands the monitor the actor's model, tested if the task asks for that.
func (n *node) show(task wire.Task) *wire.Model {
	model := &wire.Model{Actor: int32(n.id), Values: n.params}
	if task == wire.Task_SHOW {
		return model
	}
	model.Parts = make([]*wire.Scores, n.exp.TestParts)
	model.Seconds = n.computeEach(len(model.Parts), func(ctx context.Context, w stage.Worker, part int) (err error) {
		model.Parts[part], err = w.Test(ctx, n.params, part, task == wire.Task_TEST_IN_DETAIL)
		return err
	})
	return model
}

func (n *node) suspend(w wait) {
	if !n.yield(w) {
		panic(abandoned{})
	}
}

// computeEach runs count jobs on the pool and returns the seconds that they
// took. The order is suspended meanwhile, so the jobs may use its variables.
func (n *node) computeEach(count int, work func(ctx context.Context, w stage.Worker, i int) error) float64 {
	n.jobs, n.busy = count, 0
	for i := range count {
		n.out.submit(job{owner: n.id, run: func(ctx context.Context, w stage.Worker) error { return work(ctx, w, i) }})
	}
	n.suspend(wait{})
	return n.busy.Seconds()
}

// compute runs one job on the pool, and books its time under a phase.
func (n *node) compute(phase string, work func(ctx context.Context, w stage.Worker) error) {
	seconds := n.computeEach(1, func(ctx context.Context, w stage.Worker, _ int) error { return work(ctx, w) })
	n.report.Seconds[phase] += seconds
}

// check ends the run if err is not nil.
func (n *node) check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// reportPanic keeps protoactor from restarting the actor with its state lost.
func (n *node) reportPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	if _, ours := cause.(failure); !ours {
		cause = fmt.Sprint("panic: ", cause)
	}
	n.failed = true
	n.out.tell(&wire.Failure{Cause: fmt.Sprintf("%s, round %d: %v", n.exp.Name(n.id), n.round, cause)})
}

func (n *node) stop() {
	n.failed = true
	if n.abandon != nil {
		defer func() { _ = recover() }() // the panic that unwinds the coroutine
		n.abandon()
	}
}
