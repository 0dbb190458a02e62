-------------------------------- MODULE Lease -------------------------------
(***************************************************************************)
(* Fenced leadership. A nominee leads once a majority has granted it a     *)
(* lease under a new term. Read this beside model/lease/rules.go.          *)
(***************************************************************************)
EXTENDS LeaseWorld

Nominee(s) == "round" \in s.running
Leads(s)   == "lease" \in s.running
Bound(s)   == "grant" \in s.running
Open(s, q) == ~Nominee(s) /\ (~Bound(s) \/ s.grantee = q)
Others(s)  == Proc \ {s.id}

Tally(s, v) == IF Majority(s.votes \cup {v})
               THEN Extend([s EXCEPT !.round = 0, !.votes = {}, !.fence = s.term])
               ELSE [s EXCEPT !.votes = @ \cup {v}]

Ask(s) == LET asked == Send(Run([s EXCEPT !.round = Latest, !.votes = {}], "round"), Others(s),
                            IF Leads(s) THEN "renew" ELSE "ask", s.term, Latest)
          IN  IF Bound(s) THEN asked ELSE Tally(asked, s.id)

Campaign(s, above) == Ask(Stop([s EXCEPT !.term = above + 1], {"lease"}))

Grant(s, q, m) == Send(Run([s EXCEPT !.term = Max({@, m.term}), !.fence = Max({@, m.term}),
                                     !.grantee = q, !.granted = m.term], "grant"),
                       {q}, "grant", m.term, m.round)

Free(s) == LET freed == Stop([s EXCEPT !.grantee = Nobody, !.granted = 0], {"grant"})
           IN  IF Nominee(s) THEN Ask(freed) ELSE freed

GiveUp(s) == Send(Stop([s EXCEPT !.round = 0, !.votes = {}], {"round", "lease"}),
                  Others(s), "release", s.term, 0)

\* The first rule that fits the oldest message from q to p.
Fits(p, q) ==
  LET s == memory[p]
      m == Oldest(q, p)
  IN CASE m.kind = "ask" /\ Open(s, q) ->
            IF m.term > s.term \/ (s.grantee = q /\ m.term = s.granted) THEN "Vote" ELSE "Refuse"
       [] m.kind = "renew"   /\ Open(s, q) /\ m.term >= s.fence                     -> "Prolong"
       [] m.kind = "grant"   /\ s.round # 0 /\ m.round = s.round /\ m.term = s.term -> "Count"
       [] m.kind = "refuse"  /\ Nominee(s) /\ ~Leads(s) /\ m.term >= s.term         -> "CatchUp"
       [] m.kind = "release" /\ s.grantee = q /\ m.term >= s.granted                -> "Release"
       [] OTHER                                                                     -> "Ignore"

On(p, q, rule) == Gets(p, q) /\ Fits(p, q) = rule
-----------------------------------------------------------------------------
Start(p)      == Starts(p)           /\ Do(p, Run([Me(p) EXCEPT !.fence = Disk(p)], "grant"))
Nominate(p)   == Picked(p)           /\ Do(p, Campaign(Me(p), Disk(p)))
Resign(p)     == Dismissed(p)        /\ Do(p, GiveUp(Me(p)))
Repeat(p)     == Fires(p, "round")   /\ Do(p, Ask(Me(p)))
Lapse(p)      == Fires(p, "lease")   /\ Do(p, Campaign(Me(p), Disk(p)))
Expire(p)     == Fires(p, "grant")   /\ Do(p, Free(Me(p)))

Vote(p, q)    == On(p, q, "Vote")    /\ Take(p, q, Grant(Me(p), q, Oldest(q, p)))
Refuse(p, q)  == On(p, q, "Refuse")  /\ Take(p, q, Send(Me(p), {q}, "refuse", Disk(p), 0))
Prolong(p, q) == On(p, q, "Prolong") /\ Take(p, q, Grant(Me(p), q, Oldest(q, p)))
Count(p, q)   == On(p, q, "Count")   /\ Take(p, q, Tally(Me(p), q))
CatchUp(p, q) == On(p, q, "CatchUp") /\ Take(p, q, Campaign(Me(p), Oldest(q, p).term))
Release(p, q) == On(p, q, "Release") /\ Take(p, q, Free(Me(p)))
Ignore(p, q)  == On(p, q, "Ignore")  /\ Take(p, q, Me(p))
-----------------------------------------------------------------------------
Deliver(q, p) == \/ Vote(p, q) \/ Refuse(p, q) \/ Prolong(p, q) \/ Count(p, q)
                 \/ CatchUp(p, q) \/ Release(p, q) \/ Ignore(p, q)

Next == \/ \E p \in Proc : Start(p) \/ Nominate(p) \/ Resign(p)
        \/ \E p \in Proc : Repeat(p) \/ Lapse(p) \/ Expire(p)
        \/ \E <<p, q>> \in Link : Deliver(p, q)
        \/ Environment

\* A timer that spends no budget is on time. As in World, weak fairness is as
\* good as strong for the links.
Spec == /\ Init /\ [][Next]_vars
        /\ \A <<p, q>> \in Link : WF_vars(Deliver(p, q))
        /\ \A p \in Proc : /\ SF_vars(Repeat(p) /\ left' = left)
                           /\ SF_vars(Lapse(p)  /\ left' = left)
                           /\ SF_vars(Expire(p) /\ left' = left)

\* SingleHolder, NewestToken, RisingTokens and GetsLeader come from LeaseWorld.
=============================================================================
