------------------------- MODULE BullyHaltInvariant -------------------------
(***************************************************************************)
(* Why Bully-halt has one coordinator through any number of crashes and    *)
(* restarts. See docs/internals/proofs.md.                                 *)
(***************************************************************************)
EXTENDS BullyHalt
ASSUME Punctual == Early = 0 /\ Drops = 0

\* A coordinator keeps the heartbeat timer, and a process that is down has none.
Roles == \A p \in Proc : (leader[p] = p => timer[p] = "heartbeat") /\ (p \notin up => ~Started(p))

\* An ELECTION goes up, so an OK that goes up is the answer to a HALT. Nothing
\* goes to a process that is down.
Directed == \A p, q \in Proc : p # q => \A m \in InFlight(link, p, q) : q \in up /\ (m = ELECTION => p < q)

\* Process p neither leads nor halts others, and cannot begin to while h is up:
\* if it waits for an answer, then h's answer is sure to come.
Beneath(p, h) == /\ timer[p] # "heartbeat" /\ Pending(p) = {}
                 /\ timer[p] = "answer" => ELECTION \in InFlight(link, p, h) \/ OK \in InFlight(link, h, p)

\* A lower process p that is not Beneath h keeps h from winning. No OK from it
\* is in flight, and if h is halting, then h's HALT has yet to reach it.
Halting == \A p, h \in Proc : p < h /\ ~Beneath(p, h) =>
             /\ timer[h] # "heartbeat" /\ OK \notin InFlight(link, p, h)
             /\ Pending(h) # {} => p \in Pending(h) /\ HALT \in InFlight(link, h, p)

Inv == TypeOK /\ Roles /\ Directed /\ Halting
=============================================================================
