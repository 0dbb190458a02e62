----------------------------- MODULE RingProof ------------------------------
(***************************************************************************)
(* Ring has both safety properties, for every membership in every order,   *)
(* and any number of crashes, whether it begins agreed or cold.            *)
(***************************************************************************)
EXTENDS RingInvariant, CrashFacts

LEMMA Places ==
  /\ Len(Ids) \in Nat
  /\ \A a, u \in Proc : Place(Ids, a) \in 1..Len(Ids) /\ (Place(Ids, a) = Place(Ids, u) => a = u)
  /\ \A a \in Proc : /\ After(a) \in Proc
                     /\ Place(Ids, After(a)) = IF Place(Ids, a) = Len(Ids) THEN 1 ELSE Place(Ids, a) + 1
<1> DEFINE N == Len(Ids)  at(a) == Place(Ids, a)
<1>1. N \in Nat /\ N >= 1 /\ DOMAIN Ids = 1..N BY DistinctIds
<1>2. \A a \in Proc : at(a) \in DOMAIN Ids /\ Ids[at(a)] = a BY Zenon DEF Proc, Place
<1>3. \A i \in DOMAIN Ids : Ids[i] \in Proc /\ at(Ids[i]) = i BY <1>2, DistinctIds, Zenon DEF Proc
<1>4. \A a \in Proc : After(a) \in Proc /\ at(After(a)) = IF at(a) = N THEN 1 ELSE at(a) + 1
  <2> TAKE a \in Proc
  <2>1. 1 \in DOMAIN Ids /\ (at(a) # N => at(a) + 1 \in DOMAIN Ids) BY <1>1, <1>2
  <2> QED BY <2>1, <1>3, Zenon DEF After
<1>5. \A a, u \in Proc : at(a) \in 1..N /\ (at(a) = at(u) => a = u) BY <1>1, <1>2, Zenon
<1> QED BY <1>1, <1>4, <1>5

\* All that the proof needs to know of the ring.
LEMMA Circle ==
  /\ \A a \in Proc : After(a) \in Proc
  /\ \A a, u \in Proc : ~Before(a, u, a)
  /\ \A a, u \in Proc : u # a => Before(After(a), u, a)
  /\ \A a, u, z \in Proc : u # a /\ Before(a, u, z) => Before(After(a), u, z)
  BY Places DEF Before

LEMMA Shape == ASSUME NEW m \in Message
               PROVE  m.list \in Seq(Proc) /\ (m.kind # "election" => m.winner \in Proc)
  BY DEF Message
-----------------------------------------------------------------------------
(* Each message that a rule sends is sound.                                *)

Sendable(m, p, q) == m \in Message /\ Sound(m, p, q)

LEMMA Joins == ASSUME up \subseteq Proc, NEW p \in Proc, NEW list \in Seq(Proc), Complete(list, p)
               PROVE  Sendable(ELECTION(Append(list, p)), p, After(p))
<1> DEFINE new == Append(list, p)  n == Len(list) + 1
<1>1. /\ new \in Seq(Proc) /\ Len(new) = n /\ new[n] = p /\ DOMAIN new = DOMAIN list \cup {n}
      /\ \A i \in DOMAIN list : new[i] = list[i] /\ list[i] \in Proc
  OBVIOUS
<1>2. \A i \in DOMAIN new : p \in From(new, i)
  <2>1. \A i \in DOMAIN new : n \in i..Len(new) OBVIOUS
  <2> QED BY <1>1, <2>1, Zenon DEF From
<1>3. \A i \in DOMAIN list : From(list, i) \subseteq From(new, i)
  <2>1. \A i \in DOMAIN list : \A j \in i..Len(list) : j \in i..Len(new) /\ new[j] = list[j] OBVIOUS
  <2> QED BY <2>1, Zenon DEF From
<1> HIDE DEF new, n
<1>4. Complete(new, After(p)) BY <1>1, <1>2, <1>3, Circle DEF Complete
<1>5. ELECTION(new) \in Message /\ Seen(p, ELECTION(new)) BY <1>1 DEF ELECTION, Message, Seen
<1>6. Sendable(ELECTION(new), p, After(p)) BY <1>4, <1>5 DEF Sendable, Sound, ELECTION
<1> QED BY <1>6 DEF new

LEMMA Begins == ASSUME up \subseteq Proc, NEW p \in Proc PROVE Sendable(ELECTION(<<p>>), p, After(p))
<1>1. <<>> \in Seq(Proc) /\ Complete(<<>>, p) /\ Append(<<>>, p) = <<p>> BY DEF Complete
<1> QED BY <1>1, Joins, Zenon

LEMMA Skips == ASSUME up \subseteq Proc, NEW p, NEW q \in Proc \ up, NEW m, Sendable(m, p, q)
               PROVE  Sendable(m, p, After(q))
<1>1. \A i \in DOMAIN m.list : m.list[i] \in Proc BY Shape DEF Sendable
<1> QED BY <1>1, Circle DEF Sendable, Sound, Complete

LEMMA Tells == ASSUME NEW w \in Proc, Top(w), NEW list \in Seq(Proc), NEW p, NEW q
               PROVE  Sendable(COORDINATOR(w, list), p, q)
  BY DEF Sendable, Sound, COORDINATOR, Message

\* The heart of the proof: a list that is back at p holds every process that is up.
LEMMA Winner == ASSUME up \subseteq Proc, NEW p \in Proc, NEW m \in Message, Seen(p, m), Complete(m.list, p)
                PROVE  LET w == Max(From(m.list, Place(m.list, p))) IN w \in Proc /\ Top(w)
<1> DEFINE i == Place(m.list, p)  S == From(m.list, i)
<1>1. i \in DOMAIN m.list /\ m.list[i] = p BY Zenon DEF Seen, Place
<1>2. up \subseteq S BY <1>1, Circle DEF Complete
<1>3. S \in SUBSET Proc /\ m.list[i] \in S
  <2>1. i \in i..Len(m.list) /\ \A j \in i..Len(m.list) : m.list[j] \in Proc BY <1>1, Shape
  <2> QED BY <2>1, Zenon DEF From
<1>4. Max(S) \in S /\ \A y \in S : Max(S) >= y BY <1>3, MaxOf, Zenon
<1> QED BY <1>2, <1>3, <1>4, Members DEF Top
-----------------------------------------------------------------------------
(* Each step keeps Inv.                                                    *)

\* AllSound, of the links ls part-way through a step.
Good(ls) == /\ ls \in Links(Message)
            /\ \A p, q \in Proc : p # q => \A m \in InFlight(ls, p, q) : Sound(m, p, q)

LEMMA Sends == ASSUME NEW ls, Good(ls), NEW p, NEW q, NEW m, Sendable(m, p, q)
               PROVE  Good(Send(ls, p, {q}, m))
  BY Sending DEF Good, Sendable

\* What each rule achieves.
Keeps == Inv' /\ Careful

LEMMA InvIsCommon == Inv => Common(Message) /\ WorldOK(Message) /\ up \subseteq Proc /\ link \in Links(Message)
  BY DEF Inv, TypeOK, Common, WorldOK, Links

LEMMA Takes == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Busy(p, q)
               PROVE  Good(Popped(p, q)) /\ Sendable(Oldest(p, q), p, q)
<1>1. link \in Links(Message) BY InvIsCommon
<1> QED BY <1>1, Popping DEF Good, Sendable, Inv, AllSound

LEMMA Steps == ASSUME Inv, Careful, Good(link') PROVE Keeps
<1>1. Common(Message)' /\ UNCHANGED up BY CarefulStep, InvIsCommon DEF Good, Careful
<1> QED BY <1>1 DEF Keeps, Inv, TypeOK, Common, Good, AllSound, Sound, Complete, Top

LEMMA Elects == ASSUME Inv, NEW p \in up, NEW ls, Good(ls), Elect(p, ls), UNCHANGED <<up, left>> PROVE Keeps
<1>1. Good(link') BY InvIsCommon, Begins, Sends DEF Elect, Pass
<1> QED BY <1>1, Steps DEF Elect, Careful

LEMMA Announces == ASSUME Inv, NEW p \in up, NEW ls, Good(ls), NEW m \in Message, Seen(p, m), Complete(m.list, p),
                          Announce(p, m, ls), UNCHANGED <<up, left>>
                   PROVE  Keeps
<1> DEFINE w == Max(From(m.list, Place(m.list, p)))
<1>1. p \in Proc /\ w \in Proc /\ Top(w) BY InvIsCommon, Winner
<1>2. Sendable(COORDINATOR(w, <<p>>), p, After(p)) BY <1>1, Tells
<1>3. Good(link') /\ Careful BY <1>1, <1>2, Sends DEF Announce, Pass, Careful
<1> QED BY <1>3, Steps

LEMMA Timeouts == ASSUME Inv, NEW p \in Proc, Start(p) \/ Timeout(p) PROVE Keeps
<1>1. p \in up /\ UNCHANGED <<up, left>> BY InvIsCommon, NoOtherFault DEF Start, Timeout, Suspect, Retry, Reassert, Timer
<1>2. Good(link) BY InvIsCommon DEF Inv, Good, AllSound
<1>3. CASE Reassert(p)
  <2>1. Top(p) BY <1>3 DEF Reassert, Fires, Inv, NamesTop, Phases, TimerFor
  <2>2. Sendable(COORDINATOR(p, <<p>>), p, After(p)) BY <2>1, Tells
  <2> QED BY <1>1, <1>2, <1>3, <2>2, Sends, Steps DEF Reassert, Pass, Careful
<1> QED BY <1>1, <1>2, <1>3, Elects DEF Start, Timeout, Suspect, Retry

LEMMA Deliveries == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q,
                           Join(p, q) \/ Decide(p, q) \/ Finish(p, q) \/ Refuse(p, q) \/ Follow(p, q)
                    PROVE  Keeps
<1> DEFINE m == Oldest(q, p)
<1>1. Busy(q, p) /\ p \in up /\ UNCHANGED <<up, left>> BY DEF Join, Decide, Finish, Refuse, Follow, Gets
<1>2. Good(Popped(q, p)) /\ m \in Message /\ Sound(m, q, p) BY <1>1, Takes DEF Sendable
<1>3. CASE Join(p, q)
  <2>1. up \subseteq Proc /\ Complete(m.list, p) BY <1>2, <1>3 DEF Inv, TypeOK, WorldOK, Join, Gets, Sound
  <2>2. Sendable(ELECTION(Append(m.list, p)), p, After(p)) BY <1>2, <2>1, Shape, Joins
  <2> QED BY <1>1, <1>2, <1>3, <2>2, Sends, Steps DEF Join, Pass, Careful
<1>4. CASE Decide(p, q) BY <1>1, <1>2, <1>4, Announces DEF Decide, Gets, Sound
<1>5. CASE Finish(p, q) \/ Refuse(p, q) BY <1>1, <1>2, <1>5, Steps, Elects DEF Finish, Refuse, Careful
<1>6. CASE Follow(p, q)
  <2>1. m.winner \in Proc /\ Top(m.winner) /\ Append(m.list, p) \in Seq(Proc)
    BY <1>2, <1>6, Shape DEF Follow, Gets, Sound
  <2>2. Good(link') BY <1>2, <1>6, <2>1, Tells, Sends DEF Follow, Pass
  <2> QED BY <1>1, <1>6, <2>1, <2>2, Steps DEF Follow, Careful
<1> QED BY <1>3, <1>4, <1>5, <1>6

LEMMA Bypasses == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Bypass(p, q) PROVE Keeps
<1> DEFINE m == Oldest(p, q)  ls == Returned(p, q)
<1>1. Busy(p, q) /\ p \in up /\ q \notin up /\ UNCHANGED <<up, left>> BY InvIsCommon, NoOtherFault DEF Bypass
<1>2. Good(ls) /\ Sendable(m, p, q) BY <1>1, Takes DEF Returned
<1>3. Sendable(m, p, After(q)) BY <1>1, <1>2, Skips DEF Inv, TypeOK, WorldOK
<1>4. CASE After(q) = p /\ m.kind = "election" BY <1>1, <1>2, <1>3, <1>4, Announces DEF Bypass, Sendable, Sound
<1> QED BY <1>1, <1>2, <1>3, <1>4, Sends, Steps DEF Bypass, Careful

LEMMA Invariance == (Init \/ Cold) /\ [][Next]_vars => []Inv /\ [][Careful \/ Environment]_vars
<1>1. Init \/ Cold => Inv BY Initially, CommonAtFirst DEF Inv, TypeOK, Common, AllSound
<1>2. ASSUME Inv, [Next]_vars PROVE Inv' /\ [Careful \/ Environment]_vars
  <2>1. CASE Environment
    <3>1. Common(Message)' /\ Removes BY <1>2, <2>1, InvIsCommon, Crashing
    <3> QED BY <1>2, <2>1, <3>1 DEF Inv, TypeOK, Common, Removes, AllSound, Sound, Complete, Top
  <2>2. CASE UNCHANGED vars
    BY <1>2, <2>2 DEF vars, Inv, TypeOK, WorldOK, NamesTop, Phases, Started, AllSound, Sound, Complete, Top
  <2> QED BY <1>2, <2>1, <2>2, Timeouts, Deliveries, Bypasses DEF Next, Deliver, Peers, Keeps
<1> QED BY <1>1, <1>2, PTL

THEOREM Safety == Spec \/ ColdSpec => [](SingleCoordinator /\ HighestWins)
<1>1. Inv => SingleCoordinator /\ HighestWins BY NamesTopIsEnough DEF Inv, TypeOK
<1> QED BY <1>1, Invariance, PTL DEF Spec, ColdSpec
=============================================================================
