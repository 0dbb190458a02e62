------------------------------ MODULE BullyHalt -----------------------------
(***************************************************************************)
(* Garcia-Molina's Bully. A process that no higher one answers halts every *)
(* lower one, and only then wins. Read this beside model/bullyhalt.go.     *)
(*                                                                         *)
(* In each rule, p is the process that acts. The rules borrow from World:  *)
(*                                                                         *)
(*   Starts(p)          p starts or restarts                               *)
(*   Fires(p, t)        the timer t of p runs out                          *)
(*   Gets(p, q, kind)   p takes the oldest message from q, of that kind    *)
(*   Adopt(p, w)        p names w, and arms `heartbeat` if w = p, else     *)
(*                      `silence`; a process has one timer at a time       *)
(*   Await(p, t)        p names nobody, and arms t                         *)
(*   Become(p,w,t,S)    p names w, arms t, and sets memory[p] to S         *)
(*   Popped(q, p)       `link` without the oldest message from q to p      *)
(*   Send(ls, p, S, m)  the links ls, once p has sent m to each one in S   *)
(*   Carries(p,q,kind)  a message of that kind is on its way from p to q   *)
(*   Due(p)             what p's timer waits for can no longer come        *)
(*   Spend(fault)       one such fault happens, if the budget allows       *)
(*   local              the variables leader, timer and memory             *)
(***************************************************************************)
EXTENDS World
ASSUME NoRing == OnRing = FALSE

ELECTION    == [kind |-> "election"]
OK          == [kind |-> "ok"]
HALT        == [kind |-> "halt"]
COORDINATOR == [kind |-> "coordinator"]

TypeOK == WorldOK({ELECTION, OK, HALT, COORDINATOR})

Higher(p) == {q \in Proc : q > p}
Lower(p)  == {q \in Proc : q < p}

\* The processes that p is still halting, and the one, if any, that has halted p.
Pending(p) == IF timer[p] = "answer" THEN memory[p] ELSE {}
Halter(p)  == IF timer[p] = "result" THEN memory[p] ELSE {}

\* Process p names a process above q, or was halted by one.
HeedsAbove(p, q) == \E h \in {leader[p]} \cup Halter(p) : h > q

\* Fires(p, "answer"), where the timer waits for a HALT as for an ELECTION.
Expires(p) == /\ timer[p] = "answer"
              /\ IF Due(p) /\ \A q \in Peers(p) : ~Carries(p, q, "halt")
                 THEN UNCHANGED left ELSE Spend("early")
              /\ UNCHANGED up

\* Process p names itself and tells every lower process. The links so far in
\* the step are ls.
Win(p, ls) == Adopt(p, p) /\ link' = Send(ls, p, Lower(p), COORDINATOR)

\* Process p halts every lower process. The lowest has none to halt, and wins.
Halt(p) == IF Lower(p) = {} THEN Win(p, link)
           ELSE Become(p, Nobody, "answer", Lower(p)) /\ link' = Send(link, p, Lower(p), HALT)

\* Process p asks every higher process. The highest has none to ask, and halts.
Elect(p) == IF Higher(p) = {} THEN Halt(p)
            ELSE Await(p, "answer") /\ link' = Send(link, p, Higher(p), ELECTION)

\* The links once p has taken q's message and sent OK.
Answered(p, q) == Send(Popped(q, p), p, {q}, OK)
-----------------------------------------------------------------------------
\* A process that starts holds an election.
Start(p) == Starts(p) /\ Elect(p)

\* A follower whose leader has gone silent holds an election.
Suspect(p) == Fires(p, "silence") /\ Elect(p)

\* A process that was answered or halted, but has heard of no winner, tries again.
Retry(p) == Fires(p, "result") /\ Elect(p)

\* A process that no higher one has answered halts the lower ones.
Claim(p) == Expires(p) /\ Pending(p) = {} /\ Halt(p)

\* It wins when its wait ends, since those that have not answered are down.
Announce(p) == Expires(p) /\ Pending(p) # {} /\ Win(p, link)

\* The coordinator repeats its announcement, as a heartbeat.
Reassert(p) == Fires(p, "heartbeat") /\ Win(p, link)

\* The coordinator answers an ELECTION, and tells the sender who leads.
Remind(p, q) == /\ Gets(p, q, "election") /\ timer[p] = "heartbeat"
                /\ link' = Send(Answered(p, q), p, {q}, COORDINATOR) /\ UNCHANGED local

\* Any other process only answers.
Answer(p, q) == /\ Gets(p, q, "election") /\ timer[p] # "heartbeat"
                /\ link' = Answered(p, q) /\ UNCHANGED local

\* An OK from above shows that a higher process is up, so p waits for the result.
Yield(p, q) == /\ Gets(p, q, "ok") /\ q > p /\ timer[p] = "answer"
               /\ link' = Popped(q, p) /\ Await(p, "result")

\* An OK from below says that q has halted. With the last one, p wins.
Count(p, q) == /\ Gets(p, q, "ok") /\ q \in Pending(p)
               /\ IF Pending(p) = {q} THEN Win(p, Popped(q, p))
                  ELSE link' = Popped(q, p) /\ Become(p, Nobody, "answer", Pending(p) \ {q})

\* An OK that p does not wait for means nothing.
IgnoreOK(p, q) == /\ Gets(p, q, "ok") /\ ~(q > p /\ timer[p] = "answer") /\ q \notin Pending(p)
                  /\ link' = Popped(q, p) /\ UNCHANGED local

\* A process that is halted gives up its leader or its election, and says so.
Obey(p, q) == /\ Gets(p, q, "halt")
              /\ link' = Answered(p, q) /\ Become(p, Nobody, "result", {q})

\* A process ignores a COORDINATOR from below its leader or its halter.
Refuse(p, q) == /\ Gets(p, q, "coordinator") /\ HeedsAbove(p, q)
                /\ link' = Popped(q, p) /\ UNCHANGED local

\* It believes any other COORDINATOR.
Follow(p, q) == /\ Gets(p, q, "coordinator") /\ ~HeedsAbove(p, q)
                /\ link' = Popped(q, p) /\ Adopt(p, q)
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p) \/ Claim(p) \/ Announce(p) \/ Reassert(p)
Deliver(q, p) == \/ Remind(p, q) \/ Answer(p, q)
                 \/ Yield(p, q) \/ Count(p, q) \/ IgnoreOK(p, q)
                 \/ Obey(p, q) \/ Refuse(p, q) \/ Follow(p, q)

\* The Environment crashes processes and loses messages.
Next == \/ \E p \in Proc : Start(p) \/ Timeout(p) \/ \E q \in Peers(p) : Deliver(p, q)
        \/ Environment

\* Messages arrive and due timers fire. No fault need ever happen.
Fairness == \A p \in Proc : /\ \A q \in Peers(p) : WF_vars(Arrival(p, q, Deliver(p, q)))
                            /\ \A t \in Firing   : SF_vars(OnTime(p, t, Timeout(p)))

Spec == Init /\ [][Next]_vars /\ Fairness

\* The processes start in any order, at any time, and each does start or crash.
ColdSpec == /\ Cold /\ [][Next]_vars /\ Fairness
            /\ \A p \in Proc : WF_vars(Start(p) /\ left' = left)

\* SingleCoordinator, HighestWins, Converges and Refines come from World.
=============================================================================
