// Package tracer runs real processes on one virtual clock, on Linux x86-64.
//
// The clock stands while any thread can run. A seccomp filter stops each call
// that waits for a time, and the tracer makes that wait endless. At the virtual
// deadline it interrupts the thread, and the call returns as timed out. The
// processes read the time from a shared page, through a vDSO of the tracer's own.
//
// All processes run on the tracer's CPU. So while the tracer runs, none of them
// does, and one look at their states shows whether they all wait.
package tracer
