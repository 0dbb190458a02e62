-------------------------------- MODULE Bully -------------------------------
(***************************************************************************)
(* A process that suspects its leader asks every higher one. If none       *)
(* answers, it wins. Read this beside model/bully.go.                      *)
(*                                                                         *)
(* In each rule, p is the process that acts. The rules borrow from World:  *)
(*                                                                         *)
(*   Starts(p)          p starts or restarts                               *)
(*   Fires(p, t)        the timer t of p runs out                          *)
(*   Gets(p, q, kind)   p takes the oldest message from q, of that kind    *)
(*   Adopt(p, w)        p names w, and arms `heartbeat` if w = p, else     *)
(*                      `silence`; a process has one timer at a time       *)
(*   Await(p, t)        p names nobody, and arms t                         *)
(*   Popped(q, p)       `link` without the oldest message from q to p      *)
(*   Send(ls, p, S, m)  the links ls, once p has sent m to each one in S   *)
(*   local              the variables leader, timer and memory             *)
(***************************************************************************)
EXTENDS World
ASSUME NoRing == OnRing = FALSE

ELECTION    == [kind |-> "election"]
OK          == [kind |-> "ok"]
COORDINATOR == [kind |-> "coordinator"]

Message == {ELECTION, OK, COORDINATOR}
TypeOK  == WorldOK(Message)

\* Process p names itself and tells every lower process. Here and below, ls is
\* the value of `link` so far in the step.
Win(p, ls) == Adopt(p, p) /\ link' = Send(ls, p, {q \in Proc : q < p}, COORDINATOR)

\* Process p asks every higher process. The highest has none to ask, and wins.
Elect(p, ls) == IF p = Max(Proc) THEN Win(p, ls)
                ELSE Await(p, "answer") /\ link' = Send(ls, p, {q \in Proc : q > p}, ELECTION)

\* The links once p has taken q's ELECTION and sent OK.
Answered(p, q) == Send(Popped(q, p), p, {q}, OK)
-----------------------------------------------------------------------------
\* A process that starts holds an election.
Start(p) == Starts(p) /\ Elect(p, link)

\* A follower whose leader has gone silent holds an election.
Suspect(p) == Fires(p, "silence") /\ Elect(p, link)

\* A process that was answered, but has heard of no winner, tries again.
Retry(p) == Fires(p, "result") /\ Elect(p, link)

\* A process that nobody has answered wins.
Claim(p) == Fires(p, "answer") /\ Win(p, link)

\* The coordinator repeats its announcement, as a heartbeat.
Reassert(p) == Fires(p, "heartbeat") /\ Win(p, link)

\* A follower answers an ELECTION, and holds one of its own.
TakeOver(p, q) == /\ Gets(p, q, "election") /\ timer[p] = "silence"
                  /\ Elect(p, Answered(p, q))

\* The coordinator answers an ELECTION, and tells the sender who leads.
Remind(p, q) == /\ Gets(p, q, "election") /\ timer[p] = "heartbeat"
                /\ link' = Send(Answered(p, q), p, {q}, COORDINATOR) /\ UNCHANGED local

\* A process that is in an election already only answers.
Answer(p, q) == /\ Gets(p, q, "election") /\ timer[p] \in {"answer", "result"}
                /\ link' = Answered(p, q) /\ UNCHANGED local

\* An OK shows that a higher process is up, so p waits for the result.
Yield(p, q) == /\ Gets(p, q, "ok") /\ timer[p] = "answer"
               /\ link' = Popped(q, p) /\ Await(p, "result")

\* An OK means nothing to a process that waits for no answer.
IgnoreOK(p, q) == /\ Gets(p, q, "ok") /\ timer[p] # "answer"
                  /\ link' = Popped(q, p) /\ UNCHANGED local

\* A process believes any COORDINATOR, even one from below.
Follow(p, q) == /\ Gets(p, q, "coordinator")
                /\ link' = Popped(q, p) /\ Adopt(p, q)
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p) \/ Claim(p) \/ Reassert(p)
Deliver(q, p) == \/ TakeOver(p, q) \/ Remind(p, q) \/ Answer(p, q)
                 \/ Yield(p, q) \/ IgnoreOK(p, q) \/ Follow(p, q)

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
