---------------------------- MODULE ChangRoberts ----------------------------
(***************************************************************************)
(* An id goes round the ring until it meets a higher one, so only the      *)
(* highest comes home. One crash can leave a message circling for ever.    *)
(* Read this beside model/changroberts.go.                                 *)
(*                                                                         *)
(* In each rule, p is the process that acts. The rules borrow from World:  *)
(*                                                                         *)
(*   Starts(p)          p starts or restarts                               *)
(*   Fires(p, t)        the timer t of p runs out                          *)
(*   Gets(p, q, kind)   p takes the oldest message from q, of that kind    *)
(*   GetsBack(p, q)     p's oldest message to q comes back undelivered     *)
(*   Adopt(p, w)        p names w, and arms `heartbeat` if w = p, else     *)
(*                      `silence`; a process has one timer at a time       *)
(*   Await(p, t)        p names nobody, and arms t                         *)
(*   Popped(q, p)       `link` without the oldest message from q to p      *)
(*   Oldest(q, p)       that message                                       *)
(*   Returned(p, q)     `link` after GetsBack(p, q)                        *)
(*   Pass(ls, p, m)     the links ls, once p has sent m to After(p), the   *)
(*                      next process on the ring                           *)
(*   Send(ls, p, S, m)  the links ls, once p has sent m to each one in S   *)
(*   Outset             all are up, and nothing is in flight               *)
(*   local              the variables leader, timer and memory             *)
(***************************************************************************)
EXTENDS World
ASSUME OnRing /\ Len(Ids) >= 2 /\ ~Heartbeats

ELECTION(j)    == [kind |-> "election", candidate |-> j]
COORDINATOR(w) == [kind |-> "coordinator", winner |-> w]

TypeOK == WorldOK({ELECTION(j) : j \in Proc} \cup {COORDINATOR(w) : w \in Proc})

\* In place of Init. Nobody is not up, so each `silence` is due, and any set of
\* processes may begin.
Leaderless == /\ Outset
              /\ leader = [p \in Proc |-> Nobody]
              /\ timer  = [p \in Proc |-> "silence"]

Participant(p)  == timer[p] = "result"
Candidate(p, q) == Oldest(p, q).candidate
Winner(p, q)    == Oldest(p, q).winner

\* Process p passes on a candidate, passes on a winner, or does nothing. The
\* links so far in the step are ls.
Nominate(p, j, ls) == Await(p, "result") /\ link' = Pass(ls, p, ELECTION(j))
Announce(p, w, ls) == Adopt(p, w)        /\ link' = Pass(ls, p, COORDINATOR(w))
Ignore(ls)         == UNCHANGED local    /\ link' = ls
-----------------------------------------------------------------------------
\* A process that starts names nobody, and sends nothing yet.
Start(p) == Starts(p) /\ Await(p, "silence") /\ UNCHANGED link

\* A process with no leader to hear from stands as a candidate.
Suspect(p) == Fires(p, "silence") /\ Nominate(p, p, link)

\* A participant that has heard no result stands again.
Retry(p) == Fires(p, "result") /\ Nominate(p, p, link)

\* A process passes on a higher candidate.
Forward(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) > p
                 /\ Nominate(p, Candidate(q, p), Popped(q, p))

\* It puts itself in the place of a lower one, unless it takes part already.
Replace(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) < p /\ ~Participant(p)
                 /\ Nominate(p, p, Popped(q, p))

\* A participant stops a lower candidate.
Discard(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) < p /\ Participant(p)
                 /\ Ignore(Popped(q, p))

\* A candidate whose id has come home wins, and sends the news round.
Decide(p, q) == /\ Gets(p, q, "election") /\ Candidate(q, p) = p
                /\ Announce(p, p, Popped(q, p))

\* A process believes a COORDINATOR, and passes it on.
Follow(p, q) == /\ Gets(p, q, "coordinator") /\ Winner(q, p) # p
                /\ Announce(p, Winner(q, p), Popped(q, p))

\* The news ends when it is back at the winner.
Finish(p, q) == /\ Gets(p, q, "coordinator") /\ Winner(q, p) = p
                /\ Ignore(Popped(q, p))

\* A message that q did not take goes to the process after q. If that is p, it
\* does at once as in the six rules above.
Bypass(p, q) == LET m == Oldest(p, q)  ls == Returned(p, q) IN
                /\ GetsBack(p, q)
                /\ IF After(q) # p THEN Ignore(Send(ls, p, {After(q)}, m))
                   ELSE IF m.kind = "coordinator"
                        THEN IF m.winner # p THEN Announce(p, m.winner, ls) ELSE Ignore(ls)
                   ELSE IF m.candidate > p THEN Nominate(p, m.candidate, ls)
                   ELSE IF m.candidate = p THEN Announce(p, p, ls)
                   ELSE IF Participant(p) THEN Ignore(ls) ELSE Nominate(p, p, ls)
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p)
Deliver(q, p) == \/ Forward(p, q) \/ Replace(p, q) \/ Discard(p, q) \/ Decide(p, q)
                 \/ Follow(p, q) \/ Finish(p, q) \/ Bypass(q, p)

\* The Environment crashes processes and loses messages.
Next == \/ \E p \in Proc : Start(p) \/ Timeout(p) \/ \E q \in Peers(p) : Deliver(p, q)
        \/ Environment

\* Messages arrive and due timers fire. No fault need ever happen.
Fairness == \A p \in Proc : /\ \A q \in Peers(p) : WF_vars(Arrival(p, q, Deliver(p, q)))
                            /\ \A t \in Firing   : SF_vars(OnTime(p, t, Timeout(p)))

Spec == Leaderless /\ [][Next]_vars /\ Fairness

\* SingleCoordinator, HighestWins and Converges come from World.
=============================================================================
