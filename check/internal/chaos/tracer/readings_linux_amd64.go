package tracer

import (
	"time"

	"golang.org/x/sys/unix"
)

// read is what the vDSO does.
func (t *Tracer) read(clock uint64) (now time.Duration, virtual bool) {
	offset, virtual := t.page.offset(clock)
	t.page.raise(t.page.time() + reading)
	return offset + t.page.time(), virtual
}

func (t *Tracer) clockGettime(th *thread, r registers) {
	if now, virtual := t.read(r.Rdi); virtual {
		store(th, r.Rsi, timespec.parts(now))
		th.answer(r, 0)
	}
}

func (t *Tracer) gettimeofday(th *thread, r registers) {
	now, _ := t.read(unix.CLOCK_REALTIME)
	store(th, r.Rdi, timeval.parts(now))
	store(th, r.Rsi, [2]int32{}) // the time zone
	th.answer(r, 0)
}

func (t *Tracer) time(th *thread, r registers) {
	now, _ := t.read(unix.CLOCK_REALTIME)
	store(th, r.Rdi, now/time.Second)
	th.answer(r, uint64(now/time.Second))
}

func (t *Tracer) times(th *thread, r registers) {
	th.follow(r, func(uint64) {
		const tick = 10 * time.Millisecond
		now, _ := t.read(unix.CLOCK_MONOTONIC)
		th.answer(r, uint64(now/tick))
	})
}

func (t *Tracer) sysinfo(th *thread, r registers) {
	th.follow(r, func(uint64) {
		now, _ := t.read(unix.CLOCK_BOOTTIME)
		store(th, r.Rdi, now/time.Second) // the first field is the uptime
	})
}

func (t *Tracer) getrandom(th *thread, r registers) {
	random := make([]byte, min(r.Rsi, 1<<20))
	th.group.random.Read(random)
	if th.write(r.Rdi, random) {
		th.answer(r, uint64(len(random)))
	}
}

// ioUringSetup fails as on a kernel with no io_uring, whose timeouts the tracer could not see.
// Runtimes then use epoll.
func (t *Tracer) ioUringSetup(th *thread, r registers) {
	th.answer(r, failure(unix.ENOSYS))
	t.cannotServe("io_uring, which it was told does not exist")
}
