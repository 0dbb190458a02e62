---------------------------- MODULE RingProgress ----------------------------
(***************************************************************************)
(* What single steps of Ring achieve once the crashes and the starts are   *)
(* over. RingConvergence draws the conclusion.                             *)
(***************************************************************************)
EXTENDS RingProof, ConvergenceFacts

\* A step after the last crash and the last start.
Steady == Inv /\ Inv' /\ Unstarted = {} /\ UNCHANGED up /\ Next

Remain(p, q) == /\ p \notin up /\ Busy(p, q) /\ UNCHANGED <<leader, timer>>
                /\ link' = Popped(p, q) \/ link' = [link EXCEPT ![p, q] = <<>>]

LEMMA SteadySteps ==
  ASSUME Steady
  PROVE  \E p \in Proc : Timeout(p) \/ \E q \in Proc : p # q /\ (Deliver(q, p) \/ Remain(q, p))
<1> USE InvIsCommon DEF Steady
<1>1. \A p \in Proc : ~Start(p) BY NoOtherFault DEF Start, Unstarted
<1>2. CASE Environment BY <1>2, Remains DEF Remain
<1> QED BY <1>1, <1>2 DEF Next, Peers

\* The five things that can become of the oldest message from q to p.
Skipped(q, p)  == /\ p \notin up /\ q \in up /\ After(p) # q /\ UNCHANGED <<leader, timer>>
                  /\ link' = Send(Popped(q, p), q, {After(p)}, Oldest(q, p))
Joined(q, p)   == /\ p \in up /\ Oldest(q, p).kind = "election" /\ ~Seen(p, Oldest(q, p)) /\ UNCHANGED <<leader, timer>>
                  /\ link' = Send(Popped(q, p), p, {After(p)}, ELECTION(Append(Oldest(q, p).list, p)))
Decided(q, p)  == \E a \in up, w \in Items(Oldest(q, p).list) :
                    /\ a = p \/ (p \notin up /\ a = After(p))
                    /\ Oldest(q, p).kind = "election" /\ Seen(a, Oldest(q, p)) /\ Adopt(a, w)
                    /\ link' = Send(Popped(q, p), a, {After(a)}, COORDINATOR(w, <<a>>))
Followed(q, p) == LET m == Oldest(q, p) IN
                  /\ p \in up /\ m.kind = "coordinator" /\ ~Seen(p, m) /\ Adopt(p, m.winner)
                  /\ link' = Send(Popped(q, p), p, {After(p)}, COORDINATOR(m.winner, Append(m.list, p)))
Finished(q, p) == Oldest(q, p).kind = "coordinator" /\ link' = Popped(q, p) /\ UNCHANGED <<leader, timer>>

LEMMA Lists == ASSUME NEW m \in Message
               PROVE  /\ m.kind \in {"election", "coordinator"} /\ m.list \in Seq(Proc) /\ Items(m.list) \subseteq Proc
                      /\ m.kind = "coordinator" => m.winner \in Proc
                      /\ \A p : Seen(p, m) <=> p \in Items(m.list)
<1>1. m.kind \in {"election", "coordinator"} BY DEF Message
<1>2. \A i \in DOMAIN m.list : m.list[i] \in Proc BY Shape
<1> QED BY <1>1, <1>2, Shape DEF Seen, Items

LEMMA Making ==
  ASSUME NEW list \in Seq(Proc), NEW p \in Proc
  PROVE  LET new == Append(list, p) IN
         /\ Items(new) = Items(list) \cup {p}
         /\ ELECTION(new) \in Message /\ ELECTION(new).kind = "election" /\ ELECTION(new).list = new
         /\ \A w \in Proc : /\ COORDINATOR(w, new) \in Message /\ COORDINATOR(w, new).kind = "coordinator"
                            /\ COORDINATOR(w, new).winner = w /\ COORDINATOR(w, new).list = new
  BY ItemsAppend DEF ELECTION, COORDINATOR, Message

LEMMA MakingAnew ==
  ASSUME NEW p \in Proc
  PROVE  /\ ELECTION(<<p>>) \in Message /\ ELECTION(<<p>>).kind = "election" /\ Items(ELECTION(<<p>>).list) = {p}
         /\ \A w \in Proc : /\ COORDINATOR(w, <<p>>) \in Message /\ COORDINATOR(w, <<p>>).kind = "coordinator"
                            /\ COORDINATOR(w, <<p>>).winner = w
<1>1. <<>> \in Seq(Proc) /\ Append(<<>>, p) = <<p>> /\ {} \cup {p} = {p} OBVIOUS
<1> QED BY <1>1, Making, ItemsEmpty

LEMMA Round == \A a \in Proc : After(a) \in Proc /\ After(a) # a
  BY Places, IsRing

LEMMA Between ==
  /\ \A a, z \in Proc : ~Before(a, z, z) /\ (a # z => Before(a, a, z))
  /\ \A a, u, z \in Proc : a # z /\ Before(After(a), u, z) => Before(a, u, z) /\ u # a
  BY Places DEF Before

LEMMA WinnerIsListed == ASSUME NEW m \in Message, NEW p, Seen(p, m)
                        PROVE  Max(From(m.list, Place(m.list, p))) \in Items(m.list)
<1> DEFINE i == Place(m.list, p)  S == From(m.list, i)
<1>1. i \in DOMAIN m.list BY Zenon DEF Seen, Place
<1>2. i \in i..Len(m.list) /\ i..Len(m.list) \subseteq DOMAIN m.list BY <1>1, Shape
<1>3. S # {} /\ S \subseteq Items(m.list) BY <1>2, Zenon DEF From, Items
<1> QED BY <1>3, Lists, MaxOf, Zenon

LEMMA Taking == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Busy(q, p)
                PROVE  LET m == Oldest(q, p) IN
                       /\ Popped(q, p) \in Links(Message) /\ m \in Message
                       /\ IF m.kind = "election" THEN Seen(q, m) ELSE p \in up => m.winner >= p
  BY Takes DEF Good, Sendable, Sound, Top

LEMMA Outcomes == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p)
                  PROVE  Busy(q, p) /\ (Skipped(q, p) \/ Joined(q, p) \/ Decided(q, p) \/ Followed(q, p) \/ Finished(q, p))
<1> DEFINE m == Oldest(q, p)
<1>1. Busy(q, p) BY DEF Deliver, Join, Decide, Finish, Refuse, Follow, Gets, Bypass, GetsBack
<1>2. m \in Message /\ IF m.kind = "election" THEN Seen(q, m) ELSE p \in up => m.winner >= p BY <1>1, Taking
<1>3. ~Refuse(p, q) BY <1>2, Lists, Members DEF Refuse, Gets
<1>4. Decide(p, q) => Decided(q, p) BY <1>2, WinnerIsListed, Zenon DEF Decide, Gets, Announce, Pass, Decided
<1>5. CASE Bypass(q, p)
  <2>1. q \in up /\ p \notin up /\ Returned(q, p) = Popped(q, p) BY <1>5, InvIsCommon, NoOtherFault DEF Bypass, Returned
  <2>2. Announce(q, m, Popped(q, p)) /\ After(p) = q /\ m.kind = "election" => Decided(q, p)
    BY <1>2, <2>1, WinnerIsListed DEF Announce, Pass, Decided
  <2> QED BY <1>1, <1>2, <1>5, <2>1, <2>2, Lists DEF Bypass, Skipped, Finished, local
<1> QED BY <1>1, <1>3, <1>4, <1>5 DEF Deliver, Join, Finish, Follow, Gets, Pass, Joined, Followed, Finished, local
-----------------------------------------------------------------------------
(* The fair steps are enabled. To have the prover find a next state, each  *)
(* proof puts those that the rules could give in a set S.                  *)

Arrives(p, q) == Arrival(p, q, Deliver(p, q))
RunsOut(p, t) == OnTime(p, t, Timeout(p))

CanArrive(p, q) == ENABLED <<Arrives(p, q)>>_vars
CanRunOut(p, t) == ENABLED <<RunsOut(p, t)>>_vars
CanStart(p)     == ENABLED <<Start(p) /\ left' = left>>_vars

ArrivesIn(p, q, S) == ENABLED (Arrives(p, q) /\ link' # link /\ vars' \in S)

LEMMA ArrivesAtAll == ASSUME NEW p, NEW q, NEW S PROVE ArrivesIn(p, q, S) => CanArrive(p, q)
<1> DEFINE A == Arrives(p, q) /\ link' # link /\ vars' \in S  B == <<Arrives(p, q)>>_vars
<1>1. A \in BOOLEAN OBVIOUS
<1>2. B \in BOOLEAN OBVIOUS
<1>3. A => B BY DEF vars
<1>4. ENABLED A => ENABLED B BY <1>1, <1>2, <1>3, ENABLEDaxioms
<1> QED BY <1>4 DEF ArrivesIn, CanArrive

\* On a ring of two, a step can take from a link and add to the same one.
LEMMA Replacing ==
  ASSUME link \in Links(Message), NEW q \in Proc, NEW p \in Proc, p # q, Busy(q, p), Oldest(q, p).kind = "election",
         NEW to, NEW n \in Message, n.kind # "election"
  PROVE  Send(Popped(q, p), q, to, n) # link
<1> DEFINE w == [l \in Link |-> [m \in Message |-> IF m.kind = "election" THEN 1 ELSE 0]]
           ls == Send(Popped(q, p), q, to, n)
<1>1. Popped(q, p) \in Links(Message) /\ Oldest(q, p) \in Message BY Popping
<1>2. 1 \in Nat /\ w[q, p][Oldest(q, p)] = 1 /\ \A a \in Proc : a # q => w[q, a][n] \in 0..(1 - 1) BY <1>1, InLink
<1> HIDE DEF w
<1>3. AddsLighter(Popped(q, p), ls, w, 1) BY <1>1, <1>2, AddsNothing, SendsLighter, Zenon
<1>4. FallsAt(RankOf(link, w, w), RankOf(ls, w, w), 1) BY <1>2, <1>3, MessageGoes
<1> QED BY <1>4, RankIsNatural DEF FallsAt

LEMMA Arriving == ASSUME NEW q \in Proc, NEW p \in Proc, p # q, Inv, Unstarted = {}, Busy(q, p) PROVE CanArrive(q, p)
<1> DEFINE m == Oldest(q, p)  ls == Popped(q, p)
           Won(a)    == Max(From(m.list, Place(m.list, a)))
           Told(a)   == Send(ls, a, {After(a)}, COORDINATOR(Won(a), <<a>>))
           joined    == Send(ls, p, {After(p)}, ELECTION(Append(m.list, p)))
           followed  == Send(ls, p, {After(p)}, COORDINATOR(m.winner, Append(m.list, p)))
           skipped   == Send(ls, q, {After(p)}, m)
<1>1. m \in Message /\ ls \in Links(Message) /\ IF m.kind = "election" THEN Seen(q, m) ELSE p \in up => m.winner >= p
  BY Taking
<1>2. m.kind \in {"election", "coordinator"} /\ (p \in up => Started(p)) BY <1>1, Lists DEF Unstarted
<1>3. ls # link /\ Told(p) # link /\ joined # link /\ followed # link /\ skipped # link
  <2>1. ls[q, p] # link[q, p] /\ \A a, to, n : a # q \/ p \notin to => Send(ls, a, to, n)[q, p] = ls[q, p]
    BY InvIsCommon, Taken
  <2> QED BY <2>1, Round
<1>4. m.kind = "election" => Told(q) # link
  <2>1. m.kind = "election" => Won(q) \in Proc BY <1>1, WinnerIsListed, Lists
  <2>2. \A w \in Proc : COORDINATOR(w, <<q>>) \in Message /\ COORDINATOR(w, <<q>>).kind # "election" BY MakingAnew
  <2> QED BY <1>1, <2>1, <2>2, InvIsCommon, Replacing, Zenon
<1>5. PICK S : S = {Stay(ls), Stay(joined), Stay(skipped), Go(p, m.winner, TimerFor(p, m.winner), followed),
                    Go(p, Won(p), TimerFor(p, Won(p)), Told(p)), Go(q, Won(q), TimerFor(q, Won(q)), Told(q))}
  BY Zenon
<1>6. ArrivesIn(q, p, S)
  BY <1>1, <1>2, <1>3, <1>4, <1>5, ExpandENABLED, SMT
  DEF ArrivesIn, Stay, Go, Arrives, Arrival, Deliver, Vanish, Join, Decide, Finish, Refuse, Follow, Bypass,
      Gets, GetsBack, Returned, Spend, Pass, Elect, Announce, Adopt, Await, Become, vars, local
<1> QED BY <1>6, ArrivesAtAll

RunsOutIn(p, t, S) == ENABLED (RunsOut(p, t) /\ link' # link /\ vars' \in S)
StartsIn(p, S)     == ENABLED (Start(p) /\ left' = left /\ link' # link /\ vars' \in S)

LEMMA RunsOutAtAll == ASSUME NEW p, NEW t, NEW S PROVE RunsOutIn(p, t, S) => CanRunOut(p, t)
<1> DEFINE A == RunsOut(p, t) /\ link' # link /\ vars' \in S  B == <<RunsOut(p, t)>>_vars
<1>1. A \in BOOLEAN OBVIOUS
<1>2. B \in BOOLEAN OBVIOUS
<1>3. A => B BY DEF vars
<1>4. ENABLED A => ENABLED B BY <1>1, <1>2, <1>3, ENABLEDaxioms
<1> QED BY <1>4 DEF RunsOutIn, CanRunOut

LEMMA StartsAtAll == ASSUME NEW p, NEW S PROVE StartsIn(p, S) => CanStart(p)
<1> DEFINE A == Start(p) /\ left' = left /\ link' # link /\ vars' \in S  B == <<Start(p) /\ left' = left>>_vars
<1>1. A \in BOOLEAN OBVIOUS
<1>2. B \in BOOLEAN OBVIOUS
<1>3. A => B BY DEF vars
<1>4. ENABLED A => ENABLED B BY <1>1, <1>2, <1>3, ENABLEDaxioms
<1> QED BY <1>4 DEF StartsIn, CanStart

LEMMA Acting == ASSUME NEW p \in Proc, Inv
                PROVE  /\ \A t \in Firing \ {"heartbeat"} : timer[p] = t /\ Due(p) => CanRunOut(p, t)
                       /\ p \in Unstarted => CanStart(p)
<1> DEFINE sent == Pass(link, p, ELECTION(<<p>>))
<1>1. sent # link
  <2>1. <<p, After(p)>> \in Link /\ link[p, After(p)] \in Seq(Message) BY Round, InLink, InvIsCommon DEF Links
  <2>2. Len(sent[p, After(p)]) = Len(link[p, After(p)]) + 1 BY <2>1, MakingAnew, IsRing DEF Pass, Send
  <2> QED BY <2>1, <2>2
<1>2. PICK S : S = {Go(p, Nobody, "result", sent)} BY Zenon
<1> USE DEF Go, Elect, Await, Become, Spend, vars, local
<1>3. ASSUME NEW t \in {"silence", "result"}, CanFire(t), timer[p] = t, Due(p) PROVE RunsOutIn(p, t, S)
  BY <1>1, <1>2, <1>3, ExpandENABLED, SMT DEF RunsOutIn, RunsOut, OnTime, Timeout, Suspect, Retry, Reassert, Fires
<1>4. ASSUME p \in up, timer[p] = "none", up \cup {p} = up PROVE StartsIn(p, S)
  BY <1>1, <1>2, <1>4, ExpandENABLED, SMT DEF StartsIn, Start, Starts, Started
<1> QED BY <1>3, <1>4, IsRing, RunsOutAtAll, StartsAtAll DEF Firing, CanFire, Timer, Unstarted, Started

LEMMA Starting == ASSUME NEW p \in Proc, Inv, Start(p) PROVE p \notin Unstarted'
  BY InvIsCommon, Becoming DEF Start, Elect, Await, Unstarted, Started
-----------------------------------------------------------------------------
(* 1. Until the world is quiet, each step lowers a rank.                   *)

\* A bound on the hops that m, on its way from p to q, has left. It can join
\* each id that it lacks, and between two of those it can skip until it is back at p.
Distance(q, p) == (IF Place(Ids, q) < Place(Ids, p) THEN 0 ELSE Len(Ids)) + (Place(Ids, p) - Place(Ids, q))
Lacking(m)     == Cardinality(Proc \ Items(m.list))
Hops(p, q, m)  == Lacking(m) * Len(Ids) + Distance(q, p)
MostHops       == Cardinality(Proc) * Len(Ids) + Len(Ids)

\* The message can make a process follow one that is down.
Stale(m) == IF m.kind = "election" THEN ~(Items(m.list) \subseteq up) ELSE m.winner \notin up

\* Each thing is heavier than all that it can cause: a stale ELECTION, a stale
\* COORDINATOR, an Orphan, a fresh ELECTION, a fresh COORDINATOR.
Class(m) == IF m.kind = "election" THEN (IF Stale(m) THEN 3 * MostHops + 1 ELSE MostHops)
                                   ELSE (IF Stale(m) THEN 2 * MostHops + 1 ELSE 0)

Weight(p, q, m) == Class(m) + Hops(p, q, m)
MessageWeight   == [l \in Link |-> [m \in Message |-> Weight(l[1], l[2], m)]]
TimerWeight     == [p \in Proc |-> IF Orphan(p) THEN 2 * MostHops + 1 ELSE 0]
Heaviest        == 4 * MostHops + 1
Rank            == RankOf(link, MessageWeight, TimerWeight)

LEMMA Hopping ==
  /\ MostHops \in Nat
  /\ \A p, q \in Proc : \A m : Hops(p, q, m) \in 1..MostHops
  /\ \A p, q \in Proc : \A m : p # q /\ After(q) # p => Hops(p, After(q), m) < Hops(p, q, m)
  /\ \A p, q, a, b \in Proc : \A m, n : Lacking(n) < Lacking(m) => Hops(a, b, n) < Hops(p, q, m)
<1>1. Cardinality(Proc) \in Nat /\ \A m : Lacking(m) \in Nat /\ Lacking(m) <= Cardinality(Proc)
  BY Members, Smaller, Zenon DEF Lacking
<1>2. /\ Len(Ids) \in Nat /\ \A p, q \in Proc : Distance(q, p) \in 1..Len(Ids) /\ After(q) \in Proc
      /\ \A p, q \in Proc : p # q /\ After(q) # p => Distance(After(q), p) < Distance(q, p)
  BY Places DEF Distance
<1> DEFINE Times(x) == x * Len(Ids)
<1>3. \A x, y \in Nat : Times(x) \in Nat /\ (x <= y => Times(x) <= Times(y)) /\ (x < y => Times(x) + Len(Ids) <= Times(y))
  <2>1. Len(Ids) \in Nat BY Places
  <2> QED BY <2>1
<1>4. MostHops = Times(Cardinality(Proc)) + Len(Ids) /\ \A p, q, m : Hops(p, q, m) = Times(Lacking(m)) + Distance(q, p)
  BY Zenon DEF MostHops, Hops
<1> HIDE DEF Times
<1> QED BY <1>1, <1>2, <1>3, <1>4

LEMMA Weighing == ASSUME NEW p \in Proc, NEW q \in Proc, NEW m \in Message
                  PROVE  /\ Weight(p, q, m) \in Nat /\ Weight(p, q, m) \in 1..Heaviest
                         /\ p # q => MessageWeight[p, q][m] = Weight(p, q, m)
<1>1. MostHops \in Nat /\ Hops(p, q, m) \in 1..MostHops BY Hopping
<1>2. p # q => MessageWeight[p, q][m] = Weight(p, q, m) BY InLink DEF MessageWeight
<1>3. Class(m) \in 0..(3 * MostHops + 1) /\ Heaviest = (3 * MostHops + 1) + MostHops BY <1>1 DEF Class, Heaviest
<1> QED BY <1>1, <1>2, <1>3 DEF Weight

LEMMA SendsLightly ==
  ASSUME NEW ls \in Links(Message), NEW k \in Nat, NEW p \in Proc, NEW q \in Proc, NEW m \in Message, Weight(p, q, m) < k
  PROVE  AddsLighter(ls, Send(ls, p, {q}, m), MessageWeight, k)
<1>1. \A r \in Proc : r \in {q} /\ r # p => MessageWeight[p, r][m] \in 0..(k - 1) BY Weighing
<1> QED BY <1>1, AddsNothing, SendsLighter, Zenon

LEMMA AnnouncesLightly ==
  ASSUME NEW p \in Proc, NEW q \in Proc, NEW m \in Message, m.kind = "election", NEW a \in Proc, NEW w \in Items(m.list)
  PROVE  /\ Weight(a, After(a), COORDINATOR(w, <<a>>)) < Weight(q, p, m)
         /\ w \notin up => 2 * MostHops + 1 < Weight(q, p, m)
<1> DEFINE n == COORDINATOR(w, <<a>>)
<1>1. n.kind = "coordinator" /\ n.winner = w BY DEF COORDINATOR
<1>2. MostHops \in Nat /\ Hops(q, p, m) \in 1..MostHops /\ Hops(a, After(a), n) \in 1..MostHops BY Hopping, Round, Zenon
<1> QED BY <1>1, <1>2 DEF Weight, Class, Stale

Lowers == \E k \in 0..Heaviest : FallsAt(Rank, RankOf(link', MessageWeight, TimerWeight'), k)

LEMMA TimeoutsLower == ASSUME Inv, ~Quiet, NEW p \in Proc, Timeout(p) PROVE Lowers
<1> USE InvIsCommon
<1> DEFINE k == TimerWeight[p]  m == ELECTION(<<p>>)
<1>1. p \in up /\ UNCHANGED up /\ Due(p) BY NoOtherFault DEF Timeout, Suspect, Retry, Reassert, Timer
<1>2. Orphan(p) /\ Elect(p, link) BY <1>1 DEF Timeout, Suspect, Retry, Reassert, Fires, Due, Orphan
<1>3. After(p) \in Proc /\ MostHops \in Nat /\ Hops(p, After(p), m) \in 1..MostHops BY Hopping, Round, Zenon
<1>4. k \in Nat /\ k \in 0..Heaviest /\ m \in Message /\ Weight(p, After(p), m) < k
  BY <1>1, <1>2, <1>3, MakingAnew DEF TimerWeight, Heaviest, Weight, Class, Stale
<1>5. AddsLighter(link, link', MessageWeight, k) BY <1>2, <1>3, <1>4, SendsLightly DEF Elect, Pass
<1>6. TimerWeight'[p] \in 0..(k - 1) /\ \A a \in Proc : a # p => TimerWeight'[a] = TimerWeight[a]
  BY <1>1, <1>2, <1>3 DEF WorldOK, Elect, Await, Become, TimerWeight, Orphan
<1> QED BY <1>4, <1>5, <1>6, TimerGoes, Zenon DEF Lowers, Rank

LEMMA DeliveriesLower ==
  ASSUME Inv, UNCHANGED up, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) \/ Remain(q, p)
  PROVE  Lowers
<1> DEFINE m == Oldest(q, p)  k == Weight(q, p, m)
           Light  == AddsLighter(Popped(q, p), link', MessageWeight, k)
           Timers == \A a \in Proc : TimerWeight'[a] = TimerWeight[a] \/ TimerWeight'[a] \in 0..(k - 1)
<1>1. Busy(q, p) /\ WorldOK(Message) /\ up \subseteq Proc /\ link \in Links(Message) BY Outcomes, InvIsCommon DEF Remain
<1>2. m \in Message /\ Popped(q, p) \in Links(Message) /\ After(p) \in Proc BY <1>1, Taking, Round
<1>3. k \in Nat /\ k \in 0..Heaviest /\ k >= 1 /\ MessageWeight[q, p][m] = k /\ MostHops \in Nat BY <1>2, Weighing, Hopping
<1>4. UNCHANGED <<leader, timer>> => Timers BY DEF TimerWeight, Orphan
<1>5. ASSUME NEW a \in Proc, NEW w, Adopt(a, w), w \notin up => 2 * MostHops + 1 < k PROVE Timers
  BY <1>1, <1>3, <1>5 DEF WorldOK, Adopt, Become, TimerWeight, Orphan
<1>6. ASSUME NEW n, n.kind = m.kind, Stale(n) <=> Stale(m), Items(n.list) = Items(m.list) \cup {p}, ~Seen(p, m)
      PROVE  Weight(p, After(p), n) < k
  <2>1. Proc \ Items(n.list) \subseteq Proc \ Items(m.list) /\ Proc \ Items(n.list) # Proc \ Items(m.list)
    BY <1>2, <1>6, Lists
  <2>2. IsFiniteSet(Proc \ Items(m.list)) BY Members, FS_Subset, Zenon
  <2>3. Lacking(n) < Lacking(m) BY <2>1, <2>2, Smaller, Zenon DEF Lacking
  <2> QED BY <1>2, <1>6, <2>3, Hopping DEF Weight, Class
<1>7. ASSUME Skipped(q, p) PROVE Light /\ Timers
  <2>1. Weight(q, After(p), m) < k BY <1>2, <1>7, Hopping DEF Skipped, Weight, Class
  <2> QED BY <1>2, <1>3, <1>4, <1>7, <2>1, SendsLightly DEF Skipped
<1>8. ASSUME Joined(q, p) PROVE Light /\ Timers
  <2> DEFINE n == ELECTION(Append(m.list, p))
  <2>1. n \in Message /\ n.kind = "election" /\ Items(n.list) = Items(m.list) \cup {p} BY <1>2, Lists, Making
  <2>2. Weight(p, After(p), n) < k BY <1>6, <1>8, <2>1 DEF Joined, Stale
  <2> QED BY <1>2, <1>3, <1>4, <1>8, <2>1, <2>2, SendsLightly DEF Joined
<1>9. ASSUME Decided(q, p) PROVE Light /\ Timers
  <2>1. PICK a \in Proc, w \in Items(m.list) :
          m.kind = "election" /\ Adopt(a, w) /\ link' = Send(Popped(q, p), a, {After(a)}, COORDINATOR(w, <<a>>))
    BY <1>1, <1>9 DEF Decided
  <2>2. After(a) \in Proc /\ COORDINATOR(w, <<a>>) \in Message BY <1>2, Round, Lists, MakingAnew
  <2>3. Weight(a, After(a), COORDINATOR(w, <<a>>)) < k /\ (w \notin up => 2 * MostHops + 1 < k)
    BY <1>2, <2>1, AnnouncesLightly
  <2> QED BY <1>2, <1>3, <1>5, <2>1, <2>2, <2>3, SendsLightly
<1>10. ASSUME Followed(q, p) PROVE Light /\ Timers
  <2> DEFINE n == COORDINATOR(m.winner, Append(m.list, p))
  <2>1. n \in Message /\ n.kind = "coordinator" /\ n.winner = m.winner /\ Items(n.list) = Items(m.list) \cup {p}
    BY <1>2, <1>10, Lists, Making DEF Followed
  <2>2. Weight(p, After(p), n) < k BY <1>6, <1>10, <2>1 DEF Followed, Stale
  <2>3. m.winner \notin up => 2 * MostHops + 1 < k BY <1>10, Hopping DEF Followed, Weight, Class, Stale
  <2> QED BY <1>2, <1>3, <1>5, <1>10, <2>1, <2>2, <2>3, SendsLightly DEF Followed
<1>11. Timers /\ (Light \/ link' = [link EXCEPT ![q, p] = <<>>])
  BY <1>4, <1>7, <1>8, <1>9, <1>10, Outcomes, AddsNothing DEF Finished, Remain
<1> QED BY <1>1, <1>3, <1>11, MessageGoes, Zenon DEF Lowers, Rank

LEMMA RankFalls ==
  /\ Inv => Heaviest \in Nat /\ \A k \in Nat : Rank[k] \in Nat
  /\ [vars' # vars]_Rank
  /\ Steady /\ ~Quiet => \E k \in 0..Heaviest : FallsAt(Rank, Rank', k)
<1>1. Inv => Heaviest \in Nat /\ \A k \in Nat : Rank[k] \in Nat BY InvIsCommon, RankIsNatural, Hopping DEF Rank, Heaviest
<1>2. UNCHANGED up => UNCHANGED MessageWeight BY DEF MessageWeight, Weight, Class, Stale
<1>3. UNCHANGED <<up, leader, timer>> => UNCHANGED TimerWeight BY DEF TimerWeight, Orphan
<1>4. Steady /\ ~Quiet => Lowers BY SteadySteps, TimeoutsLower, DeliveriesLower DEF Steady
<1> QED BY <1>1, <1>2, <1>3, <1>4 DEF vars, Steady, Lowers, Rank
-----------------------------------------------------------------------------
(* 2. After a quiet moment, a process that is served stays served, and one *)
(* that is not is served by its own next timeout.                          *)

\* Nothing in flight is stale, or from a process that is down.
Calm == \A p, q \in Proc : p # q => \A m \in InFlight(link, p, q) : p \in up /\ ~Stale(m)

\* Of the ids in the ELECTION m, which is on its way to q, it will meet p first.
Returns(m, q, p) == m.kind = "election" /\ p \in Items(m.list) /\ \A u \in Items(m.list) : ~Before(q, u, p)

\* Process p names one that is up, or will when its ELECTION is back.
Served(p) == leader[p] \in up \/ \E a, b \in Proc : a # b /\ \E m \in InFlight(link, a, b) : Returns(m, b, p)

Unserved == {p \in up : ~Served(p)}

Keeping == Calm' /\ (\A a \in up : Served(a) => Served(a)') /\ (Over => Over')

LEMMA Passing ==
  ASSUME NEW ls \in Links(Message), NEW p \in Proc, NEW q \in Proc, p # q, NEW m \in Message, link' = Send(ls, p, {q}, m)
  PROVE  \A a, b \in Proc : a # b => \A x :
           x \in InFlight(link', a, b) <=> x \in InFlight(ls, a, b) \/ (x = m /\ a = p /\ b = q)
  BY Sending, IsRing

LEMMA TimeoutsServe == ASSUME Inv, NEW p \in Proc, Timeout(p) PROVE Served(p)' /\ (Calm => Keeping)
<1>1. p \in up /\ UNCHANGED up /\ WorldOK(Message) /\ up \subseteq Proc /\ link \in Links(Message)
  BY InvIsCommon, NoOtherFault DEF Timeout, Suspect, Retry, Reassert, Timer
<1>2. After(p) \in Proc /\ After(p) # p /\ ~Before(After(p), p, p) BY Round, Between, Zenon
<1> DEFINE Adds(m) == \A a, b \in Proc : a # b => \A x :
                        x \in InFlight(link', a, b) <=> x \in InFlight(link, a, b) \/ (x = m /\ a = p /\ b = After(p))
<1>3. CASE Suspect(p) \/ Retry(p)
  <2> DEFINE m == ELECTION(<<p>>)
  <2>1. ~Over BY <1>3, InvIsCommon, OverTimers DEF Suspect, Retry, Timer
  <2>2. m \in Message /\ ~Stale(m) /\ Returns(m, After(p), p) BY <1>1, <1>2, MakingAnew DEF Stale, Returns
  <2>3. Adds(m) BY <1>1, <1>2, <1>3, <2>2, Passing DEF Suspect, Retry, Elect, Pass
  <2>4. \A a \in Proc : a # p => leader'[a] = leader[a] BY <1>1, <1>3, Becoming DEF Suspect, Retry, Elect, Await
  <2>5. Served(p)' BY <1>2, <2>2, <2>3, Zenon DEF Served
  <2> QED BY <1>1, <2>1, <2>2, <2>3, <2>4, <2>5 DEF Keeping, Calm, Served, Stale
<1>4. CASE Reassert(p)
  <2> DEFINE m == COORDINATOR(p, <<p>>)
  <2>1. Heartbeats /\ leader[p] = p /\ UNCHANGED leader BY <1>4 DEF Reassert, Fires, CanFire, Inv, Phases, TimerFor, local
  <2>2. m \in Message /\ ~Stale(m) /\ m.kind = "coordinator" BY <1>1, MakingAnew DEF Stale
  <2>3. Adds(m) BY <1>1, <1>2, <1>4, <2>2, Passing DEF Reassert, Pass
  <2> QED BY <1>1, <2>1, <2>2, <2>3 DEF Keeping, Calm, Served, Stale, Over
<1> QED BY <1>3, <1>4 DEF Timeout

LEMMA DeliveriesServe == ASSUME Steady, Calm, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) PROVE Keeping
<1> DEFINE m == Oldest(q, p)
<1>1. Inv /\ UNCHANGED up /\ WorldOK(Message) /\ up \subseteq Proc /\ link \in Links(Message) /\ Busy(q, p)
  BY InvIsCommon, Outcomes DEF Steady
<1>2. m \in Message /\ Popped(q, p) \in Links(Message) /\ After(p) \in Proc /\ After(p) # p BY <1>1, Taking, Round
<1>3. \A a, b \in Proc : a # b => \A x :
        x \in InFlight(link, a, b) <=> x \in InFlight(Popped(q, p), a, b) \/ (x = m /\ a = q /\ b = p)
  BY <1>1, Popping
<1>4. ~Stale(m) /\ Items(m.list) \subseteq Proc /\ \A a : Seen(a, m) <=> a \in Items(m.list) BY <1>2, <1>3, Lists DEF Calm
\* It is enough that a message n from a to b takes over what m was for.
<1>5. ASSUME NEW a \in up, NEW b \in Proc, a # b, NEW n \in Message, link' = Send(Popped(q, p), a, {b}, n),
             ~Stale(n), m.kind = "coordinator" => n.kind = "coordinator",
             \A r \in up : leader[r] \in up => leader'[r] \in up,
             \A r \in up : Returns(m, p, r) => leader'[r] \in up \/ Returns(n, b, r)
      PROVE  Keeping
  <2>1. \A c, d \in Proc : c # d => \A x :
          x \in InFlight(link', c, d) <=> x \in InFlight(Popped(q, p), c, d) \/ (x = n /\ c = a /\ d = b)
    BY <1>1, <1>2, <1>5, Passing
  <2>2. Calm' BY <1>1, <1>3, <1>5, <2>1 DEF Calm, Stale
  <2>3. \A r \in up : Served(r) => Served(r)' BY <1>1, <1>3, <1>5, <2>1 DEF Served
  <2>4. Over => Over' BY <1>1, <1>3, <1>5, <2>1 DEF Over
  <2> QED BY <2>2, <2>3, <2>4 DEF Keeping
<1>6. CASE Skipped(q, p)
  <2>1. \A r \in up : Returns(m, p, r) => Returns(m, After(p), r) BY <1>1, <1>4, <1>6, Between DEF Skipped, Returns
  <2> QED BY <1>2, <1>4, <1>5, <1>6, <2>1 DEF Skipped
<1>7. CASE Joined(q, p)
  <2> DEFINE n == ELECTION(Append(m.list, p))
  <2>1. n \in Message /\ n.kind = "election" /\ Items(n.list) = Items(m.list) \cup {p} BY <1>2, Lists, Making
  <2>2. ~Stale(n) /\ \A r \in up : Returns(m, p, r) => Returns(n, After(p), r)
    BY <1>1, <1>4, <1>7, <2>1, Between DEF Joined, Returns, Stale
  <2> QED BY <1>2, <1>5, <1>7, <2>1, <2>2 DEF Joined
<1>8. CASE Decided(q, p)
  <2>1. PICK a \in up, w \in Items(m.list) :
          /\ a = p \/ (p \notin up /\ a = After(p))
          /\ m.kind = "election" /\ Seen(a, m) /\ Adopt(a, w)
          /\ link' = Send(Popped(q, p), a, {After(a)}, COORDINATOR(w, <<a>>))
    BY <1>8 DEF Decided
  <2>2. w \in up /\ COORDINATOR(w, <<a>>) \in Message /\ ~Stale(COORDINATOR(w, <<a>>)) /\ After(a) \in Proc /\ After(a) # a
    BY <1>1, <1>4, <2>1, MakingAnew, Round DEF Stale
  <2>3. ASSUME NEW r \in up, r # a PROVE ~Returns(m, p, r)
    <3>1. a \in Proc /\ r \in Proc /\ a \in Items(m.list) BY <1>1, <1>4, <2>1
    <3>2. Before(a, a, r) /\ (a = p \/ (a = After(p) /\ p # r)) BY <2>1, <2>3, <3>1, Between
    <3>3. Before(p, a, r) BY <3>1, <3>2, Between
    <3> QED BY <3>1, <3>3 DEF Returns
  <2>4. \A r \in up : leader'[r] = IF r = a THEN w ELSE leader[r] BY <1>1, <2>1, Becoming DEF Adopt
  <2> QED BY <1>5, <2>1, <2>2, <2>3, <2>4
<1>9. CASE Followed(q, p)
  <2> DEFINE n == COORDINATOR(m.winner, Append(m.list, p))
  <2>1. n \in Message /\ n.kind = "coordinator" /\ ~Stale(n) /\ m.winner \in up
    BY <1>2, <1>4, <1>9, Lists, Making DEF Followed, Stale
  <2>2. \A r \in up : leader'[r] = IF r = p THEN m.winner ELSE leader[r] BY <1>1, <1>9, Becoming DEF Followed, Adopt
  <2> QED BY <1>2, <1>5, <1>9, <2>1, <2>2 DEF Followed, Returns
<1>10. CASE Finished(q, p) BY <1>1, <1>3, <1>10 DEF Finished, Keeping, Calm, Stale, Served, Returns, Over
<1> QED BY <1>1, <1>6, <1>7, <1>8, <1>9, <1>10, Outcomes

LEMMA StepsServe == Calm /\ [Steady]_vars => Keeping /\ UNCHANGED up
<1> HAVE Calm /\ [Steady]_vars
<1>1. CASE UNCHANGED vars BY <1>1 DEF vars, Keeping, Calm, Stale, Served, Over
<1>2. CASE Steady
  <2>1. \A p, q \in Proc : p # q => ~Remain(p, q) BY <1>2, InvIsCommon, Idle DEF Steady, Remain, Calm
  <2> QED BY <1>2, <2>1, SteadySteps, TimeoutsServe, DeliveriesServe DEF Steady
<1> QED BY <1>1, <1>2

LEMMA StaysServed == Calm /\ [Steady]_vars => Calm' /\ Unserved' \subseteq Unserved
  BY StepsServe DEF Keeping, Unserved

\* The turn of p has come.
Turn(p) == p \in Unserved /\ \A q \in Unserved : p >= q

LEMMA Serving == ASSUME NEW p \in Proc
                 PROVE  /\ Inv /\ Unstarted = {} /\ Quiet /\ Turn(p) => timer[p] \in {"silence", "result"} /\ Due(p)
                        /\ Inv /\ Inv' /\ Turn(p) /\ Timeout(p) => p \notin Unserved'
  BY TimeoutsServe, InvIsCommon, QuietTimers DEF Turn, Unserved, Served
-----------------------------------------------------------------------------
(* 3. Once all are served, the next quiet moment ends the elections.       *)

LEMMA AtQuiet == Inv /\ Quiet => Calm /\ (Unserved = {} => Over)
  BY InvIsCommon, QuietLinks DEF Calm, Over, Unserved, Served

LEMMA StaysOver == Calm /\ Over /\ [Steady]_vars => Over'
  BY StepsServe DEF Keeping
=============================================================================
