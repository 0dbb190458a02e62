package search

import (
	"context"
	"errors"
	"math"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A watch enforces the limits on time and memory, and reports progress.
type watch struct {
	ctx      context.Context
	limits   Limits
	progress func(Progress)
	began    time.Time

	nextWeighing, nextReport time.Duration
}

func newWatch(ctx context.Context, o Options) watch {
	if o.Memory <= 0 {
		o.Memory = defaultMemory()
	}
	return watch{ctx: ctx, limits: o.Limits, progress: o.Progress, began: time.Now(), nextReport: time.Second / 2}
}

var defaultMemory = sync.OnceValue(func() int64 {
	least := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil && bytes > 0 {
			least = min(least, bytes)
		}
	}
	return int64(least / 4 * 3)
})

// check takes a p whose Memory is the part outside the Go heap.
func (w *watch) check(p Progress) error {
	p.Elapsed = time.Since(w.began)
	switch err := w.ctx.Err(); {
	case errors.Is(err, context.DeadlineExceeded), w.limits.Time > 0 && p.Elapsed >= w.limits.Time:
		return TimeLimit
	case err != nil:
		return Interrupted
	case p.Elapsed < w.nextWeighing:
		return nil
	}
	w.nextWeighing = p.Elapsed + 10*time.Millisecond
	if err := w.afford(p.Memory); err != nil {
		return err
	}
	if w.progress != nil && p.Elapsed >= w.nextReport {
		w.nextReport = p.Elapsed + time.Second/5
		p.Memory += runtimeBytes()
		w.progress(p)
	}
	return nil
}

func (w *watch) afford(offHeap int64) error {
	if offHeap+runtimeBytes() > w.limits.Memory {
		return MemoryLimit
	}
	return nil
}

func runtimeBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
