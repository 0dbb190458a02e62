package node

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elect/elect/impl/internal/steplog"
	"github.com/elect/elect/spec"
)

const (
	maxQueued  = 1 << 14     // writes that wait for one slow file or logger
	flushLimit = time.Second // how long a node that stops waits for them
)

// A queue does jobs in order, in a goroutine that runs while there are any, so
// that output which blocks never stalls the election.
type queue struct {
	mu   sync.Mutex
	jobs []func()
	idle chan struct{} // closed when the jobs are done
}

// add reports false if the queue is full.
func (q *queue) add(job func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == maxQueued {
		return false
	}
	q.jobs = append(q.jobs, job)
	if len(q.jobs) == 1 {
		q.idle = make(chan struct{})
		go q.work(job)
	}
	return true
}

func (q *queue) work(job func()) {
	for job != nil {
		job()
		q.mu.Lock()
		job, q.jobs = nil, q.jobs[1:]
		if len(q.jobs) > 0 {
			job = q.jobs[0]
		} else {
			close(q.idle)
		}
		q.mu.Unlock()
	}
}

// wait reports whether the jobs were done within the limit.
func (q *queue) wait(limit time.Duration) bool {
	q.mu.Lock()
	idle, empty := q.idle, len(q.jobs) == 0
	q.mu.Unlock()
	if empty {
		return true
	}
	select {
	case <-idle:
		return true
	case <-time.After(limit):
		return false
	}
}

// A queuedHandler drops the records for which its queue has no room.
type queuedHandler struct {
	slog.Handler
	queue *queue
}

func (h queuedHandler) Handle(ctx context.Context, record slog.Record) error {
	record = record.Clone()
	h.queue.add(func() { h.Handler.Handle(ctx, record) })
	return nil
}

func (h queuedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return queuedHandler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h queuedHandler) WithGroup(name string) slog.Handler {
	return queuedHandler{h.Handler.WithGroup(name), h.queue}
}

// A stepWriter writes the core's steps to Config.LogFile.
type stepWriter struct {
	*Node
	queue     queue
	slow      atomic.Bool // the last write was
	abandoned bool
}

// write waits, so that a step is in the log before its messages leave, unless
// the log is slow. One that falls too far behind ends there: with a gap in it,
// it could not be audited.
func (w *stepWriter) write(log *steplog.Log, entry spec.LogEntry) {
	if w.abandoned {
		return
	}
	limit, slow := w.config.Timeout/64, w.slow.Load()
	w.abandoned = !w.queue.add(func() {
		began := time.Now()
		if err := w.appendStep(log, entry); err != nil {
			w.fail(fmt.Errorf("cannot log a step: %w", err))
		}
		w.slow.Store(time.Since(began) > limit)
	})
	if w.abandoned {
		w.config.Logger.Error("the log of steps is too slow, so it ends here", "file", w.config.LogFile)
	} else if !slow {
		done := w.queue.wait(limit)
		if !done {
			w.slow.Store(true)
		}
	}
}
