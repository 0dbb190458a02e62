// Package members is the model of how a fenced cluster changes its members while it runs.
// tla/LeaseMembers.tla gives the same rules under the same names, and says how they rest
// on the lease's.
//
// # The rules
//
// Suppose that 1, 2 and 3 change to 1, 2 and 4. Node 1 takes the new list and stops
// voting, while 2 and 3 go on. Then node 2 takes it too, and after its wait reports so.
// Node 3 alone is no majority of the old list, its grants from 1 and 2 have run out, and
// one of those two knows the last token. So 1 and 2 take the higher of their terms, and
// begin to vote in the new list.
//
// Each data folder has a roster, which its node reports in each handshake once its wait
// after the start is over.
//
//	field    meaning
//	-------  ---------------------------------------------------------------------------------------------
//	members  The list that the node has. It hears only the reports of that list.
//	former   Its earlier lists that may still be in effect.
//	joining  The folder is new, so it knows no list that was in effect.
//	epoch    The number of the attempt to make the list take effect. It never falls.
//	since    The epoch in which the node took the list or, once it is not pending, in which the list took
//	         effect.
//
// A node with `former` lists, or that is `joining`, is pending: it neither votes nor
// stands.
//
//	rule     when                                           action
//	-------  ---------------------------------------------  ----------------------------------------------
//	Take     set-members gives a stopped node a list        Add members to former, unless the node never
//	                                                        ran with it. Take the list, raise epoch by
//	                                                        one, and set since to that.
//	Adopt    a report has a higher epoch                    Take that epoch.
//	Settle   some reports of the node's epoch, not all      Take their highest term, set since to epoch,
//	         joining, come from a majority of every list    and cease to be pending.
//	         that they name
//	Believe  a node that is not pending reports a since     Take its term and since, and cease to be
//	         that is at least this node's                   pending.
//
// Epochs do for lists what ballots do in Paxos. A node that goes back is in a new epoch,
// so its report from before counts only for the list that it gave up, which is now among
// its `former` lists and must be outvoted in turn. Settle may leave out any report, so one
// node with a mistaken list blocks nobody. A node that leaves counts no pending report, so
// it stays while the members need it. These rules are searched, and not proved.
//
// # What is searched
//
// An operator gives single nodes any of some lists, in any order, which includes second
// changes and going back. Any report may arrive at any later time. The model keeps of the
// lease only that a holder has the running grants of a majority of its list, and a token
// above their terms. Folders are not lost, and each new one comes from `set-members`.
//
//	property     statement
//	-----------  -----------------------------------------------------------------------------------------
//	OneList      At most one list has the running grants of a majority, so there is at most one holder.
//	KnowsNewest  Each such majority has a node that knows the last token, so tokens rise with no help from
//	             a clock.
//	Completes    If all nodes run with one list, none stays pending.
//
// All three hold in these searches. The first list is the one in effect at first, and a
// change gives one node one list.
//
//	lists                 changes  crashes  states
//	--------------------  -------  -------  -------
//	{1, 2, 3}, {1}        4        0        58,566
//	{1}, {2}, {3}         4        0        16,864
//	{1, 2, 3}, {1, 2, 4}  3        1        53,035
//	{1, 2}, {2}, {3}      4        1        120,419
//	{1, 2, 3}, {1}, {4}   4        0        610,010
//	{1, 2, 3}, {1, 2, 4}  4        1        858,871
//
// "ELECT_LONG=1 go test ./check/internal/explore/lease/members" reproduces every row. The
// first two rows catch nine planted mistakes, such as a report sent before the wait is
// over, and a second change that forgets the first list. The tests also compare TLC's
// graph and the node's own rules with the model.
package members
