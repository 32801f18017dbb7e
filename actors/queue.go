package actors

import "sync"

// queue is an unbounded first-in, first-out queue, so that an actor can hand
// something over without ever blocking.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
	// ready holds a token whenever a call of pop may succeed.
	ready chan struct{}
}

func newQueue[T any]() *queue[T] { return &queue[T]{ready: make(chan struct{}, 1)} }

func (q *queue[T]) push(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, item)
	q.signal()
}

func (q *queue[T]) pop() (item T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return item, false
	}
	item, q.items[0] = q.items[0], item // the zero value lets go of what it points to
	if q.items = q.items[1:]; len(q.items) > 0 {
		q.signal()
	}
	return item, true
}

func (q *queue[T]) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.items)
}

func (q *queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}
