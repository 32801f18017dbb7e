package actors

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/starling-fl/starling/internal/stage"
)

// pool runs jobs in the order that they came, on a fixed number of goroutines.
type pool struct {
	jobs      *queue[stage.Job]
	running   atomic.Int32
	newWorker func() (stage.Worker, error)
	deliver   func(owner int, result stage.Finished)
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
				if result := p.run(ctx, j, &worker); ctx.Err() == nil {
					p.deliver(j.Owner, result)
				}
			}
			p.running.Add(-1)
			// Every core is busy with jobs, so let the actor have this one for a moment.
			runtime.Gosched()
		}
	}
}

func (p *pool) run(ctx context.Context, j stage.Job, worker *stage.Worker) stage.Finished {
	run := j.Run
	j.Run = func(ctx context.Context, _ stage.Worker) error {
		if *worker == nil {
			made, err := p.newWorker()
			if err != nil {
				return err
			}
			*worker = made
		}
		return run(ctx, *worker)
	}
	return j.Do(ctx, nil)
}
