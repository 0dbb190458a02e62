// Package model says what the election algorithms do and what the world can do to them. It
// does no I/O, and is written to be read beside the TLA+ specs and the tables in the docs.
//
// There is one world. Its kernel, in kernel.go, has the links, the crashes and the
// budgets. A TimePolicy adds the timers: [Oracle], timed.Ticks or lease.Order.
//
// Each policy has a Checker under check/internal:
//
//	policy        a timer fires                                                      its Checker
//	------------  -----------------------------------------------------------------  ----------------
//	model.Oracle  when all that it waits for has happened: the untimed world         explore/election
//	timed.Ticks   when its duration is over: the timed world                         explore/timed
//	lease.Order   after the shorter timers that started no later: the lease's world  explore/lease
//
// A state has parts: each process, each link, and what is shared. An event changes one
// part at a time, by a pure function of that part. The plain model calls those functions.
// The packer gives each value of a part a small number, and remembers what each function
// made of it. So an event is written once, the hot loop never runs the rules, and a slow
// program on a pipe is explored at full speed.
//
// The oracle alone has a second packer, written by hand because it is three times as fast.
// Tests compare it with the kernel's graph, edge for edge.
//
// # Adding a fault
//
//  1. Give its budget a field in `spec.Config`, and a row in the table in fault.go. The
//     flag, the form of "elect play", the titles and the validation follow from the row.
//  2. Write its event as a `model.Kind`, as `drop` is in the kernel, and a sentence for it
//     in the `Tell` of the policy's `Checker`.
//  3. Have a policy list the row and offer the event. Every other policy refuses it. For
//     the oracle, add it to the second packer too.
package model
