-------------------------------- MODULE Bully -------------------------------
(***************************************************************************)
(* A process that misses its leader asks every higher one. If none         *)
(* answers, it wins. Read this beside model/bully.go.                      *)
(***************************************************************************)
EXTENDS World
ASSUME ~OnRing

ELECTION    == [kind |-> "election"]
OK          == [kind |-> "ok"]
COORDINATOR == [kind |-> "coordinator"]

TypeOK == WorldOK({ELECTION, OK, COORDINATOR})

Win(p)   == Adopt(p, p) & Send({q \in Proc : q < p}, COORDINATOR)
Elect(p) == IF p = Max(Proc) THEN Win(p)
            ELSE Await("answer") & Send({q \in Proc : q > p}, ELECTION)
-----------------------------------------------------------------------------
Start(p)       == Starts(p)             /\ Do(p, Elect(p))
Suspect(p)     == Fires(p, "silence")   /\ Do(p, Elect(p))
Retry(p)       == Fires(p, "result")    /\ Do(p, Elect(p))
Claim(p)       == Fires(p, "answer")    /\ Do(p, Win(p))
Reassert(p)    == Fires(p, "heartbeat") /\ Do(p, Win(p))

TakeOver(p, q) == /\ Gets(p, q, "election") /\ timer[p] = "silence"
                  /\ Take(p, q, Send({q}, OK) & Elect(p))
Remind(p, q)   == /\ Gets(p, q, "election") /\ timer[p] = "heartbeat"
                  /\ Take(p, q, Send({q}, OK) & Send({q}, COORDINATOR))
Answer(p, q)   == /\ Gets(p, q, "election") /\ timer[p] \in {"answer", "result"}
                  /\ Take(p, q, Send({q}, OK))
Yield(p, q)    == /\ Gets(p, q, "ok") /\ timer[p] = "answer"
                  /\ Take(p, q, Arm("result"))
IgnoreOK(p, q) == /\ Gets(p, q, "ok") /\ timer[p] # "answer"
                  /\ Take(p, q, Nothing)
Follow(p, q)   == /\ Gets(p, q, "coordinator")
                  /\ Take(p, q, Adopt(p, q))
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p) \/ Claim(p) \/ Reassert(p)
Deliver(q, p) == \/ TakeOver(p, q) \/ Remind(p, q) \/ Answer(p, q)
                 \/ Yield(p, q) \/ IgnoreOK(p, q) \/ Follow(p, q)

Next == \/ \E p \in Proc : Start(p) \/ Timeout(p)
        \/ \E <<p, q>> \in Link : Deliver(p, q)
        \/ Environment

Spec == /\ Init /\ [][Next]_vars
        /\ \A <<p, q>> \in Link   : WF_vars(Arrival(p, q, Deliver(p, q)))
        /\ \A <<p, t>> \in Alarms : SF_vars(OnTime(p, t, Timeout(p)))

\* SingleCoordinator, HighestWins, Converges and Refines come from World.
=============================================================================
