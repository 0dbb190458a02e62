// Package election is what package explore needs to know of the untimed world. It has the
// one fast path beside package pack, whose tables also serve the decision diagrams and
// partial order.
//
// # Decision diagrams
//
// Most of Bully's states differ only in how far each link has drained, and a diagram
// stores such independent choices side by side instead of multiplying them out. A ring's
// messages carry lists that tie its links together, so there diagrams gain little.
//
// Nothing is pruned. A state is a value for each process and each link, and a diagram is
// an exact set of such rows. Each event becomes tests and changes on single values, built
// from the answers of the same rules that the plain search asks. The set is closed under
// those events by saturation. Each combination of who is up and which faults are spent has
// a diagram of its own. A fault always spends something, so these can be finished in
// order.
//
// Safety depends on the processes alone. The links are projected away, and the plain model
// judges each combination that remains.
//
// `converges` fails if a fair run comes to rest in a state that is not settled, or goes on
// for ever without settling.
//
//  1. A state with no fair event has empty links. So they are few, and the plain model
//     judges each.
//  2. Often every run ends. After its last fault, an endless run would take some events
//     again and again. At each process or link that such an event changes, it must leave a
//     value that such events also enter again and again. Events that cannot meet this
//     condition are discarded until nothing changes. If none is left, there is no endless
//     run.
//  3. Otherwise, as with heartbeats or a second crash, a fixpoint looks for fair cycles.
//     The states that an endless run keeps visiting all reach one another. So in a run
//     that does not settle, each of them follows an unsettled one of them, follows a step
//     between two of them, and, if it enables a fair event, follows a step of that event
//     between two of them: that is strong fairness. States that fail these tests are
//     discarded until none does. If no state is left, there is no such run.
//
// Where the test of part 2 shows that every cycle has a timer that waits for quiet, part 3
// requires that step, which discards far more in a round. Where it does not, and there are
// heartbeats, the fixpoint runs once more, for a run that is never quiet. "Follows" may
// pass through discarded states, which only keeps more. If any are left, the plain search
// decides.
//
// # Partial order
//
// On a ring of N, the elections that follow one crash can go round in (N−2)! orders. FIFO
// links keep each order apart to the end, so it is not enough that deliveries at different
// processes commute.
//
// Up to the last fault the search is the plain one, fairness included. What follows is
// about the states in which no budget can be spent again, taken together for each set of
// processes that are up.
//
// Safety is judged on bounds. Starting from the local states and messages in those states,
// every local state is given every timer and every message for its process, until nothing
// new comes. Any run stays within the result. A safety property reads only whom the
// processes name, and holds if no combination of these local states breaks it. This gives
// up after 50,000 questions.
//
// For `converges`, links may reorder, and any message from a process that is down may be
// lost. That only adds runs. A state is then the local states and a bag of messages, and
// events at different processes commute. Where a message m is in flight to p, the search
// follows only a stubborn set: the delivery of m, its loss if it can be lost, and if need
// be p's timeouts. The condition is checked on the bounds:
//
//	In each local state that p can reach by inputs outside the set, an input of the set that
//	can come after one outside it can also come before it, with the same local state and the
//	same messages sent.
//
// If no message meets it, all events are followed. So the first event of the set in a run
// can be moved to the run's front. A run with no such event leaves m in flight, and can
// begin with its delivery. Hence the reduced graph has every state with no message in
// flight, and an endless run wherever the full graph has one.
//
//   - Quiet reads every link. But it is false while m is in flight, so no timer that waits
//     for it fires in the steps that are moved past.
//   - The `answer` timer reads links too. If any local state in the bounds arms it,
//     `converges` is left undecided.
//   - Fairness is not used. Every run, fair or not, must come to a final state: a settled
//     one with no event, or, with heartbeats, a quiet one whose own bounds have only
//     settled local states. Every cycle must pass through a final state, so the world is
//     quiet again and again.
//
// Ring-active relies on the order of its links, and is left to the other methods. With
// heartbeats or a second crash, a dead leader's announcement does not commute with the new
// one, and the gain is small.
package election
