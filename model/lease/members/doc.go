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
// stands. A report names its `former` lists. It names its `members` too, unless the node is
// pending and took them in its present epoch.
//
//	rule     when                                           action
//	-------  ---------------------------------------------  ----------------------------------------------
//	Take     set-members gives a stopped node a list        If the node has run with members, add them to
//	                                                        former and raise epoch by one. Take the list,
//	                                                        and set since to epoch.
//	Found    a new node starts on an empty folder, and      Take the list, with epoch 0, and do not be
//	         meets nobody                                   pending.
//	Adopt    a report has a higher epoch                    Take that epoch.
//	Settle   a majority of members have reported, and some  Take their highest term, set since to epoch,
//	         reports of the node's epoch, not all joining,  and cease to be pending.
//	         come from a majority of every list that they
//	         name
//	Believe  this node is a member, and one that is not     Take its term and since, and cease to be
//	         pending reports a since that is at least its   pending.
//
// Epochs do for lists what ballots do in Paxos. Each list that took effect was taken by a
// majority of the one before, so a majority of that one has a node that names it, or that
// knows a later one. The reports that suffice therefore outvote the last list in effect.
//
// Settle may leave out any report. So a node with a mistaken list blocks nobody, and nor
// does one that returns and names a list whose nodes are long gone, unless its epoch is
// ahead of the others' or a second change needs its report. A node that leaves counts no
// pending report, so it stays until neither this change nor the next needs it.
//
// Found is a first start, and no node can tell the two apart. It is harmless while the new
// nodes alone are no majority, since every majority then has an old member, which waits.
// So the old members refuse any other list, until the operator says that the new folders
// come from `set-members`. These rules are searched, and not proved.
//
// # What is searched
//
// An operator gives single nodes any of some lists, in any order, which includes second
// changes and going back. Any report may arrive at any later time. The model keeps of the
// lease only that a holder has the running grants of a majority of its list, and a token
// above their terms. Folders are not lost. A node starts on an empty one only with a list
// that the members of an earlier one accept, all of whom have run with that.
//
//	property     statement
//	-----------  -----------------------------------------------------------------------------------------
//	OneList      At most one list has the running grants of a majority, so there is at most one holder.
//	KnowsNewest  Each such majority has a node that knows the last token, so tokens rise with no help from
//	             a clock.
//	Completes    If all nodes run with one list, but for those that left in the last change, none stays
//	             pending.
//
// All three hold in these searches. The first list is the one in effect at first, and a
// change gives one node one list.
//
//	lists                   changes  crashes  states
//	----------------------  -------  -------  ---------
//	{1, 2, 3}, {1}          4        0        63,550
//	{1}, {2}, {3}           4        0        16,565
//	{1, 2}, {1, 3}, {1}     4        0        40,616
//	{1, 2, 3}, {1, 2, 4}    3        1        69,940
//	{1, 2}, {2}, {3}        4        1        117,586
//	{1}, {2}, {3}           6        0        1,430,814
//	{1}, {2}, {1, 3}        6        0        1,992,184
//	{1}, {1, 2}, {1, 2, 3}  5        0        332,488
//	{1, 2, 3}, {1}, {4}     4        0        607,104
//	{1, 2, 3}, {1, 2, 4}    4        1        1,275,267
//
// "ELECT_LONG=1 go test ./check/internal/explore/lease/members" reproduces every row. The
// searches catch thirteen planted mistakes, such as a report sent before the wait is over,
// and a second change that forgets the first list. The tests also compare TLC's graph and
// the node's own rules with the model.
package members
