-------------------------------- MODULE Ring --------------------------------
(***************************************************************************)
(* An ELECTION goes round the ring and collects ids. A COORDINATOR then    *)
(* goes round with the highest. Read this beside model/ring.go.            *)
(***************************************************************************)
EXTENDS World
ASSUME OnRing /\ Len(Ids) >= 2

ELECTION(list)       == [kind |-> "election", list |-> list]
COORDINATOR(w, list) == [kind |-> "coordinator", winner |-> w, list |-> list]

TypeOK == WorldOK([kind : {"election"}, list : Seq(Proc)] \cup
                  [kind : {"coordinator"}, winner : Proc, list : Seq(Proc)])

Seen(p, m) == \E i \in DOMAIN m.list : m.list[i] = p

Elect(p) == Await("result") & Pass(p, ELECTION(<<p>>))

\* The ids from p's place onward have made a full circuit.
Announce(p, m) == LET w == Max({m.list[i] : i \in Place(m.list, p)..Len(m.list)})
                  IN  Adopt(p, w) & Pass(p, COORDINATOR(w, <<p>>))
-----------------------------------------------------------------------------
Start(p)     == Starts(p)             /\ Do(p, Elect(p))
Suspect(p)   == Fires(p, "silence")   /\ Do(p, Elect(p))
Retry(p)     == Fires(p, "result")    /\ Do(p, Elect(p))
Reassert(p)  == Fires(p, "heartbeat") /\ Do(p, Pass(p, COORDINATOR(p, <<p>>)))

Join(p, q)   == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "election") /\ ~Seen(p, m)
                /\ Take(p, q, Pass(p, ELECTION(Append(m.list, p))))
Decide(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "election") /\ Seen(p, m)
                /\ Take(p, q, Announce(p, m))
Finish(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "coordinator") /\ Seen(p, m)
                /\ Take(p, q, Nothing)
Refuse(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "coordinator") /\ ~Seen(p, m) /\ m.winner < p
                /\ Take(p, q, IF timer[p] = "result" THEN Nothing ELSE Elect(p))
Follow(p, q) == LET m == Oldest(q, p) IN
                /\ Gets(p, q, "coordinator") /\ ~Seen(p, m) /\ m.winner >= p
                /\ Take(p, q, Adopt(p, m.winner) &
                              Pass(p, COORDINATOR(m.winner, Append(m.list, p))))

\* If the id after q is p's own, p handles m at once. It sent m, so it is in
\* the list, and does as in Decide or Finish.
Bypass(p, q) == LET m == Oldest(p, q) IN
                /\ GetsBack(p, q)
                /\ TakeBack(p, q, IF After(q) # p THEN Pass(q, m)
                                  ELSE IF m.kind = "election" THEN Announce(p, m)
                                  ELSE Nothing)
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p) \/ Reassert(p)
Deliver(q, p) == \/ Join(p, q) \/ Decide(p, q) \/ Finish(p, q) \/ Refuse(p, q)
                 \/ Follow(p, q) \/ Bypass(q, p)

Next == \/ \E p \in Proc : Start(p) \/ Timeout(p)
        \/ \E <<p, q>> \in Link : Deliver(p, q)
        \/ Environment

Spec == /\ Init /\ [][Next]_vars
        /\ \A <<p, q>> \in Link   : WF_vars(Arrival(p, q, Deliver(p, q)))
        /\ \A <<p, t>> \in Alarms : SF_vars(OnTime(p, t, Timeout(p)))

\* SingleCoordinator, HighestWins, Converges and Refines come from World.
=============================================================================
