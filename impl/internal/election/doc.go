// Package election is all of a node's election logic, as one step function with named
// timers and no clock: a core, the schedule of its timers and, in a fenced cluster,
// fitness.
//
// The step function has finitely many states, and node.NewProcess gives it to the checker.
// Around it, one loop waits for messages and timers and for nothing else: the lease, the
// disk, connections and callbacks have goroutines of their own. The loop tells the step
// function which peers are down, whether the node may lead, and whether the leader's work
// has stopped.
//
// # The schedule
//
// The schedule changes no rule. It chooses when the core gets each input, and may lose a
// message, so each run is one of the model's world, and "elect audit" accepts its log. T
// is `--timeout`, and N the number of members.
//
//	the core's timer  fires after                                or sooner, when
//	----------------  -----------------------------------------  -----------------------------------------
//	heartbeat         T/4
//	silence           T without the leader's COORDINATOR, and    the leader is down or has withdrawn: only
//	                  then the node's turn                       the turn is left
//	answer            T/2                                        no higher id can stand, nor any that has
//	                                                             yet to obey a HALT
//	result            2T                                         in Bully, no higher id can stand; on a
//	                                                             fenced ring, each T/4 while the node
//	                                                             hears a lower leader
//
// A peer is down when the node cannot reach it and it has no connection open to the node.
// A turn is at most T/16 for each higher id that can stand, so that the likely winner goes
// first. A ring's message comes back if it is refused, or is not acknowledged in T/2. A
// node that may not lead has no core: to the other cores it has crashed.
//
// # Spacing Bully's elections
//
// A follower calls a new election for each ELECTION that it gets, which can double the
// messages with each member, whereas a candidate merely answers. So a candidate that has
// had an ELECTION gets COORDINATOR only when no other message has come for T·N/64, or T if
// that is less. A restart of the lowest id then costs about N² messages, unless the
// ELECTIONs come further apart than that.
//
// The doubling therefore takes time that doubles too. model/cost_test.go builds such runs
// up to N = 12, which sends 6,129 messages. A test in check/messages_test.go restarts the
// lowest of 12 nodes, and delays each ELECTION until its receiver names a leader. The
// nodes send 2,047 ELECTIONs, where one election each would send 66. With those delays
// limited to T/4, they send 111.
//
// # Fitness
//
// A fenced node is fit if a majority, itself included, answers its probes within a round
// of T/4, which is also what a renewal needs. Four missed rounds make it unfit, and only
// fit nodes run a core. Cuts can still leave several nominees, whose cores each name
// themselves. So each node backs one other, and only a nominee that a majority backs asks
// for the lease. The lease is safe whatever happens here.
//
// Any two fit nodes share a neighbour, since their majorities meet. So the highest nominee
// gets the backing of all its neighbours, unless some back a leader, which then either has
// a majority or gives up within four rounds. A follower does not probe, so a calm
// cluster's traffic grows with N, and not N². fitness.go has the rules.
//
// # What is tested
//
// Of the 1,024 ways to cut links among five nodes, 998 leave some node fit. In virtual
// time, and for each algorithm, "ELECT_DEEP=1 go test ./impl/internal/election" runs the
// step function and the lease under all of those and 300 random one-way cuts, with round
// trips of up to 0.22 T. It requires one holder within 15 T, then no change for 10 T, and
// the same after a restart. "ELECT_LONG=1 go test ./check/e2e/fenced" runs whole nodes
// under the 998, and under random faults. Their clocks do not drift.
package election
