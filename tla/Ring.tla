-------------------------------- MODULE Ring --------------------------------
(***************************************************************************)
(* An ELECTION goes round the ring and collects ids. A COORDINATOR then    *)
(* goes round with the highest. Read this beside model/ring.go.            *)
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
(*   Place(s, x)        the index of x in the sequence s                   *)
(*   local              the variables leader, timer and memory             *)
(***************************************************************************)
EXTENDS World
ASSUME IsRing == OnRing = TRUE /\ Len(Ids) >= 2

ELECTION(list)       == [kind |-> "election", list |-> list]
COORDINATOR(w, list) == [kind |-> "coordinator", winner |-> w, list |-> list]

Message == [kind : {"election"}, list : Seq(Proc)] \cup
           [kind : {"coordinator"}, winner : Proc, list : Seq(Proc)]
TypeOK  == WorldOK(Message)

\* The message m has been at p.
Seen(p, m) == \E i \in DOMAIN m.list : m.list[i] = p

\* The ids in a list from place i onward.
From(list, i) == {list[j] : j \in i..Len(list)}

\* Process p sends a list of itself alone round the ring. Here and below, ls
\* is the value of `link` so far in the step.
Elect(p, ls) == Await(p, "result") /\ link' = Pass(ls, p, ELECTION(<<p>>))

\* The ids from p's place onward have made a full circuit, so p names the
\* highest of them and sends the news round.
Announce(p, m, ls) == LET w == Max(From(m.list, Place(m.list, p)))
                      IN  Adopt(p, w) /\ link' = Pass(ls, p, COORDINATOR(w, <<p>>))
-----------------------------------------------------------------------------
\* A process that starts holds an election.
Start(p) == Starts(p) /\ Elect(p, link)

\* A follower whose leader has gone silent holds an election.
Suspect(p) == Fires(p, "silence") /\ Elect(p, link)

\* A process that has heard no result tries again.
Retry(p) == Fires(p, "result") /\ Elect(p, link)

\* The coordinator sends its announcement round again, as a heartbeat.
Reassert(p) == /\ Fires(p, "heartbeat")
               /\ link' = Pass(link, p, COORDINATOR(p, <<p>>)) /\ UNCHANGED local

\* A process adds itself to an ELECTION that is new to it, and passes it on.
Join(p, q) == LET m == Oldest(q, p) IN
              /\ Gets(p, q, "election") /\ ~Seen(p, m)
              /\ link' = Pass(Popped(q, p), p, ELECTION(Append(m.list, p)))
              /\ UNCHANGED local

\* An ELECTION that reaches a process twice has been round, and gives a winner.
Decide(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "election") /\ Seen(p, m)
                /\ Announce(p, m, Popped(q, p))

\* A COORDINATOR that reaches a process twice has been round, and ends there.
Finish(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "coordinator") /\ Seen(p, m)
                /\ link' = Popped(q, p) /\ UNCHANGED local

\* A process stops a COORDINATOR whose winner is below it, and holds an election
\* unless it is in one.
Refuse(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "coordinator") /\ ~Seen(p, m) /\ m.winner < p
                /\ IF timer[p] = "result" THEN link' = Popped(q, p) /\ UNCHANGED local
                                          ELSE Elect(p, Popped(q, p))

\* It believes any other COORDINATOR, and passes it on.
Follow(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "coordinator") /\ ~Seen(p, m) /\ m.winner >= p
                /\ link' = Pass(Popped(q, p), p, COORDINATOR(m.winner, Append(m.list, p)))
                /\ Adopt(p, m.winner)

\* A message that q did not take goes to the process after q. If that is p, it
\* handles m at once. It sent m, so it is in the list, and does as in Decide or Finish.
Bypass(p, q) == LET m == Oldest(p, q)  ls == Returned(p, q) IN
                /\ GetsBack(p, q)
                /\ IF After(q) # p THEN link' = Send(ls, p, {After(q)}, m) /\ UNCHANGED local
                   ELSE IF m.kind = "election" THEN Announce(p, m, ls)
                   ELSE link' = ls /\ UNCHANGED local
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p) \/ Reassert(p)
Deliver(q, p) == \/ Join(p, q) \/ Decide(p, q) \/ Finish(p, q) \/ Refuse(p, q)
                 \/ Follow(p, q) \/ Bypass(q, p)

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
