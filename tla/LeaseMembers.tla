---------------------------- MODULE LeaseMembers ----------------------------
(***************************************************************************)
(* How the members of a fenced cluster change while it runs. Read this     *)
(* beside model/lease/members/rules.go, and docs/internals/lease.md.       *)
(*                                                                         *)
(* Lease is proved for one list of members. All that is needed of it here  *)
(* is that a holder has the running grants of a majority of its list, and  *)
(* a token above their terms. So the lease is safe across changes if only  *)
(* one list at a time has such a majority, and each such majority has a    *)
(* member that knows the newest token.                                     *)
(***************************************************************************)
EXTENDS Integers, FiniteSets

CONSTANTS
  Proc,           \* the ids
  First,          \* the members at first
  Lists,          \* the lists that the operator may give
  Changes,        \* how often the operator may give one node a list
  Crashes         \* how often a node may restart besides
ASSUME First \in Lists /\ Lists \subseteq SUBSET Proc \ {{}} /\ {Changes, Crashes} \subseteq Nat

VARIABLES
  roster,         \* roster[p] is what p's folder says
  waiting,        \* the nodes that are stopped, or in their wait after a start
  grants,         \* grants[p] is the list in which a vote of p may still count
  knows,          \* the nodes whose term is the newest token, or above it
  reports,        \* all that was ever reported; any of it may arrive at any time
  left            \* what may still happen
vars == <<roster, waiting, grants, knows, reports, left>>

None   == {}      \* as a list: there is no folder, or no vote
Roster == [members : Lists \cup {None}, epoch : Nat, since : Nat, former : SUBSET Lists,
           joining : BOOLEAN, unused : BOOLEAN]

TypeOK ==
  /\ roster \in [Proc -> Roster] /\ grants \in [Proc -> Lists \cup {None}]
  /\ waiting \subseteq Proc /\ knows \subseteq Proc
  /\ \A m \in reports : m.from \in Proc /\ m.roster \in Roster /\ m.knows \in BOOLEAN
  /\ left \in [changes : 0..Changes, crashes : 0..Crashes]

InEffect(list, epoch, since) ==
  [members |-> list, epoch |-> epoch, since |-> since, former |-> {}, joining |-> FALSE, unused |-> FALSE]

Pending(r)        == r.former # {} \/ r.joining
Majority(S, list) == 2 * Cardinality(S \cap list) > Cardinality(list)
Voters(list)      == {p \in list : grants[p] = list}

\* Nobody has a report at first: it would be of epoch 0, which no pending node can use.
Init ==
  /\ roster  = [p \in Proc |-> InEffect(IF p \in First THEN First ELSE None, 0, 0)]
  /\ waiting = Proc \ First
  /\ grants  = [p \in Proc |-> IF p \in First THEN First ELSE None]
  /\ knows   = First
  /\ reports = {}
  /\ left    = [changes |-> Changes, crashes |-> Crashes]
-----------------------------------------------------------------------------
\* Node p, past its wait, comes to have the roster r, and to know the newest token
\* if k. It reports both, unless it has reported r before, and votes if it may.
Become(p, r, k) ==
  /\ roster'  = [roster EXCEPT ![p] = r]
  /\ knows'   = IF k THEN knows \cup {p} ELSE knows
  /\ grants'  = [grants EXCEPT ![p] = IF Pending(r) \/ p \notin r.members THEN None ELSE r.members]
  /\ reports' = IF r.epoch = 0 \/ \E m \in reports : m.from = p /\ m.roster = r THEN reports
                ELSE reports \cup {[from |-> p, roster |-> r, knows |-> k]}
  /\ waiting' = waiting \ {p}
  /\ UNCHANGED left

\* The reports that p can get: those of its own list, once its wait is over.
Heard(p) == {m \in reports : p \notin waiting /\ m.roster.members = roster[p].members}

\* The lists that may have taken effect before the epoch of r, or are in effect, as far as r says.
Named(r) == IF Pending(r) /\ r.since = r.epoch THEN r.former ELSE r.former \cup {r.members}

\* The reports S come from a majority of every list that they name, and not all from new folders.
Suffice(S) ==
  /\ \A m \in S : \A list \in Named(m.roster) : Majority({n.from : n \in S}, list)
  /\ \E m \in S : ~m.roster.joining

\* The operator stops p and gives it a list. One with which it never ran leaves no trace.
Take(p, list) ==
  LET r     == roster[p]
      epoch == IF r.unused THEN r.epoch ELSE r.epoch + 1 IN
  /\ left.changes > 0 /\ list # r.members /\ (r.members = None => p \in list)
  /\ roster' = [roster EXCEPT ![p] =
       [members |-> list, epoch |-> epoch, since |-> epoch, unused |-> TRUE,
        former  |-> IF r.unused \/ r.members = None THEN r.former ELSE r.former \cup {r.members},
        joining |-> r.joining \/ r.members = None]]
  /\ waiting' = waiting \cup {p}
  /\ left' = [left EXCEPT !.changes = @ - 1]
  /\ UNCHANGED <<grants, knows, reports>>

\* The list old has taken effect, and all of its members have run with it.
Established(old) ==
  /\ \E q \in old : roster[q].members = old /\ ~Pending(roster[q])
  /\ \A q \in old : old \in roster[q].former \/ (roster[q].members = old /\ ~roster[q].unused)

\* A new node p starts on an empty folder, meets nobody, and takes itself for a founder.
\* The old members accept such a list only if its new nodes alone are no majority.
Found(p, list) ==
  /\ left.changes > 0 /\ roster[p].members = None /\ p \in list
  /\ \E old \in Lists : Established(old) /\ ~Majority(list \ old, list)
  /\ roster' = [roster EXCEPT ![p].members = list]
  /\ left' = [left EXCEPT !.changes = @ - 1]
  /\ UNCHANGED <<waiting, grants, knows, reports>>

\* Node p starts with a list for the first time.
Start(p) == /\ roster[p].unused /\ roster' = [roster EXCEPT ![p].unused = FALSE]
            /\ UNCHANGED <<waiting, grants, knows, reports, left>>

\* Node p stops, and may start again. Its last vote still counts.
Crash(p) == /\ p \notin waiting /\ left.crashes > 0
            /\ waiting' = waiting \cup {p} /\ left' = [left EXCEPT !.crashes = @ - 1]
            /\ UNCHANGED <<roster, grants, knows, reports>>

\* The wait after p's start ends, and with it every vote from before.
Waited(p) == /\ p \in waiting /\ roster[p].members # None /\ ~roster[p].unused
             /\ Become(p, roster[p], p \in knows)

\* Node p hears of a higher epoch, and takes it.
Adopt(p) == \E m \in Heard(p) : /\ m.roster.epoch > roster[p].epoch
                                /\ Become(p, [roster[p] EXCEPT !.epoch = m.roster.epoch], p \in knows)

\* A pending member hears that its list has taken effect since it took it.
Believe(p) == \E m \in Heard(p) :
  LET r == roster[p] IN
  /\ Pending(r) /\ p \in r.members
  /\ ~Pending(m.roster) /\ m.roster.since >= r.since /\ m.roster.epoch <= r.epoch
  /\ Become(p, InEffect(r.members, r.epoch, m.roster.since), p \in knows \/ m.knows)

\* A pending node has heard from a majority of its list, and has enough reports of its own epoch.
\* It takes their terms. One that leaves counts no pending node, so it stays while the members need it.
Settle(p) ==
  LET r == roster[p] IN
  /\ Pending(r) /\ Majority({m.from : m \in Heard(p)}, r.members)
  /\ \E S \in SUBSET {m \in Heard(p) : m.roster.epoch = r.epoch /\ (p \in r.members \/ ~Pending(m.roster))} :
       Suffice(S) /\ Become(p, InEffect(r.members, r.epoch, r.epoch), p \in knows \/ \E m \in S : m.knows)

\* A majority of one list gives a new token, which nobody else knows. The smallest is the worst.
Win(list) == \E Q \in SUBSET Voters(list) :
  /\ Cardinality(Q) = Cardinality(list) \div 2 + 1 /\ knows' = Q
  /\ reports' = {[m EXCEPT !.knows = FALSE] : m \in reports}
  /\ UNCHANGED <<roster, waiting, grants, left>>

Learn(p) == Waited(p) \/ Start(p) \/ Adopt(p) \/ Believe(p) \/ Settle(p)

Next == \/ \E p \in Proc : Learn(p) \/ Crash(p) \/ \E list \in Lists : Take(p, list) \/ Found(p, list)
        \/ \E list \in Lists : Win(list)
-----------------------------------------------------------------------------
OneList == \A a, b \in Lists : Majority(Voters(a), a) /\ Majority(Voters(b), b) => a = b

KnowsNewest == \A list \in Lists : ~Majority(Voters(list) \ knows, list)

\* Node p left in the last change, and is not on the next list.
Excused(p, list) ==
  LET r == roster[p] IN
  /\ r.members # None /\ ~Pending(r) /\ p \notin r.members \cup list
  /\ \A q \in Proc : roster[q].since <= r.since + 1

\* Learn cannot go on for ever. So if all other nodes have one list, and run, they all come to use it.
Completes == \A list \in Lists :
  (\A p \in Proc : IF roster[p].members = list THEN ~ENABLED Learn(p) ELSE Excused(p, list))
    => \A p \in Proc : ~Pending(roster[p])
=============================================================================
