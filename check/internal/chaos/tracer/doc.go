// Package tracer runs real processes on one virtual clock, on Linux x86-64.
//
// The clock stands while any thread can run. A seccomp filter stops each call
// that waits for a time, and the tracer makes that wait endless. At the virtual
// deadline it interrupts the thread, and the call returns as timed out. The
// processes read the time from a shared page, through a vDSO of the tracer's own.
//
// All processes run on the tracer's CPU. So while the tracer runs, none of them
// does, and one look at their states shows whether they all wait.
//
// # What serves each use of time
//
//	what a program does                                 what serves it
//	--------------------------------------------------  --------------------------------------------------
//	It reads the clock.                                 A vDSO of the tracer's own reads a shared page,
//	                                                    with no system call. Each reading adds 10 ns.
//	It waits with a timeout: a sleep, poll, select,     A seccomp filter stops the call, and the tracer
//	epoll, a futex, sigtimedwait, SO_RCVTIMEO and the   makes it endless. At the virtual deadline the call
//	like.                                               returns as timed out.
//	It sets a timer: alarm, setitimer, a POSIX timer    The tracer keeps the timer, and sends its signal
//	or a timerfd.                                       or ticks its descriptor.
//	It draws random bytes from getrandom.               They come from the seed.
//	It loops without ever waiting.                      After 20 ms of CPU time the thread gets slices,
//	                                                    between which the clock moves.
//	It relies on TCP's timers.                          The kernel acknowledges at once and never sends
//	                                                    again. The router retransmits, sends keepalives
//	                                                    and ends TIME_WAIT, with Linux's default times.
//	It asks for io_uring.                               It is told that there is none, so runtimes use
//	                                                    epoll. The report names that.
//	It uses adjtimex, packet timestamps, the timeouts   These run in real time, and the report names them.
//	of SO_LINGER or recvmmsg, TCP at ::1, or a service
//	outside the cluster at a Unix socket.
//
// The last keepalive settings of a process count for all its connections. A program on
// this clock cannot use ptrace or be debugged, since it has a tracer already.
package tracer
