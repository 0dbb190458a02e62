--------------------------- MODULE BullyHaltProof ---------------------------
(***************************************************************************)
(* Bully-halt has one coordinator, for every membership and any number of  *)
(* crashes and restarts, whether it begins agreed or cold.                 *)
(***************************************************************************)
EXTENDS BullyHaltInvariant, WorldFacts

Message == {ELECTION, OK, HALT, COORDINATOR}

LEMMA Kinds == /\ ELECTION \in Message /\ OK \in Message /\ HALT \in Message /\ COORDINATOR \in Message
               /\ \A m \in Message : /\ m.kind = "election" <=> m = ELECTION
                                     /\ m.kind = "ok" <=> m = OK
                                     /\ m.kind = "halt" <=> m = HALT
                                     /\ m.kind = "coordinator" <=> m = COORDINATOR
<1>1. ELECTION.kind = "election" /\ OK.kind = "ok" /\ HALT.kind = "halt" /\ COORDINATOR.kind = "coordinator"
  BY DEF ELECTION, OK, HALT, COORDINATOR
<1> QED BY <1>1 DEF Message

LEMMA Typed == Inv => WorldOK(Message) /\ up \subseteq Proc /\ link \in Links(Message)
  BY DEF Inv, TypeOK, Message, WorldOK, Links

LEMMA Ordered == /\ \A p \in Proc : p \in Nat /\ p # Nobody
                 /\ \A p \in Proc : \A q : /\ q \in Higher(p) <=> q \in Proc /\ q > p
                                           /\ q \in Lower(p) <=> q \in Proc /\ q < p
  BY Members DEF Higher, Lower

\* The input of a rule of p. It may be p's restart.
Input(p) == /\ p \in up' /\ up' = up \cup {p}
            /\ UNCHANGED left \/ Spend("recoveries")

\* The new links are ls and a message m from p to each process in `to` that is up.
Adds(ls, p, to, m) ==
  /\ link' \in Links(Message)
  /\ \A a, b \in Proc : a # b => \A x :
       x \in InFlight(link', a, b) <=> x \in InFlight(ls, a, b) \/ (x = m /\ a = p /\ b \in to /\ b \in up)

LEMMA Adding == ASSUME NEW ls \in Links(Message), NEW p, NEW to, NEW m \in Message, link' = Send(ls, p, to, m)
                PROVE  Adds(ls, p, to, m)
  BY Sending, NoRing DEF Adds

\* Become(p, w, t, ids), as the invariant sees it.
Turns(p, w, t, ids) ==
  /\ link' \in Links(Message) => TypeOK'
  /\ \A a \in Proc : /\ leader'[a] = IF a = p THEN w ELSE leader[a]
                     /\ timer'[a] = IF a = p THEN t ELSE timer[a]
                     /\ Pending(a)' = IF a # p THEN Pending(a) ELSE IF t = "answer" THEN ids ELSE {}

LEMMA Turning == ASSUME Inv, NEW p \in Proc, Input(p), NEW w, NEW t, NEW ids, Become(p, w, t, ids),
                        w \in Proc \/ w = Nobody, t \in {"silence", "answer", "result", "heartbeat"}, ids \subseteq Proc
                 PROVE  Turns(p, w, t, ids)
<1>1. link' \in Links(Message) => WorldOK(Message)' BY Typed, Budgets DEF WorldOK, Become, Input, Spend, Links, Timer
<1> QED BY <1>1, Typed, Becoming DEF Turns, Pending, TypeOK, Message

USE DEF Inv, Roles, Directed, Beneath, Halting, Started

\* Process p may win once every lower one is beneath it. It must not be beneath
\* another itself, and ls must keep what the other processes count on.
LEMMA Wins ==
  ASSUME Inv, NEW p \in Proc, Input(p), NEW ls \in Links(Message), Win(p, ls),
         \A a \in Proc : (a < p => Beneath(a, p)) /\ (a > p => ~Beneath(p, a)),
         \A a, b \in Proc : a # b => \A x : /\ x \in InFlight(ls, a, b) => x \in InFlight(link, a, b)
                                            /\ x \in InFlight(link, a, b) => x \in InFlight(ls, a, b) \/ (b = p /\ x = OK)
  PROVE  Inv'
<1>1. Turns(p, p, "heartbeat", {}) BY Turning DEF Win, Adopt, TimerFor
<1>2. Adds(ls, p, Lower(p), COORDINATOR) BY Adding, Kinds DEF Win
<1> QED BY <1>1, <1>2, Kinds, Ordered DEF Turns, Adds, Input

LEMMA Halts == ASSUME Inv, NEW p \in Proc, Input(p), Halt(p), \A a \in Proc : a > p => ~Beneath(p, a) PROVE Inv'
<1>1. CASE Lower(p) = {}
  <2>1. Win(p, link) /\ link \in Links(Message) /\ \A a \in Proc : ~(a < p) BY <1>1, Typed, Ordered DEF Halt
  <2> QED BY <2>1, Wins
<1>2. CASE Lower(p) # {}
  <2>1. Turns(p, Nobody, "answer", Lower(p)) BY <1>2, Turning, Ordered DEF Halt
  <2>2. Adds(link, p, Lower(p), HALT) BY <1>2, Adding, Typed, Kinds DEF Halt
  <2>3. \A a \in Proc \ up : Pending(a) = {} BY DEF Pending
  <2> QED BY <2>1, <2>2, <2>3, Kinds, Ordered DEF Turns, Adds, Input
<1> QED BY <1>1, <1>2

LEMMA Elects == ASSUME Inv, NEW p \in Proc, Input(p), Elect(p) PROVE Inv'
<1>1. CASE Higher(p) = {} BY <1>1, Halts, Ordered DEF Elect
<1>2. CASE Higher(p) # {}
  <2>1. Turns(p, Nobody, "answer", {}) BY <1>2, Turning DEF Elect, Await
  <2>2. Adds(link, p, Higher(p), ELECTION) BY <1>2, Adding, Typed, Kinds DEF Elect
  <2>3. \A a \in Proc \ up : Pending(a) = {} BY DEF Pending
  <2> QED BY <2>1, <2>2, <2>3, Kinds, Ordered DEF Turns, Adds, Input
<1> QED BY <1>1, <1>2

\* The heart of the proof: each wait ends only when nothing is on its way.
LEMMA Timeouts == ASSUME Inv, NEW p \in Proc, Start(p) \/ Timeout(p) PROVE Inv'
<1>1. ~Spend("early") /\ link \in Links(Message) BY Typed, Punctual DEF WorldOK, Spend
<1>2. Input(p) BY <1>1 DEF Input, Start, Starts, Timeout, Suspect, Retry, Claim, Announce, Reassert, Fires, Expires
<1>3. ASSUME Expires(p)
      PROVE  \A q \in Proc : q # p => /\ ELECTION \notin InFlight(link, p, q) /\ OK \notin InFlight(link, q, p)
                                      /\ HALT \notin InFlight(link, p, q)
  <2>1. \A q \in Peers(p) : ~Carries(p, q, "election") /\ ~Carries(q, p, "ok") /\ ~Carries(p, q, "halt")
    BY ONLY <1>1, <1>3 DEF Expires, Due
  <2> QED BY ONLY <2>1, Kinds, p \in Proc DEF Peers, Carries, InFlight
<1>4. CASE Claim(p)
  <2>1. \A a \in Proc : a > p => ~Beneath(p, a) BY <1>3, <1>4, Ordered DEF Claim, Expires
  <2> QED BY <1>2, <1>4, <2>1, Halts DEF Claim
<1>5. CASE Announce(p) \/ Reassert(p)
  <2>1. \A a \in Proc : (a < p => Beneath(a, p)) /\ (a > p => ~Beneath(p, a))
    BY <1>3, <1>5, Ordered DEF Announce, Reassert, Fires
  <2> QED BY <1>1, <1>2, <1>5, <2>1, Wins DEF Announce, Reassert
<1> QED BY <1>2, <1>4, <1>5, Elects DEF Start, Timeout, Suspect, Retry

LEMMA Deliveries == ASSUME Inv, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) PROVE Inv'
<1> DEFINE m == Oldest(q, p)
<1>1. Busy(q, p) /\ p \in up /\ UNCHANGED <<up, left>> /\ Input(p)
  BY DEF Deliver, Remind, Answer, Yield, Count, IgnoreOK, Obey, Refuse, Follow, Gets, Input
<1>2. /\ Popped(q, p) \in Links(Message) /\ m \in Message
      /\ \A a, b \in Proc : a # b => \A x :
           x \in InFlight(link, a, b) <=> x \in InFlight(Popped(q, p), a, b) \/ (x = m /\ a = q /\ b = p)
  <2>1. link \in Links(Message) BY Typed
  <2> QED BY <1>1, <2>1, Popping
<1>3. /\ Answered(p, q) \in Links(Message)
      /\ \A a, b \in Proc : a # b => \A x :
           x \in InFlight(Answered(p, q), a, b) <=> x \in InFlight(Popped(q, p), a, b) \/ (x = OK /\ a = p /\ b = q /\ q \in up)
  BY <1>2, Kinds, Sending, NoRing DEF Answered
<1>4. UNCHANGED local => Turns(p, leader[p], timer[p], memory[p]) BY <1>1 DEF local, Turns, Pending, TypeOK, WorldOK, Links, Message
<1>5. \A a \in Proc : Pending(a) = IF timer[a] = "answer" THEN memory[a] ELSE {} BY DEF Pending
<1>6. CASE Remind(p, q)
  <2>1. Adds(Answered(p, q), p, {q}, COORDINATOR) BY <1>3, <1>6, Adding, Kinds DEF Remind
  <2> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6, <2>1, Kinds, Ordered DEF Remind, Gets, Turns, Adds
<1>7. CASE Answer(p, q) BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>7, Kinds, Ordered DEF Answer, Gets, Turns
<1>8. CASE IgnoreOK(p, q) \/ Refuse(p, q) BY <1>1, <1>2, <1>4, <1>5, <1>8, Kinds, Ordered DEF IgnoreOK, Refuse, Gets, Turns
<1>9. CASE Yield(p, q)
  <2>1. Turns(p, Nobody, "result", {}) BY <1>1, <1>9, Turning DEF Yield, Await
  <2> QED BY <1>1, <1>2, <1>9, <2>1, Kinds, Ordered DEF Yield, Gets, Turns
<1>10. CASE Count(p, q) /\ Pending(p) = {q}
  <2>1. m = OK /\ \A a \in Proc : (a < p => Beneath(a, p)) /\ (a > p => ~Beneath(p, a))
    BY <1>2, <1>10, Kinds, Ordered DEF Count, Gets
  <2> QED BY <1>1, <1>2, <1>10, <2>1, Wins DEF Count
<1>11. CASE Count(p, q) /\ Pending(p) # {q}
  <2>1. Pending(p) \ {q} \subseteq Proc BY Typed DEF WorldOK, Pending
  <2>2. Turns(p, Nobody, "answer", Pending(p) \ {q}) BY <1>1, <1>11, <2>1, Turning DEF Count
  <2> QED BY <1>1, <1>2, <1>11, <2>2, Kinds, Ordered DEF Count, Gets, Turns
<1>12. CASE Obey(p, q)
  <2>1. Turns(p, Nobody, "result", {q}) BY <1>1, <1>12, Turning DEF Obey
  <2> QED BY <1>1, <1>2, <1>3, <1>12, <2>1, Kinds, Ordered DEF Obey, Gets, Turns
<1>13. CASE Follow(p, q)
  <2>1. Turns(p, q, "silence", {}) BY <1>1, <1>13, Turning DEF Follow, Adopt, TimerFor
  <2> QED BY <1>1, <1>2, <1>13, <2>1, Kinds, Ordered DEF Follow, Gets, Turns
<1> QED BY <1>6, <1>7, <1>8, <1>9, <1>10, <1>11, <1>12, <1>13 DEF Deliver

THEOREM Safety == Spec \/ ColdSpec => []SingleCoordinator
<1>1. ASSUME Init \/ Cold PROVE Inv
  <2>1. TypeOK /\ \A a, b \in Proc : a # b => InFlight(link, a, b) = {} BY <1>1, Initially DEF TypeOK
  <2>2. Max(Proc) \in Proc /\ \A y \in Proc : Max(Proc) >= y BY MaxOf, Members
  <2> QED BY <1>1, <2>1, <2>2, Ordered DEF Init, Cold, Outset, TimerFor, Pending
<1>2. ASSUME Inv, [Next]_vars PROVE Inv'
  <2>1. CASE Environment
    <3>1. TypeOK' /\ Removes /\ up \subseteq Proc BY <1>2, <2>1, Typed, Punctual, Environments DEF TypeOK
    <3> QED BY <1>2, <3>1, NoRing, Ordered DEF Removes, Pending
  <2>2. CASE UNCHANGED vars BY <1>2, <2>2 DEF vars, TypeOK, WorldOK, Pending
  <2> HIDE DEF Inv
  <2> QED BY <1>2, <2>1, <2>2, Timeouts, Deliveries DEF Next, Peers
<1>3. Inv => SingleCoordinator BY Typed, Ordered DEF SingleCoordinator, Election!SingleCoordinator
<1> HIDE DEF Inv
<1> QED BY <1>1, <1>2, <1>3, PTL DEF Spec, ColdSpec
=============================================================================
