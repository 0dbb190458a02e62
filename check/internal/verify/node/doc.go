// Package node searches the step function that a node runs, in the timed world.
//
// T is the node's timeout. Each message takes up to a latency L and each timer may be up
// to L late. The worst time is the longest from any state, with no further fault, to
// lasting agreement. A crash is refused if messages to the dead node come back, and silent
// if they vanish. This table is for L = T/8. Two coordinators occur only in its rows for
// Bully and Ring with a restart.
//
//	algorithm   N  faults                                     worst time
//	----------  -  -----------------------------------------  ----------
//	Bully       3  1 crash, refused                           1.5 T
//	Bully       3  1 crash, silent                            2 T
//	Bully       4  1 crash, silent                            2.12 T
//	Bully       3  2 crashes, silent                          2.88 T
//	Bully       3  2 crashes, silent, and a restart           3.25 T
//	Bully-halt  3  1 crash, refused                           2 T
//	Bully-halt  3  2 crashes, refused, and a restart          3 T
//	Bully-halt  3  2 crashes, silent, and a restart           3.5 T
//	Ring        3  1 crash, refused                           2 T
//	Ring        3  1 crash, and messages come back after T/2  2.12 T
//	Ring        3  2 crashes, refused                         2.38 T
//	Ring        3  1 crash, refused, and a restart            2 T
//
// Three nodes need a latency of T/5 or less, which is 40 ms by default. With one crash
// (silent, or for Ring refused), all three properties hold there, and the worst times are
// 2.3 T for Bully, 3 T for Bully-halt and 2.6 T for Ring. At T/4, Bully can have two
// coordinators and Ring may never settle.
//
// A fenced cluster is searched at L = T/12, where a reply is always in time for its round.
// Its goal, whichever links stay cut, is that just one node leads, which reaches a
// majority; that each node within two links names it; and that no higher fit node hears
// it. Without a majority, none leads. Crashes are silent, and no ring message comes back
// from the network. The lease is checked apart, and its wait is not in these times.
//
//	N  faults                                                 worst time, Bully      Ring
//	-  -----------------------------------------------------  ---------------------  ---------------------
//	3  1 crash                                                1.75 T                 3.83 T
//	2  1 crash and a restart                                  2.25 T                 3.25 T
//	2  a cut, which may heal                                  2.25 T                 3.25 T
//	3  the link between the two highest is cut for good       the goal always holds  the same
//	3  that link is cut one way, either way                   the goal always holds  not searched
//	3  the link between the highest and the lowest is cut     not searched           the goal always holds
//	   for good
//	3  the leader is cut off for good, at T after its start   2.83 T from its start  4.92 T from its start
//	3  the leader ceases to hear anybody, likewise            3.42 T from its start  not searched
//
// Three fenced nodes with a restart, or with a cut that heals, have too many states for
// these searches, and are only tested. The searches leave out what the loop tells the step
// function: that a peer is down, an exclusion, and work that is still stopping. Tests
// cover those. "ELECT_DEEP=1 ELECT_LONG=1 go test -timeout 1h
// ./check/internal/verify/node" gives every figure here.
package node
