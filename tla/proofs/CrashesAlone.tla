---------------------------- MODULE CrashesAlone ----------------------------
(***************************************************************************)
(* What the invariants of Bully and Ring share. Any number of processes    *)
(* may crash, and there is no other fault.                                 *)
(***************************************************************************)
EXTENDS World
ASSUME OnlyCrashes == Recoveries = 0 /\ Early = 0 /\ Drops = 0

\* Nobody that is up is above w. As `up` only shrinks, this stays true.
Top(w) == \A q \in up : q <= w

\* Both safety properties follow from this one.
NamesTop == \A p \in Proc : leader[p] # Nobody => Top(leader[p])

\* A process's timer goes with whom it names. One that is down has no timer, so
\* it never acts.
Phases == \A p \in Proc : /\ IF leader[p] = Nobody THEN timer[p] \notin {"silence", "heartbeat"}
                                                   ELSE timer[p] = TimerFor(p, leader[p])
                          /\ p \notin up => ~Started(p)
                          /\ timer[p] = "answer" => ~OnRing
=============================================================================
