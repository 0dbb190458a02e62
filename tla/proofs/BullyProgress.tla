---------------------------- MODULE BullyProgress ---------------------------
(***************************************************************************)
(* What single steps of Bully achieve once the crashes and the starts are  *)
(* over. BullyConvergence draws the conclusion.                            *)
(***************************************************************************)
EXTENDS BullyProof, ConvergenceFacts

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

LEMMA Taking ==
  ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Busy(q, p)
  PROVE  /\ p \in up /\ Oldest(q, p) \in Message
         /\ Popped(q, p) \in Links(Message) /\ Answered(p, q) \in Links(Message)
<1>1. Popped(q, p) \in Links(Message) /\ Oldest(q, p) \in Message BY InvIsCommon, Popping
<1>2. p \in up BY InvIsCommon, Idle DEF Inv, Directed
<1> QED BY <1>1, <1>2, Kinds, Sending DEF Answered
-----------------------------------------------------------------------------
(* 1. Until the world is quiet, each step lowers a rank.                   *)

\* Each thing is heavier than all that it can cause.
MessageWeight == [l \in Link |-> [m \in Message |->
                   IF m = COORDINATOR /\ l[1] \notin up THEN Max(Proc) + 5
                   ELSE IF m = ELECTION THEN (Max(Proc) - l[2]) + 3 ELSE 1]]
TimerWeight   == [p \in Proc |-> IF Orphan(p) THEN Max(Proc) + 4 ELSE IF timer[p] = "answer" THEN 2 ELSE 0]
Heaviest      == Max(Proc) + 5
Rank          == RankOf(link, MessageWeight, TimerWeight)

LEMMA Weighing ==
  /\ Max(Proc) \in Nat /\ \A p \in Proc : p \in Nat /\ p <= Max(Proc)
  /\ \A p, q \in Proc : p # q => /\ MessageWeight[p, q][ELECTION] = (Max(Proc) - q) + 3
                                 /\ MessageWeight[p, q][OK] = 1
                                 /\ MessageWeight[p, q][COORDINATOR] = IF p \in up THEN 1 ELSE Max(Proc) + 5
<1>1. Max(Proc) \in Proc /\ \A p \in Proc : Max(Proc) >= p BY Members, MaxOf
<1> QED BY <1>1, Members, Kinds, InLink DEF MessageWeight

\* The step adds to the links `base` only what is lighter than k, and leaves p so.
Leaves(p, base, k) == /\ AddsLighter(base, link', MessageWeight, k)
                      /\ TimerWeight'[p] \in 0..(k - 1)
                      /\ \A a \in Proc : a # p => TimerWeight'[a] = TimerWeight[a]

LEMMA WinsLightly ==
  ASSUME Inv, UNCHANGED up, NEW p \in up, NEW k \in Nat, k >= 2, NEW base, NEW ls \in Links(Message),
         AddsLighter(base, ls, MessageWeight, k), Win(p, ls)
  PROVE  Leaves(p, base, k)
<1> USE InvIsCommon
<1>1. p \in Proc /\ COORDINATOR \in Message BY Kinds
<1>2. \A q \in Proc : q # p => MessageWeight[p, q][COORDINATOR] \in 0..(k - 1) BY Weighing
<1>3. AddsLighter(base, link', MessageWeight, k) BY <1>1, <1>2, SendsLighter DEF Win
<1> QED BY <1>3 DEF Leaves, WorldOK, Win, Adopt, Become, TimerFor, TimerWeight, Orphan

LEMMA ElectsLightly ==
  ASSUME Inv, UNCHANGED up, NEW p \in up, NEW k \in Nat, k >= (Max(Proc) - p) + 3, NEW base, NEW ls \in Links(Message),
         AddsLighter(base, ls, MessageWeight, k), Elect(p, ls)
  PROVE  Leaves(p, base, k)
<1> USE InvIsCommon
<1>1. p \in Proc /\ ELECTION \in Message /\ k >= 3 BY Kinds, Weighing
<1>2. CASE Win(p, ls) BY <1>1, <1>2, WinsLightly
<1> DEFINE higher == {q \in Proc : q > p}
<1>3. CASE Await(p, "answer") /\ link' = Send(ls, p, higher, ELECTION)
  <2>1. \A q \in Proc : q \in higher /\ q # p => MessageWeight[p, q][ELECTION] \in 0..(k - 1) BY Weighing
  <2> HIDE DEF higher
  <2>2. AddsLighter(base, link', MessageWeight, k) BY <1>1, <1>3, <2>1, SendsLighter
  <2> QED BY <1>1, <1>3, <2>2 DEF Leaves, WorldOK, Await, Become, TimerWeight, Orphan
<1> QED BY <1>2, <1>3, Zenon DEF Elect

Lowers == \E k \in 0..Heaviest : FallsAt(Rank, RankOf(link', MessageWeight, TimerWeight'), k)

LEMMA TimeoutsLower == ASSUME Inv, ~Quiet, NEW p \in Proc, Timeout(p) PROVE Lowers
<1> USE InvIsCommon
<1> DEFINE k == TimerWeight[p]
<1>1. p \in up /\ UNCHANGED up /\ Due(p) BY NoOtherFault DEF Timeout, Suspect, Retry, Claim, Reassert, Timer
<1>2. (Orphan(p) /\ Elect(p, link)) \/ (timer[p] = "answer" /\ Win(p, link))
  BY <1>1 DEF Timeout, Suspect, Retry, Claim, Reassert, Fires, Due, Orphan
<1>3. /\ k \in 0..Heaviest /\ k \in Nat
      /\ (k >= (Max(Proc) - p) + 3 /\ Elect(p, link)) \/ (k >= 2 /\ Win(p, link))
  BY <1>2, Weighing DEF TimerWeight, Heaviest, Orphan
<1> HIDE DEF k
<1>4. Leaves(p, link, k) BY <1>1, <1>3, AddsNothing, WinsLightly, ElectsLightly
<1> QED BY <1>3, <1>4, TimerGoes, Zenon DEF k, Leaves, Lowers, Rank

LEMMA DeliveriesLower ==
  ASSUME Inv, UNCHANGED up, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) \/ Remain(q, p)
  PROVE  Lowers
<1> USE InvIsCommon
<1> DEFINE m == Oldest(q, p)  k == MessageWeight[q, p][m]
           Light(ls) == AddsLighter(Popped(q, p), ls, MessageWeight, k)
           Timers == \A a \in Proc : TimerWeight'[a] = TimerWeight[a] \/ TimerWeight'[a] \in 0..(k - 1)
<1>1. Busy(q, p) BY DEF Deliver, TakeOver, Remind, Answer, Yield, IgnoreOK, Follow, Gets, Remain
<1>2. p \in up /\ m \in Message /\ Popped(q, p) \in Links(Message) /\ Answered(p, q) \in Links(Message) BY <1>1, Taking
<1>3. k \in 0..Heaviest /\ k \in Nat /\ k >= 1 BY <1>2, Weighing DEF Message, Heaviest
<1>4. Light(Popped(q, p)) BY AddsNothing
<1>5. UNCHANGED <<leader, timer>> => Timers BY DEF TimerWeight, Orphan
<1>6. CASE TakeOver(p, q) \/ Remind(p, q) \/ Answer(p, q)
  <2>1. m = ELECTION BY <1>2, <1>6, Kinds DEF TakeOver, Remind, Answer, Gets
  <2>2. /\ k >= (Max(Proc) - p) + 3
        /\ \A a \in Proc : a # p => MessageWeight[p, a][OK] \in 0..(k - 1) /\ MessageWeight[p, a][COORDINATOR] \in 0..(k - 1)
    BY <1>2, <2>1, Weighing
  <2> HIDE DEF k
  <2>3. Light(Answered(p, q)) BY <1>2, <1>3, <1>4, <2>2, Kinds, SendsLighter DEF Answered
  <2>4. Light(Send(Answered(p, q), p, {q}, COORDINATOR)) BY <1>2, <1>3, <2>2, <2>3, Kinds, SendsLighter
  <2>5. TakeOver(p, q) => Leaves(p, Popped(q, p), k) BY <1>2, <1>3, <2>2, <2>3, ElectsLightly DEF TakeOver
  <2>6. Light(link') /\ Timers BY <1>5, <1>6, <2>3, <2>4, <2>5 DEF Leaves, Remind, Answer, local
  <2> QED BY <1>1, <1>3, <2>6, MessageGoes, Zenon DEF k, Lowers, Rank
<1>7. CASE Yield(p, q) \/ IgnoreOK(p, q) \/ Follow(p, q) \/ Remain(q, p)
  <2>1. Yield(p, q) => Timers BY <1>3 DEF Yield, WorldOK, Await, Become, TimerWeight, Orphan
  <2>2. ASSUME Follow(p, q) PROVE Timers
    <3>1. m = COORDINATOR BY <1>2, <2>2, Kinds DEF Follow, Gets
    <3> QED BY <2>2, <3>1, Weighing DEF Follow, WorldOK, Adopt, Become, TimerFor, TimerWeight, Orphan
  <2>3. Timers /\ (Light(link') \/ link' = [link EXCEPT ![q, p] = <<>>])
    BY <1>4, <1>5, <1>7, <2>1, <2>2 DEF Yield, IgnoreOK, Follow, Remain, local
  <2> QED BY <1>1, <1>3, <2>3, MessageGoes, Zenon DEF Lowers, Rank
<1> QED BY <1>6, <1>7 DEF Deliver

LEMMA RankFalls ==
  /\ Inv => Heaviest \in Nat /\ \A k \in Nat : Rank[k] \in Nat
  /\ [vars' # vars]_Rank
  /\ Steady /\ ~Quiet => \E k \in 0..Heaviest : FallsAt(Rank, Rank', k)
<1>1. Inv => Heaviest \in Nat /\ \A k \in Nat : Rank[k] \in Nat BY InvIsCommon, RankIsNatural, Weighing DEF Rank, Heaviest
<1>2. UNCHANGED up => UNCHANGED MessageWeight BY DEF MessageWeight
<1>3. UNCHANGED <<up, leader, timer>> => UNCHANGED TimerWeight BY DEF TimerWeight, Orphan
<1>4. Steady /\ ~Quiet => Lowers BY SteadySteps, TimeoutsLower, DeliveriesLower DEF Steady
<1> QED BY <1>1, <1>2, <1>3, <1>4 DEF vars, Steady, Lowers, Rank
-----------------------------------------------------------------------------
(* 2. After a quiet moment, a process that is served stays served, and the *)
(* highest that is not is served by its own next timeout.                  *)

Highest == Max(up)

\* Nothing is in flight from a process that is down.
Calm == \A p, q \in Proc : p # q => \A m \in InFlight(link, p, q) : p \in up

\* The highest has won or is about to, and p knows that or will be told.
Served(p) == /\ timer[Highest] \in {"answer", "heartbeat"}
             /\ \/ p = Highest \/ leader[p] = Highest \/ timer[Highest] = "answer"
                \/ ELECTION \in InFlight(link, p, Highest)
                \/ COORDINATOR \in InFlight(link, Highest, p)

Unserved == {p \in up : ~Served(p)}

LEMMA OnlyHighest ==
  ASSUME Inv, up # {}
  PROVE  /\ Highest \in up /\ \A p \in up : p \in Proc /\ p \in Nat /\ p <= Highest
         /\ \A p \in up : Top(p) => p = Highest
         /\ \A p \in Proc : leader[p] \in up => leader[p] = Highest
<1>1. Highest \in up /\ \A p \in up : Highest >= p BY InvIsCommon, MaxOf DEF Highest
<1>2. \A p \in up : p \in Proc /\ p \in Nat /\ p # Nobody BY InvIsCommon, Members
<1>3. \A p \in up : Top(p) => p = Highest BY <1>1, <1>2 DEF Top
<1> QED BY <1>1, <1>2, <1>3 DEF Inv, NamesTop

\* The step of p keeps the links ls, and asks the highest or is the highest's own.
Asks(p, ls) ==
  /\ \A a, b \in Proc : a # b => \A m : /\ m \in InFlight(ls, a, b) => m \in InFlight(link', a, b)
                                        /\ m \in InFlight(link', a, b) => m \in InFlight(ls, a, b) \/ a = p
  /\ \A a \in Proc : a # p => leader'[a] = leader[a] /\ timer'[a] = timer[a]
  /\ IF p # Highest THEN ELECTION \in InFlight(link', p, Highest)
     ELSE \/ timer'[p] = "answer"
          \/ timer'[p] = "heartbeat" /\ \A a \in up : a # p => COORDINATOR \in InFlight(link', p, a)

LEMMA Asking == ASSUME Inv, Inv', UNCHANGED up, NEW p \in up, NEW ls \in Links(Message), Win(p, ls) \/ Elect(p, ls)
                PROVE  Asks(p, ls)
<1> DEFINE lower == {q \in Proc : q < p}  higher == {q \in Proc : q > p}
<1>1. Highest \in up /\ \A a \in up : a \in Proc /\ a \in Nat /\ a <= Highest BY OnlyHighest
<1>2. WorldOK(Message) /\ ELECTION \in Message /\ COORDINATOR \in Message BY InvIsCommon, Kinds
<1>3. CASE Adopt(p, p) /\ link' = Send(ls, p, lower, COORDINATOR)
  <2>1. \A a \in Proc : /\ leader'[a] = IF a = p THEN p ELSE leader[a]
                        /\ timer'[a] = IF a = p THEN "heartbeat" ELSE timer[a]
    BY <1>1, <1>2, <1>3, Becoming DEF Adopt, TimerFor
  <2>2. p = Highest BY <1>1, <2>1, Members DEF Inv, NamesTop, Top
  <2>3. \A a \in up : a # p => a \in lower BY <1>1, <2>2
  <2> HIDE DEF lower
  <2> QED BY <1>1, <1>2, <1>3, <2>1, <2>2, <2>3, Sending DEF Asks
<1>4. CASE Await(p, "answer") /\ link' = Send(ls, p, higher, ELECTION)
  <2>1. \A a \in Proc : /\ leader'[a] = IF a = p THEN Nobody ELSE leader[a]
                        /\ timer'[a] = IF a = p THEN "answer" ELSE timer[a]
    BY <1>1, <1>2, <1>4, Becoming DEF Await
  <2>2. p # Highest => Highest \in higher BY <1>1
  <2> HIDE DEF higher
  <2> QED BY <1>1, <1>2, <1>4, <2>1, <2>2, Sending DEF Asks
<1> QED BY <1>3, <1>4, Zenon DEF Elect, Win

LEMMA TimeoutsAsk == ASSUME Inv, Inv', NEW p \in Proc, Timeout(p) PROVE p \in up /\ UNCHANGED up /\ Asks(p, link)
<1>1. p \in up /\ UNCHANGED up BY InvIsCommon, NoOtherFault DEF Timeout, Suspect, Retry, Claim, Reassert, Timer
<1> QED BY <1>1, InvIsCommon, Asking DEF Timeout, Suspect, Retry, Claim, Reassert

Keeping == Calm' /\ \A a \in up : Served(a) => Served(a)'

LEMMA DeliveriesServe == ASSUME Steady, Calm, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) PROVE Keeping
<1> DEFINE m == Oldest(q, p)
<1>1. Inv /\ Inv' /\ UNCHANGED up /\ UNCHANGED Highest BY DEF Steady, Highest
<1>2. Busy(q, p) BY DEF Deliver, TakeOver, Remind, Answer, Yield, IgnoreOK, Follow, Gets
<1>3. p \in up /\ m \in Message /\ Popped(q, p) \in Links(Message) /\ Answered(p, q) \in Links(Message) BY <1>1, <1>2, Taking
<1>4. \A a, b \in Proc : a # b => \A x :
        x \in InFlight(link, a, b) <=> x \in InFlight(Popped(q, p), a, b) \/ (x = m /\ a = q /\ b = p)
  BY <1>1, <1>2, InvIsCommon, Popping
<1>5. q \in up /\ (m = OK => p < q) /\ (m = COORDINATOR => Top(q)) BY <1>1, <1>4, Members DEF Calm, Inv, Directed, Announced
<1>6. /\ Highest \in up /\ up \subseteq Proc /\ WorldOK(Message)
      /\ (m = OK => p # Highest) /\ (m = COORDINATOR => q = Highest)
  BY <1>1, <1>3, <1>5, OnlyHighest, InvIsCommon
<1> USE <1>1, <1>3, <1>4, <1>6, Kinds DEF Keeping, Calm, Served
<1>7. CASE TakeOver(p, q) \/ Remind(p, q) \/ Answer(p, q)
  <2>1. m = ELECTION /\ q \in up BY <1>5, <1>7 DEF TakeOver, Remind, Answer, Gets
  <2>2. \A a, b \in Proc : a # b => \A x :
          x \in InFlight(Answered(p, q), a, b) <=> x \in InFlight(Popped(q, p), a, b) \/ (x = OK /\ a = p /\ b = q)
    BY <2>1, Sending DEF Answered
  <2>3. CASE TakeOver(p, q)
    <3>1. Asks(p, Answered(p, q)) /\ timer[p] = "silence" BY <2>3, Asking DEF TakeOver
    <3> QED BY <2>1, <2>2, <3>1 DEF Asks
  <2>4. CASE Remind(p, q)
    <3>1. \A a, b \in Proc : a # b => \A x :
            x \in InFlight(link', a, b) <=> x \in InFlight(Answered(p, q), a, b) \/ (x = COORDINATOR /\ a = p /\ b = q)
      BY <2>1, <2>4, Sending DEF Remind
    <3> QED BY <2>1, <2>2, <2>4, <3>1 DEF Remind, local
  <2>5. CASE Answer(p, q) BY <2>1, <2>2, <2>5 DEF Answer, local
  <2> QED BY <1>7, <2>3, <2>4, <2>5
<1>8. CASE Yield(p, q)
  <2>1. m = OK /\ leader[p] # Highest BY <1>8, Members DEF Yield, Gets, Inv, Phases, TimerFor
  <2> QED BY <1>8, <2>1, Becoming DEF Yield, Await
<1>9. CASE IgnoreOK(p, q) BY <1>9 DEF IgnoreOK, Gets, local
<1>10. CASE Follow(p, q) BY <1>10, Becoming DEF Follow, Gets, Adopt
<1> QED BY <1>7, <1>8, <1>9, <1>10, Zenon DEF Deliver

LEMMA StaysServed == Calm /\ [Steady]_vars => Calm' /\ Unserved' \subseteq Unserved
<1> SUFFICES ASSUME Calm, [Steady]_vars PROVE Keeping /\ UNCHANGED up BY DEF Keeping, Unserved
<1>1. CASE UNCHANGED vars BY <1>1 DEF vars, Keeping, Calm, Served, Highest
<1>2. CASE Steady
  <2>1. Inv /\ Inv' /\ UNCHANGED up /\ UNCHANGED Highest BY <1>2 DEF Steady, Highest
  <2>2. ASSUME NEW p \in Proc, Timeout(p) PROVE Keeping
    <3>1. p \in up /\ Asks(p, link) BY <2>1, <2>2, TimeoutsAsk
    <3>2. Highest \in up /\ up \subseteq Proc BY <2>1, <3>1, OnlyHighest
    <3> QED BY <2>1, <3>1, <3>2 DEF Keeping, Calm, Served, Asks
  <2>3. \A p, q \in Proc : p # q => ~Remain(p, q) BY <2>1, InvIsCommon, Idle DEF Remain, Calm
  <2> QED BY <1>2, <2>1, <2>2, <2>3, SteadySteps, DeliveriesServe
<1> QED BY <1>1, <1>2

\* The turn of p has come.
Turn(p) == p \in Unserved /\ \A q \in Unserved : p >= q

LEMMA Serving == ASSUME NEW p \in Proc
                 PROVE  /\ Inv /\ Unstarted = {} /\ Quiet /\ Turn(p) => timer[p] \in {"silence", "result"} /\ Due(p)
                        /\ Inv /\ Inv' /\ Turn(p) /\ Timeout(p) => p \notin Unserved'
<1> SUFFICES ASSUME Inv, Turn(p)
             PROVE  /\ Unstarted = {} /\ Quiet => timer[p] \in {"silence", "result"} /\ Due(p)
                    /\ Inv' /\ Timeout(p) => p \notin Unserved'
  OBVIOUS
<1>1. p \in up /\ ~Served(p) BY DEF Turn, Unserved
<1>2. Highest \in up /\ Highest \in Proc /\ (p = Highest \/ Served(Highest)) BY <1>1, OnlyHighest DEF Turn, Unserved
<1>3. leader[p] \notin up BY <1>1, <1>2, OnlyHighest, Members DEF Served, Inv, Phases, TimerFor
<1>4. ASSUME Inv', Timeout(p) PROVE Served(p)'
  <2>1. Asks(p, link) /\ UNCHANGED Highest BY <1>4, TimeoutsAsk DEF Highest
  <2> QED BY <1>2, <2>1 DEF Asks, Served
<1> QED BY <1>1, <1>3, <1>4, InvIsCommon, QuietTimers DEF Unserved
-----------------------------------------------------------------------------
(* 3. Once all are served, the next quiet moment ends the elections.       *)

LEMMA AtQuiet == Inv /\ Quiet => Calm /\ (Unserved = {} => Over)
<1> HAVE Inv /\ Quiet
<1>1. \A p, q \in Proc : p # q => InFlight(link, p, q) = {} BY InvIsCommon, QuietLinks
<1>2. ASSUME NEW p \in up, Served(p) PROVE leader[p] \in up
  <2>1. Highest \in up /\ Highest \in Proc /\ p \in Proc BY OnlyHighest
  <2> QED BY <1>1, <1>2, <2>1 DEF Served, Quiet, Inv, Phases, TimerFor
<1> QED BY <1>1, <1>2 DEF Calm, Over, Unserved

LEMMA StaysOver == Calm /\ Over /\ [Steady]_vars => Over'
<1> SUFFICES ASSUME Calm, Over, Steady PROVE Over' BY DEF vars, Over
<1>1. Inv /\ UNCHANGED up BY DEF Steady
<1> USE <1>1, InvIsCommon
<1>2. ASSUME NEW p \in Proc, Timeout(p) PROVE Over'
  <2>1. Win(p, link) /\ Heartbeats BY <1>2, OverTimers DEF Timeout, Suspect, Retry, Claim, Reassert, Timer
  <2>2. COORDINATOR \in Message /\ COORDINATOR.kind = "coordinator" BY DEF Message, COORDINATOR
  <2> QED BY <2>1, <2>2, Sending, Becoming DEF Win, Adopt, Over
<1>3. ASSUME NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) \/ Remain(q, p) PROVE Over'
  <2>1. Busy(q, p) BY <1>3 DEF Deliver, TakeOver, Remind, Answer, Yield, IgnoreOK, Follow, Gets, Remain
  <2>2. q \in up /\ Oldest(q, p).kind = "coordinator" BY <1>3, <2>1, Idle DEF Calm, Over
  <2>3. Follow(p, q) BY <1>3, <2>2 DEF Deliver, TakeOver, Remind, Answer, Yield, IgnoreOK, Gets, Remain
  <2>4. \A a, b \in Proc : a # b => InFlight(Popped(q, p), a, b) \subseteq InFlight(link, a, b) BY <1>3, <2>1, Popping
  <2> QED BY <2>2, <2>3, <2>4, Becoming DEF Follow, Adopt, Over
<1> QED BY <1>2, <1>3, SteadySteps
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

LEMMA Arriving == ASSUME NEW q \in Proc, NEW p \in Proc, p # q, Inv, Unstarted = {}, Busy(q, p) PROVE CanArrive(q, p)
<1>1. p \in up /\ Started(p) /\ timer[p] \in Timer /\ Oldest(q, p).kind \in {"election", "ok", "coordinator"}
  BY Taking, InvIsCommon DEF Unstarted, Started, WorldOK, Message, ELECTION, OK, COORDINATOR
<1>2. /\ Popped(q, p) # link /\ Answered(p, q) # link
      /\ \A to, m : Send(Answered(p, q), p, to, m) # link
  <2>1. Popped(q, p)[q, p] # link[q, p] /\ \A ls, to, m : Send(ls, p, to, m)[q, p] = ls[q, p] BY InvIsCommon, Taken
  <2> QED BY <2>1 DEF Answered
<1>3. PICK S : S = {Stay(Popped(q, p)), Stay(Answered(p, q)), Stay(Send(Answered(p, q), p, {q}, COORDINATOR)),
                    Go(p, Nobody, "result", Popped(q, p)), Go(p, q, TimerFor(p, q), Popped(q, p)),
                    Go(p, p, TimerFor(p, p), Send(Answered(p, q), p, {r \in Proc : r < p}, COORDINATOR)),
                    Go(p, Nobody, "answer", Send(Answered(p, q), p, {r \in Proc : r > p}, ELECTION))}
  BY Zenon
<1>4. ArrivesIn(q, p, S)
  BY ONLY <1>1, <1>2, <1>3, Busy(q, p), ExpandENABLED, SMT
  DEF ArrivesIn, Stay, Go, Arrives, Arrival, Deliver, Vanish, TakeOver, Remind, Answer, Yield, IgnoreOK, Follow,
      Gets, Elect, Win, Adopt, Await, Become, Timer, vars, local
<1> QED BY <1>4, ArrivesAtAll

RunsOutIn(p, t, S) == ENABLED (RunsOut(p, t) /\ timer' # timer /\ vars' \in S)
StartsIn(p, S)     == ENABLED (Start(p) /\ left' = left /\ timer' # timer /\ vars' \in S)

LEMMA RunsOutAtAll == ASSUME NEW p, NEW t, NEW S PROVE RunsOutIn(p, t, S) => CanRunOut(p, t)
<1> DEFINE A == RunsOut(p, t) /\ timer' # timer /\ vars' \in S  B == <<RunsOut(p, t)>>_vars
<1>1. A \in BOOLEAN OBVIOUS
<1>2. B \in BOOLEAN OBVIOUS
<1>3. A => B BY DEF vars
<1>4. ENABLED A => ENABLED B BY <1>1, <1>2, <1>3, ENABLEDaxioms
<1> QED BY <1>4 DEF RunsOutIn, CanRunOut

LEMMA StartsAtAll == ASSUME NEW p, NEW S PROVE StartsIn(p, S) => CanStart(p)
<1> DEFINE A == Start(p) /\ left' = left /\ timer' # timer /\ vars' \in S  B == <<Start(p) /\ left' = left>>_vars
<1>1. A \in BOOLEAN OBVIOUS
<1>2. B \in BOOLEAN OBVIOUS
<1>3. A => B BY DEF vars
<1>4. ENABLED A => ENABLED B BY <1>1, <1>2, <1>3, ENABLEDaxioms
<1> QED BY <1>4 DEF StartsIn, CanStart

LEMMA Acting == ASSUME NEW p \in Proc, Inv
                PROVE  /\ \A t \in Firing \ {"heartbeat"} : timer[p] = t /\ Due(p) => CanRunOut(p, t)
                       /\ p \in Unstarted => CanStart(p)
<1>1. \A t : t # timer[p] => [timer EXCEPT ![p] = t] # timer BY InvIsCommon DEF WorldOK
<1>2. PICK S : S = {Go(p, p, "heartbeat", Send(link, p, {r \in Proc : r < p}, COORDINATOR)),
                    Go(p, Nobody, "answer", Send(link, p, {r \in Proc : r > p}, ELECTION))}
  BY Zenon
<1> USE DEF Go, Elect, Win, Adopt, Await, Become, TimerFor, Spend, vars
<1>3. ASSUME NEW t \in {"silence", "answer", "result"}, CanFire(t), timer[p] = t, Due(p) PROVE RunsOutIn(p, t, S)
  BY <1>1, <1>2, <1>3, ExpandENABLED, SMT DEF RunsOutIn, RunsOut, OnTime, Timeout, Suspect, Retry, Claim, Reassert, Fires
<1>4. ASSUME p \in up, timer[p] = "none", up \cup {p} = up PROVE StartsIn(p, S)
  BY <1>1, <1>2, <1>4, ExpandENABLED, SMT DEF StartsIn, Start, Starts, Started
<1> QED BY <1>3, <1>4, RunsOutAtAll, StartsAtAll DEF Firing, Timer, Unstarted, Started

LEMMA Starting == ASSUME NEW p \in Proc, Inv, Start(p) PROVE p \notin Unstarted'
  BY InvIsCommon, Becoming DEF Start, Elect, Win, Adopt, Await, TimerFor, Unstarted, Started
=============================================================================
