----------------------------- MODULE BullyProof -----------------------------
(***************************************************************************)
(* Bully has both safety properties, for every membership and any number   *)
(* of crashes, whether it begins agreed or cold.                           *)
(***************************************************************************)
EXTENDS BullyInvariant, CrashFacts

LEMMA Kinds == /\ ELECTION \in Message /\ OK \in Message /\ COORDINATOR \in Message
               /\ ELECTION # OK /\ OK # COORDINATOR /\ COORDINATOR # ELECTION
               /\ ELECTION.kind = "election" /\ OK.kind = "ok"
               /\ \A m \in Message : /\ m.kind = "election" => m = ELECTION
                                     /\ m.kind = "ok" => m = OK
                                     /\ m.kind = "coordinator" => m = COORDINATOR
<1>1. ELECTION.kind = "election" /\ OK.kind = "ok" /\ COORDINATOR.kind = "coordinator"
  BY DEF ELECTION, OK, COORDINATOR
<1> QED BY <1>1 DEF Message

\* Directed, Announced and Asked, of the links ls part-way through a step.
Sound(ls) ==
  /\ ls \in Links(Message) /\ Directed(ls)
  /\ \A p, q \in Proc : p # q /\ COORDINATOR \in InFlight(ls, p, q) => Top(p)
  /\ \A p \in Proc, q \in up : timer[p] = "answer" /\ q > p => ELECTION \in InFlight(ls, p, q) \/ OK \in InFlight(ls, q, p)

\* What each rule achieves.
Keeps == Inv' /\ Careful

LEMMA InvIsCommon == Inv => Common(Message) /\ WorldOK(Message) /\ up \subseteq Proc /\ link \in Links(Message)
  BY DEF Inv, TypeOK, Common, WorldOK, Links

LEMMA Stays == ASSUME Inv, Sound(link'), UNCHANGED <<up, left>>, UNCHANGED local PROVE Keeps
<1>1. Careful /\ Common(Message)' BY CarefulStep, InvIsCommon DEF Sound, Careful
<1> QED BY <1>1 DEF Keeps, Inv, TypeOK, Common, Sound, Directed, Announced, Asked, Top, local

LEMMA Adopts == ASSUME Inv, Sound(link'), UNCHANGED <<up, left>>, NEW p \in up, NEW w \in Proc, Top(w), Adopt(p, w)
                PROVE  Keeps
<1>1. Careful /\ Common(Message)' BY CarefulStep, InvIsCommon DEF Sound, Careful
<1>2. \A q \in Proc : timer'[q] = IF q = p THEN TimerFor(p, w) ELSE timer[q] BY InvIsCommon, Becoming DEF Adopt
<1> QED BY <1>1, <1>2 DEF Keeps, Inv, TypeOK, Common, Sound, Directed, Announced, Asked, Top, TimerFor

LEMMA Announces == ASSUME Inv, NEW ls, Sound(ls), NEW p, Top(p), NEW to
                   PROVE  Sound(Send(ls, p, to, COORDINATOR))
  BY Members, Kinds, NoRing, Sending, InvIsCommon DEF Sound, Directed

LEMMA Wins == ASSUME Inv, NEW ls, Sound(ls), UNCHANGED <<up, left>>, NEW p \in up, Top(p), Win(p, ls)
              PROVE  Keeps
<1>1. Sound(link') BY Announces, Zenon DEF Win
<1> QED BY <1>1, Adopts, InvIsCommon DEF Win

LEMMA Elects == ASSUME Inv, NEW ls, Sound(ls), UNCHANGED <<up, left>>, NEW p \in up, Elect(p, ls)
                PROVE  Keeps
<1> USE Members, Kinds, NoRing, InvIsCommon
<1>1. CASE p = Max(Proc)
  <2>1. Top(p) BY <1>1, MaxOf DEF Top
  <2> QED BY <1>1, <2>1, Wins DEF Elect
<1>2. CASE p # Max(Proc)
  <2> DEFINE higher == {q \in Proc : q > p}
  <2>1. Await(p, "answer") /\ link' = Send(ls, p, higher, ELECTION) BY <1>2, Zenon DEF Elect
  <2>2. \A q \in Proc : q > p <=> q \in higher OBVIOUS
  <2> HIDE DEF higher
  <2>3. Sound(link') /\ \A q \in up : q > p => ELECTION \in InFlight(link', p, q)
    BY <2>1, <2>2, Sending DEF Sound, Directed
  <2>4. Careful /\ Common(Message)' BY <2>1, <2>3, CarefulStep DEF Sound, Careful
  <2>5. \A q \in Proc \ {p} : timer'[q] = timer[q] BY <2>1, Becoming DEF Await
  <2> QED BY <2>3, <2>4, <2>5 DEF Keeps, Inv, TypeOK, Common, Sound, Directed, Announced, Asked, Top
<1> QED BY <1>1, <1>2

LEMMA Timeouts == ASSUME Inv, NEW p \in Proc, Start(p) \/ Timeout(p) PROVE Keeps
<1> USE Members, Kinds, InvIsCommon DEF Timer
<1>1. \A t \in Timer : Fires(p, t) => timer[p] = t /\ Due(p) BY NoOtherFault
<1>2. p \in up /\ UNCHANGED <<up, left>> BY NoOtherFault DEF Start, Timeout, Suspect, Retry, Claim, Reassert
<1>3. Sound(link) BY DEF Inv, Sound, Announced, Asked
<1>4. Reassert(p) => Top(p) BY <1>1 DEF Reassert, Inv, NamesTop, Phases, TimerFor
\* The heart of the proof: the wait ends only when nothing is on its way.
<1>5. ASSUME Claim(p) PROVE Top(p)
  <2>1. timer[p] = "answer" /\ Due(p) BY <1>1, <1>5 DEF Claim
  <2>2. \A q \in Peers(p) : ELECTION \notin InFlight(link, p, q) /\ OK \notin InFlight(link, q, p)
    BY <2>1 DEF Due, Carries, InFlight
  <2> QED BY <2>1, <2>2 DEF Inv, Asked, Top, Peers
<1> QED BY <1>2, <1>3, <1>4, <1>5, Wins, Elects DEF Start, Timeout, Suspect, Retry, Claim, Reassert

LEMMA Deliveries == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) PROVE Keeps
<1> USE Members, Kinds, NoRing, InvIsCommon
<1>1. Busy(q, p) /\ p \in up /\ UNCHANGED <<up, left>>
  BY DEF Deliver, TakeOver, Remind, Answer, Yield, IgnoreOK, Follow, Gets
<1>2. /\ Popped(q, p) \in Links(Message) /\ Oldest(q, p) \in Message
      /\ \A a, b \in Proc : a # b => \A x :
           x \in InFlight(link, a, b) <=> x \in InFlight(Popped(q, p), a, b) \/ (x = Oldest(q, p) /\ a = q /\ b = p)
  BY <1>1, Popping
<1>3. CASE TakeOver(p, q) \/ Remind(p, q) \/ Answer(p, q)
  <2>1. Oldest(q, p) = ELECTION BY <1>2, <1>3 DEF TakeOver, Remind, Answer, Gets
  <2>2. Sound(Answered(p, q))
    BY <1>2, <2>1, Sending DEF Answered, Sound, Inv, Directed, Announced, Asked, Phases, Started
  <2>3. CASE TakeOver(p, q) BY <1>1, <2>2, <2>3, Elects DEF TakeOver
  <2>4. CASE Remind(p, q)
    <3>1. Top(p) BY <2>4 DEF Remind, Inv, NamesTop, Phases, TimerFor
    <3> QED BY <1>1, <2>2, <2>4, <3>1, Announces, Stays DEF Remind
  <2>5. CASE Answer(p, q) BY <1>1, <2>2, <2>5, Stays DEF Answer
  <2> QED BY <1>3, <2>3, <2>4, <2>5
<1>4. CASE Yield(p, q)
  <2>1. Careful /\ Common(Message)' BY <1>1, <1>2, <1>4, CarefulStep DEF Yield, Careful
  <2>2. \A a \in Proc : timer'[a] = IF a = p THEN "result" ELSE timer[a] BY <1>4, Becoming DEF Yield, Await
  <2> QED BY <1>2, <1>4, <2>1, <2>2 DEF Yield, Gets, Keeps, Inv, TypeOK, Common, Directed, Announced, Asked, Top
<1>5. CASE IgnoreOK(p, q)
  <2>1. Sound(link') BY <1>2, <1>5 DEF IgnoreOK, Gets, Sound, Inv, Directed, Announced, Asked
  <2> QED BY <1>1, <1>5, <2>1, Stays DEF IgnoreOK
<1>6. CASE Follow(p, q)
  <2>1. Sound(link') /\ Top(q) BY <1>2, <1>6 DEF Follow, Gets, Sound, Inv, Directed, Announced, Asked
  <2> QED BY <1>1, <1>6, <2>1, Adopts DEF Follow
<1> QED BY <1>3, <1>4, <1>5, <1>6 DEF Deliver

LEMMA Invariance == (Init \/ Cold) /\ [][Next]_vars => []Inv /\ [][Careful \/ Environment]_vars
<1>1. ASSUME Init \/ Cold PROVE Inv
  <2>1. Common(Message) /\ \A a, b \in Proc : a # b => InFlight(link, a, b) = {} BY <1>1, Initially, CommonAtFirst
  <2> QED BY <1>1, <2>1 DEF Init, Cold, Inv, TypeOK, Common, Directed, Announced, Asked, TimerFor
<1>2. ASSUME Inv, [Next]_vars PROVE Inv' /\ [Careful \/ Environment]_vars
  <2>1. CASE Environment
    <3>1. Common(Message)' /\ Removes /\ up \subseteq Proc BY <1>2, <2>1, InvIsCommon, Crashing
    <3>2. Directed(link)' BY <1>2, <3>1, NoRing DEF Inv, Removes, Directed
    <3>3. (Announced /\ Asked)' BY <1>2, <3>1, Members DEF Inv, Removes, Phases, Started, Announced, Asked, Top
    <3> QED BY <2>1, <3>1, <3>2, <3>3 DEF Inv, TypeOK, Common
  <2>2. CASE UNCHANGED vars
    BY <1>2, <2>2 DEF vars, Inv, TypeOK, WorldOK, NamesTop, Phases, Started, Directed, Announced, Asked, Top
  <2> QED BY <1>2, <2>1, <2>2, Timeouts, Deliveries DEF Next, Peers, Keeps
<1> QED BY <1>1, <1>2, PTL

THEOREM Safety == Spec \/ ColdSpec => [](SingleCoordinator /\ HighestWins)
<1>1. Inv => SingleCoordinator /\ HighestWins BY NamesTopIsEnough DEF Inv, TypeOK
<1> QED BY <1>1, Invariance, PTL DEF Spec, ColdSpec
=============================================================================
