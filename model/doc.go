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
// Tests compare it with the kernel's graph, edge for edge. It knows four faults, and a search
// with any other takes the common packer.
//
// # Adding a fault
//
// Add a row to the table in fault.go, and a case to the faults in kernel.go: what may stop the
// event, what it does, and its sentence.
// Every world then has it, with a flag, a field in the form of "elect play", a title, traces and
// pictures. An event may read and change one process, one link and the budgets. cmd/elect's
// TestExtending adds one of each sort in this way.
package model
