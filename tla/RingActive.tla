----------------------------- MODULE RingActive -----------------------------
(***************************************************************************)
(* Each message carries one id, and each process collects the ids that     *)
(* pass until its own returns. This is right for one crash and wrong       *)
(* beyond that. Read it beside model/ringactive.go.                        *)
(*                                                                         *)
(* In each rule, p is the process that acts. The rules borrow from World:  *)
(*                                                                         *)
(*   Starts(p)          p starts or restarts                               *)
(*   Fires(p, t)        the timer t of p runs out                          *)
(*   Gets(p, q, kind)   p takes the oldest message from q, of that kind    *)
(*   GetsBack(p, q)     p's oldest message to q comes back undelivered     *)
(*   Adopt(p, w)        p names w, and arms `heartbeat` if w = p, else     *)
(*                      `silence`; a process has one timer at a time       *)
(*   Become(p,w,t,S)    p names w, arms t, and sets memory[p] to S         *)
(*   Popped(q, p)       `link` without the oldest message from q to p      *)
(*   Oldest(q, p)       that message                                       *)
(*   Returned(p, q)     `link` after GetsBack(p, q)                        *)
(*   Pass(ls, p, m)     the links ls, once p has sent m to After(p), the   *)
(*                      next process on the ring                           *)
(*   Send(ls, p, S, m)  the links ls, once p has sent m to each one in S   *)
(*   local              the variables leader, timer and memory             *)
(***************************************************************************)
EXTENDS World
ASSUME OnRing /\ Len(Ids) >= 2 /\ ~Heartbeats

ELECTION(j) == [kind |-> "election", candidate |-> j]

TypeOK == WorldOK({ELECTION(j) : j \in Proc})

Active(p)       == memory[p]      \* the ids collected; none outside an election
Electing(p)     == timer[p] = "result"
Candidate(p, q) == Oldest(p, q).candidate

\* Process p sends its own id round the ring.
Elect(p) == Become(p, Nobody, "result", {p}) /\ link' = Pass(link, p, ELECTION(p))

\* Process p notes the id j and passes it on. If it was not electing, it sends
\* its own id first. The links so far in the step are ls.
Collect(p, j, ls) ==
  /\ Become(p, Nobody, "result", Active(p) \cup {p, j})
  /\ link' = Pass(IF Electing(p) THEN ls ELSE Pass(ls, p, ELECTION(p)), p, ELECTION(j))

\* Process p names the highest id that it has collected.
Conclude(p) == Adopt(p, Max(Active(p)))
-----------------------------------------------------------------------------
\* A process that starts holds an election.
Start(p) == Starts(p) /\ Elect(p)

\* A follower whose leader has gone silent holds an election.
Suspect(p) == Fires(p, "silence") /\ Elect(p)

\* A process whose id has not come back tries again.
Retry(p) == Fires(p, "result") /\ Elect(p)

\* A process collects the id of any other.
Record(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) # p
                /\ Collect(p, Candidate(q, p), Popped(q, p))

\* When its own id comes back, it has seen them all.
Decide(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) = p /\ Electing(p)
                /\ link' = Popped(q, p) /\ Conclude(p)

\* Its own id means nothing once its election is over.
Discard(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) = p /\ ~Electing(p)
                 /\ link' = Popped(q, p) /\ UNCHANGED local

\* An id whose owner does not take it goes no further.
Withdraw(p, q) == /\ GetsBack(p, q) /\ Candidate(p, q) = q
                  /\ link' = Returned(p, q) /\ UNCHANGED local

\* Any other id that q did not take goes to the process after q. If that is p,
\* it does at once as in Record, Decide or Discard.
Bypass(p, q) == LET j == Candidate(p, q)  ls == Returned(p, q) IN
                /\ GetsBack(p, q) /\ j # q
                /\ IF After(q) # p
                   THEN link' = Send(ls, p, {After(q)}, ELECTION(j)) /\ UNCHANGED local
                   ELSE IF j # p THEN Collect(p, j, ls)
                   ELSE link' = ls /\ IF Electing(p) THEN Conclude(p) ELSE UNCHANGED local
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p)
Deliver(q, p) == \/ Record(p, q) \/ Decide(p, q) \/ Discard(p, q)
                 \/ Withdraw(q, p) \/ Bypass(q, p)

\* The Environment crashes processes and loses messages.
Next == \/ \E p \in Proc : Start(p) \/ Timeout(p) \/ \E q \in Peers(p) : Deliver(p, q)
        \/ Environment

\* Messages arrive and due timers fire. No fault need ever happen.
Fairness == \A p \in Proc : /\ \A q \in Peers(p) : WF_vars(Arrival(p, q, Deliver(p, q)))
                            /\ \A t \in Firing   : SF_vars(OnTime(p, t, Timeout(p)))

Spec == Init /\ [][Next]_vars /\ Fairness

\* SingleCoordinator, HighestWins, Converges and Refines come from World.
=============================================================================
