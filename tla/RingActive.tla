----------------------------- MODULE RingActive -----------------------------
(***************************************************************************)
(* Each message carries one id, and each process collects the ids that     *)
(* pass until its own comes home. This is right for one crash and wrong    *)
(* beyond that. Read it beside model/ringactive.go.                        *)
(***************************************************************************)
EXTENDS World
ASSUME OnRing /\ Len(Ids) >= 2 /\ ~Heartbeats

ELECTION(j) == [kind |-> "election", candidate |-> j]

TypeOK == WorldOK({ELECTION(j) : j \in Proc})

Active(p)       == memory[p]      \* empty outside an election
Electing(p)     == timer[p] = "result"
Candidate(p, q) == Oldest(p, q).candidate

Elect(p)      == Await("result") & Remember({p}) & Pass(p, ELECTION(p))
Collect(p, j) == (IF Electing(p) THEN Nothing ELSE Elect(p))
                 & Remember(Active(p) \cup {p, j}) & Pass(p, ELECTION(j))
Conclude(p)   == Adopt(p, Max(Active(p))) & Remember({})
-----------------------------------------------------------------------------
Start(p)       == Starts(p)           /\ Do(p, Elect(p))
Suspect(p)     == Fires(p, "silence") /\ Do(p, Elect(p))
Retry(p)       == Fires(p, "result")  /\ Do(p, Elect(p))

Record(p, q)   == /\ Gets(p, q, "election") /\ Candidate(q, p) # p
                  /\ Take(p, q, Collect(p, Candidate(q, p)))
Decide(p, q)   == /\ Gets(p, q, "election") /\ Candidate(q, p) = p /\ Electing(p)
                  /\ Take(p, q, Conclude(p))
Discard(p, q)  == /\ Gets(p, q, "election") /\ Candidate(q, p) = p /\ ~Electing(p)
                  /\ Take(p, q, Nothing)
Withdraw(p, q) == /\ GetsBack(p, q) /\ Candidate(p, q) = q
                  /\ TakeBack(p, q, Nothing)

\* If the id after q is p's own, p does at once as in Record, Decide or Discard.
Bypass(p, q)   == LET j == Candidate(p, q) IN
                  /\ GetsBack(p, q) /\ j # q
                  /\ TakeBack(p, q, IF After(q) # p THEN Pass(q, ELECTION(j))
                                    ELSE IF j # p THEN Collect(p, j)
                                    ELSE IF Electing(p) THEN Conclude(p)
                                    ELSE Nothing)
-----------------------------------------------------------------------------
Timeout(p)    == Suspect(p) \/ Retry(p)
Deliver(q, p) == \/ Record(p, q) \/ Decide(p, q) \/ Discard(p, q)
                 \/ Withdraw(q, p) \/ Bypass(q, p)

Next == \/ \E p \in Proc : Start(p) \/ Timeout(p)
        \/ \E <<p, q>> \in Link : Deliver(p, q)
        \/ Environment

Spec == /\ Init /\ [][Next]_vars
        /\ \A <<p, q>> \in Link   : WF_vars(Arrival(p, q, Deliver(p, q)))
        /\ \A <<p, t>> \in Alarms : SF_vars(OnTime(p, t, Timeout(p)))

\* SingleCoordinator, HighestWins, Converges and Refines come from World.
=============================================================================
