package actors

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/starling-fl/starling/internal/stage"
)

// A job is arithmetic that an actor hands to the pool.
type job struct {
	owner int
	run   func(context.Context, stage.Worker) error
}

// finished tells an actor that one of its jobs is done.
type finished struct {
	took time.Duration
	err  error
}

// pool runs jobs in the order that they came, on a fixed number of goroutines.
type pool struct {
	jobs      *queue[job]
	running   atomic.Int32
	newWorker func() (stage.Worker, error)
	deliver   func(owner int, result finished)
}

// work runs jobs until ctx ends. It makes its worker on the first, so a core
// that gets none costs no memory.
func (p *pool) work(ctx context.Context) {
	var worker stage.Worker
	defer func() {
		if worker != nil {
			worker.Close()
		}
	}()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-p.jobs.ready:
			p.running.Add(1)
			if j, ok := p.jobs.pop(); ok {
				start := time.Now()
				if err := p.run(ctx, j, &worker); ctx.Err() == nil {
					p.deliver(j.owner, finished{time.Since(start), err})
				}
			}
			p.running.Add(-1)
			// Every core is busy with jobs, so let the actor have this one for a moment.
			runtime.Gosched()
		}
	}
}

func (p *pool) run(ctx context.Context, j job, worker *stage.Worker) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if *worker == nil {
		made, err := p.newWorker()
		if err != nil {
			return err
		}
		*worker = made
	}
	return j.run(ctx, *worker)
}
