// Package lease is what package explore needs to know of fenced leadership.
//
// # The world
//
// docs/internals/lease-check.md has the events.
//
// Terms and rounds have no bound. A process only compares a round with its latest, so the
// world numbers each round as latest or old, and steady renewal is a cycle in the graph.
// The budgets keep terms finite, and a token above 63 ends the search with an error. Each
// `floor` is 0, but tests also search with a higher one, and the proof takes any.
//
// Liveness. `gets-leader` is judged on every run in which `deliver` on each link and
// `timeout` of each timer are strongly fair. From some point on, whenever exactly one
// process is nominated and a majority is up, that process must lead with the newest token.
// The budgets are finite, so each run ends with a settled nominator and a timely, lossless
// network.
//
// # Results
//
// The results in docs/guide/results.md have three rows for the lease. All four properties
// also hold in these, where N is 3, there are 2 nominations, and other budgets are 0,
// unless the row says otherwise.
//
//	budgets                                     states
//	------------------------------------------  -----------
//	1 crash                                     4,903
//	1 crash, 1 resignation                      52,426
//	3 nominations, 1 resignation                345,023
//	3 stalls                                    1,050,016
//	1 crash, 1 recovery, 1 drop, 1 stall        1,323,321
//	1 crash, 1 recovery, 1 drop, 1 resignation  1,187,206
//	N = 4, 1 crash, 1 recovery, 1 resignation   by symmetry
//
// "ELECT_DEEP=1 go test ./check/internal/explore/lease" reproduces every row. "elect check
// lease --early 1 --crashes 0 --resignations 0" shows how a clock beyond the drift bound
// gives two holders.
//
// # Random runs with drifting clocks
//
// A separate simulation runs core.LeaseDriver on 1 to 9 processes with numeric clocks. It
// draws nominations, crashes, pauses and one-way cuts, on links that delay, reorder, lose
// and repeat. All four properties hold with 10% drift, and `rising-tokens` holds with 90%.
// With 15%, the runs find two holders.
//
// The node's lease core shares no code with the model. Tests require the same output from
// both: in those runs, and on every input in every state of one process of five, up to
// term 3.
//
// # Mistakes that the checks catch
//
// Each fails the search and the random runs. It also fails the first lease row of "elect
// check", or, if it takes four members, the second.
//
//	mistake                               budgets of the search  breaks         in steps
//	------------------------------------  ---------------------  -------------  --------
//	no persistence                        1 crash, 1 recovery    rising-tokens  10
//	a lease counted from the reply        2 stalls               single-holder  8
//	a majority off by one                 none                   single-holder  2
//	half of four taken for a majority     N = 4                  single-holder  6
//	no wait after a restart               1 crash, 1 recovery    single-holder  8
//	a reply to an old round counted       2 stalls               single-holder  8
//	a nominee that never learns the term  1 crash                gets-leader    8
//
// # Symmetry
//
// The lease's rules treat all members alike, and so do its world, its properties and its
// initial state. The search stores one state for all those that differ only in which
// member is which: it sorts the members by a digest of their parts, and breaks ties by
// trying each order. A state breaks a safety property just if the stored one does.
//
// Fairness is about each member, and a cycle of stored states has lost track of which is
// which. So fairness is judged only on the plain graph. Take a fair run that breaks
// `gets-leader`. In the end it spends no budget, and one process must lead.
//
//   - If it is quiet again and again, some renaming of it passes through a stored quiet
//     state. Each such state leads to a copy with no budget left, from which the graph is
//     searched with no renaming and with strong fairness.
//   - Otherwise it rests in a quiet state, which has its copy too, or it makes a cycle of
//     stored states that are not quiet. Any such cycle leaves `gets-leader` undecided.
package lease
