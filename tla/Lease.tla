-------------------------------- MODULE Lease -------------------------------
(***************************************************************************)
(* Fenced leadership. A nominee leads once a majority has granted it a     *)
(* lease under a new term. Read this beside model/lease/rules.go.          *)
(*                                                                         *)
(* In each rule, p is the process that acts. The rules borrow from         *)
(* LeaseWorld:                                                             *)
(*                                                                         *)
(*   Starts(p)          p restarts                                         *)
(*   Picked(p)          the nominator picks p; Dismissed(p) gives it up    *)
(*   Fires(p, t)        the timer t of p runs out                          *)
(*   Gets(p, q)         p takes Oldest(q, p), the oldest message from q    *)
(*   Become(p, s, ts)   the memory of p becomes s, and the timers ts start *)
(*   Popped(q, p)       `link` without the oldest message from q to p      *)
(*   Send(ls, p, S, kind, t, r)                                            *)
(*                      the links ls, once p has sent a message to all S   *)
(*   Outdate(ls, p)     the links ls, once p has left its round            *)
(*   local              the variables memory, ahead and past               *)
(***************************************************************************)
EXTENDS LeaseWorld

Nominee(s) == "round" \in s.running
Leads(s)   == "lease" \in s.running
Bound(s)   == "grant" \in s.running
Open(s, q) == ~Nominee(s) /\ (~Bound(s) \/ s.grantee = q)

\* In these actions, s is p's memory and ls the links so far in the step.

\* Process p has these votes. With a majority it wins the round, and its lease runs.
Tally(p, s, votes, started) ==
  IF Majority(votes)
  THEN Become(p, [s EXCEPT !.round = 0, !.votes = {}, !.fence = s.term, !.running = @ \cup {"lease"}],
              started \cup {"lease"})
  ELSE Become(p, [s EXCEPT !.votes = votes], started)

\* Process p begins a round, and votes for itself unless it is bound.
Ask(p, s, ls) ==
  /\ link' = Send(Outdate(ls, p), p, Peers(p), IF Leads(s) THEN "renew" ELSE "ask", s.term, Latest)
  /\ Tally(p, [s EXCEPT !.round = Latest, !.running = @ \cup {"round"}],
           IF Bound(s) THEN {} ELSE {p}, {"round"})

\* Process p asks for a new term, above a given one and above its floor.
Campaign(p, above, ls) ==
  Ask(p, [memory[p] EXCEPT !.term = Max({above, memory[p].floor}) + 1, !.running = @ \ {"lease"}], ls)

\* Process p says yes to the request m, and is bound to q.
Grant(p, q, m) ==
  /\ link' = Send(Popped(q, p), p, {q}, "grant", m.term, m.round)
  /\ Become(p, [memory[p] EXCEPT !.term = Max({@, m.term}), !.fence = Max({@, m.term}), !.grantee = q,
                                 !.granted = m.term, !.running = @ \cup {"grant"}], {"grant"})

\* Process p is no longer bound. A nominee asks again, now with its own vote.
Free(p, ls) == LET s == [memory[p] EXCEPT !.grantee = Nobody, !.granted = 0, !.running = @ \ {"grant"}]
               IN  IF Nominee(s) THEN Ask(p, s, ls) ELSE link' = ls /\ Become(p, s, {})

\* The rule that fits the oldest message from q to p.
Fits(p, q) ==
  LET s == memory[p]
      m == Oldest(q, p)
  IN CASE m.kind = "ask" /\ Open(s, q) ->
            IF (m.term > s.term /\ m.term > s.floor) \/ (s.grantee = q /\ m.term = s.granted)
            THEN "Vote" ELSE "Refuse"
       [] m.kind = "renew"   /\ Open(s, q) /\ m.term >= s.fence                     -> "Prolong"
       [] m.kind = "grant"   /\ s.round # 0 /\ m.round = s.round /\ m.term = s.term -> "Count"
       [] m.kind = "refuse"  /\ Nominee(s) /\ ~Leads(s) /\ m.term >= s.term         -> "CatchUp"
       [] m.kind = "release" /\ s.grantee = q /\ m.term >= s.granted                -> "Release"
       [] OTHER                                                                     -> "Ignore"

On(p, q, rule) == Gets(p, q) /\ Fits(p, q) = rule
-----------------------------------------------------------------------------
\* A process that restarts takes the wall clock as its floor, and gives no vote for one grant.
Start(p) == /\ Starts(p) /\ UNCHANGED link
            /\ \E clock \in Clocks :
                 Become(p, [memory[p] EXCEPT !.floor = clock, !.fence = Term(p), !.running = @ \cup {"grant"}], {"grant"})

\* A process that is nominated asks for a new term.
Nominate(p) == Picked(p) /\ Campaign(p, Term(p), link)

\* A process that is no longer nominated gives up its lease, and frees its voters.
Resign(p) == /\ Dismissed(p)
             /\ link' = Send(Outdate(link, p), p, Peers(p), "release", Term(p), 0)
             /\ Become(p, [memory[p] EXCEPT !.round = 0, !.votes = {}, !.running = @ \ {"round", "lease"}], {})

\* A nominee asks again in each round, which for a holder is a renewal.
Repeat(p) == Fires(p, "round") /\ Ask(p, memory[p], link)

\* A holder whose lease has run out asks for a new term.
Lapse(p) == Fires(p, "lease") /\ Campaign(p, Term(p), link)

\* A voter whose grant has run out is free.
Expire(p) == Fires(p, "grant") /\ Free(p, link)

\* An open voter grants a new term, or once more the one that it has granted.
Vote(p, q) == On(p, q, "Vote") /\ Grant(p, q, Oldest(q, p))

\* An open voter answers a term that is too low with the one to exceed.
Refuse(p, q) == /\ On(p, q, "Refuse") /\ UNCHANGED local
                /\ link' = Send(Popped(q, p), p, {q}, "refuse", Max({Term(p), memory[p].floor}), 0)

\* An open voter renews a lease, unless it has granted a higher term.
Prolong(p, q) == On(p, q, "Prolong") /\ Grant(p, q, Oldest(q, p))

\* A nominee counts a grant for its running round.
Count(p, q) == On(p, q, "Count") /\ link' = Popped(q, p) /\ Tally(p, memory[p], memory[p].votes \cup {q}, {})

\* A nominee that was refused asks for a higher term.
CatchUp(p, q) == On(p, q, "CatchUp") /\ Campaign(p, Oldest(q, p).term, Popped(q, p))

\* A voter whose grantee has resigned is free.
Release(p, q) == On(p, q, "Release") /\ Free(p, Popped(q, p))

\* Any other message changes nothing.
Ignore(p, q) == On(p, q, "Ignore") /\ link' = Popped(q, p) /\ UNCHANGED local
-----------------------------------------------------------------------------
Deliver(q, p) == \/ Vote(p, q) \/ Refuse(p, q) \/ Prolong(p, q) \/ Count(p, q)
                 \/ CatchUp(p, q) \/ Release(p, q) \/ Ignore(p, q)

Next == \/ \E p \in Proc : \/ Start(p) \/ Nominate(p) \/ Resign(p)
                           \/ Repeat(p) \/ Lapse(p) \/ Expire(p)
                           \/ \E q \in Peers(p) : Deliver(p, q)
        \/ Environment

\* A timer that spends no budget is on time. As in World, weak fairness is as
\* good as strong for the links.
Spec == /\ Init /\ [][Next]_vars
        /\ \A p \in Proc : /\ \A q \in Peers(p) : WF_vars(Deliver(p, q))
                           /\ SF_vars(Repeat(p) /\ left' = left)
                           /\ SF_vars(Lapse(p)  /\ left' = left)
                           /\ SF_vars(Expire(p) /\ left' = left)

\* SingleHolder, NewestToken, RisingTokens and GetsLeader come from LeaseWorld.
=============================================================================
