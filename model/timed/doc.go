// Package timed is the policy of the world with a clock. It assumes one thing, a latency,
// and knows no timer's name and no message's kind. docs/reference/timed.md has its rules.
//
// # The cold start
//
// The cold start starts each process in ring order, delivers the oldest message, and lets
// time pass only when nothing is in flight, until all agree. Safety is judged from its
// end. With no fault allowed (`--crashes 0`, and the first row of the ladder), all start
// in one tick, and every schedule from there is searched and judged. The cold start also
// ends at a program's first random choice, so that every draw meets every fault.
//
// # Why whole ticks are enough
//
// All bounds are closed, so whole ticks reach the same states as continuous time, and a
// pass at L covers every smaller latency. A duration between two ticks is rounded outward,
// which only adds runs. A failure is reported only if it also happens with durations
// rounded inward, and so in real time. If it does not, the ticks are halved up to three
// times, and after that the verdict is unknown. They are also halved if a timer that is
// shorter than one floods a link.
//
// The default L is a quarter of the shortest timer that a first run sets, or a third,
// fifth or sixth if that divides every duration. For a program without `state` it is half
// of that, so that a wait covers two round trips. A large L is quick to search, and covers
// the smaller ones; `--latency` sets another.
//
// The only fairness is that a tick which is allowed comes at last. With Timing.Punctual,
// what a timer sends before its tick arrives in that tick.
//
// The limit of the latency is found by searching one configuration again at other
// latencies, until the gap between a pass and a failure is a tenth, or for as long as that
// stays cheap.
package timed
