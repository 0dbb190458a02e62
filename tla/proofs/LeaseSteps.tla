----------------------------- MODULE LeaseSteps -----------------------------
(***************************************************************************)
(* Every step of Lease is of one of eight kinds, which say field by field  *)
(* what changes. The proofs of both properties go through these kinds.     *)
(***************************************************************************)
EXTENDS LeaseFacts

\* Memory n, compared with the earlier memory s.
SameTerms(s, n) == n.term = s.term /\ n.fence = s.fence
SameGrant(s, n) == n.grantee = s.grantee /\ n.granted = s.granted /\ (Bound(n) <=> Bound(s))
SameRound(s, n) == /\ n.votes = s.votes /\ n.round = s.round
                   /\ (Nominee(n) <=> Nominee(s)) /\ (Leads(n) <=> Leads(s))
NoGrant(n)      == n.grantee = Nobody /\ ~Bound(n)
NoRound(n)      == n.votes = {} /\ n.round = 0 /\ ~Nominee(n) /\ ~Leads(n)

\* Nothing is sent but a REFUSE, which no invariant mentions.
Silent == \E p, t : Adds(link', p, "refuse", t, Nobody)

\* p's grant has run out, or its grantee has released it.
MayFree(p) == \/ Early # 0 \/ ahead[p, "grant"] = {}
              \/ \E q \in Proc, t \in Nat : /\ q # p /\ Carries(link, q, p, "release", t)
                                            /\ memory[p].grantee = q /\ t >= memory[p].granted

Idling == UNCHANGED <<up, memory, ahead, past>> /\ Silent

Starting(p) == LET s == memory[p]  n == memory'[p] IN
  /\ p \notin up /\ up' = up \cup {p} /\ Effects(p, {"grant"}) /\ Silent
  /\ n.term = s.term /\ n.grantee = s.grantee /\ Bound(n) /\ SameRound(s, n)

Crashing(p) == LET s == memory[p]  n == memory'[p] IN
  /\ up' = up \ {p} /\ Effects(p, {}) /\ Silent
  /\ n.term = s.term /\ NoGrant(n) /\ NoRound(n)

Resigning(p) == LET s == memory[p]  n == memory'[p] IN
  /\ up' = up /\ Effects(p, {}) /\ Adds(link', p, "release", s.term, Nobody)
  /\ SameTerms(s, n) /\ SameGrant(s, n) /\ NoRound(n)

Freeing(p) == LET s == memory[p]  n == memory'[p] IN
  /\ p \in up /\ up' = up /\ Effects(p, {}) /\ Silent
  /\ MayFree(p) /\ SameTerms(s, n) /\ NoGrant(n) /\ SameRound(s, n)

Granting(p, q, t) == LET s == memory[p]  n == memory'[p] IN
  /\ p \in up /\ up' = up /\ Effects(p, {"grant"}) /\ Adds(link', p, "grant", t, q)
  /\ q # p /\ ~Nominee(s) /\ (~Bound(s) \/ s.grantee = q)
  /\ \/ Carries(link, q, p, "ask", t) /\ (t > s.term \/ (s.grantee = q /\ t = s.granted))
     \/ Carries(link, q, p, "renew", t) /\ t >= s.fence
  /\ n.term >= s.term /\ n.term >= t /\ n.fence >= t
  /\ n.grantee = q /\ n.granted = t /\ Bound(n) /\ SameRound(s, n)

\* A new round. It is won at once only where p is the whole membership.
Asking(p) == LET s == memory[p]  n == memory'[p]  renews == Leads(s) /\ n.term = s.term IN
  /\ p \in up /\ up' = up
  /\ Adds(link', p, IF renews THEN "renew" ELSE "ask", n.term, Nobody) /\ (Nominee(s) => NoReplies(link', p))
  /\ n.term > s.term \/ (n.term = s.term /\ Nominee(s))
  /\ SameGrant(s, n) \/ (NoGrant(n) /\ MayFree(p))
  /\ Nominee(n) /\ \A v \in n.votes : v = p /\ ~Bound(n)
  /\ \/ Effects(p, {"round"}) /\ n.fence = s.fence /\ (Leads(n) <=> renews)
     \/ Effects(p, {"round", "lease"}) /\ Proc = {p} /\ {p} \in Quorums /\ Leads(n) /\ ~Bound(n)

Counting(p, q) == LET s == memory[p]  n == memory'[p] IN
  /\ up' = up /\ Silent /\ q # p /\ Replies(link, q, p, s.term)
  /\ Nominee(s) /\ Nominee(n) /\ n.term = s.term /\ SameGrant(s, n)
  /\ \/ Effects(p, {}) /\ n.votes = s.votes \cup {q} /\ n.fence = s.fence /\ (Leads(n) <=> Leads(s))
     \/ Effects(p, {"lease"}) /\ s.votes \cup {q} \in Quorums /\ n.votes = {} /\ n.fence = s.term /\ Leads(n)

Step == \/ Idling
        \/ \E p \in Proc : \/ Starting(p) \/ Crashing(p) \/ Resigning(p) \/ Freeing(p) \/ Asking(p)
                           \/ \E q \in Proc : Counting(p, q) \/ \E t \in Nat : Granting(p, q, t)
-----------------------------------------------------------------------------
Done == link' \in Links /\ LocalOK' /\ Step

LEMMA Before == ASSUME Basic PROVE InputOK /\ LocalOK /\ Within(link) /\ \A p \in Proc : memory[p] \in Memory
  BY Parts DEF Basic, Within, LocalOK

LEMMA Quietly == ASSUME Within(link') PROVE link' \in Links /\ Silent
<1>1. Adds(link', Nobody, "refuse", 0, Nobody) BY DEF Within, Adds
<1> QED BY <1>1, Zenon DEF Within, Silent

LEMMA Idles == ASSUME Basic, link' \in Links, Silent, up' = up, UNCHANGED local PROVE Done
  BY Before DEF Done, Step, Idling, local, LocalOK

LEMMA Tallies ==
  ASSUME Basic, NEW p \in Proc, NEW s, s \in Memory, NEW votes \in SUBSET Proc, NEW started, Tally(p, s, votes, started)
  PROVE  LET n == memory'[p] IN
         /\ n.term = s.term /\ SameGrant(s, n) /\ (Nominee(n) <=> Nominee(s))
         /\ IF Majority(votes) THEN Effects(p, started \cup {"lease"}) /\ n.votes = {} /\ n.fence = s.term /\ Leads(n)
            ELSE Effects(p, started) /\ n.votes = votes /\ n.fence = s.fence /\ (Leads(n) <=> Leads(s))
<1>1. CASE Majority(votes)
  <2> DEFINE n == [s EXCEPT !.round = 0, !.votes = {}, !.fence = s.term, !.running = @ \cup {"lease"}]
  <2>1. n \in Memory BY DEF Memory, Timer
  <2>2. memory'[p] = n /\ Effects(p, started \cup {"lease"}) BY <1>1, <2>1, Becoming, Zenon DEF Tally
  <2> QED BY <1>1, <2>2 DEF Memory, SameGrant, Nominee, Leads, Bound
<1>2. CASE ~Majority(votes)
  <2> DEFINE n == [s EXCEPT !.votes = votes]
  <2>1. n \in Memory BY DEF Memory
  <2>2. memory'[p] = n /\ Effects(p, started) BY <1>2, <2>1, Becoming, Zenon DEF Tally
  <2> QED BY <1>2, <2>2 DEF Memory, SameGrant, Nominee, Leads, Bound
<1> QED BY <1>1, <1>2

LEMMA Asks ==
  ASSUME Basic, NEW p \in Proc, p \in up, up' = up, NEW ls, Within(ls), NEW s, s \in Memory, Ask(p, s, ls),
         s.term > Term(p) \/ (s.term = Term(p) /\ Nominee(memory[p])), s.fence = memory[p].fence,
         Leads(s) <=> Leads(memory[p]) /\ s.term = Term(p),
         SameGrant(memory[p], s) \/ (NoGrant(s) /\ MayFree(p))
  PROVE  Done
<1> DEFINE kind  == IF Leads(s) THEN "renew" ELSE "ask"
           r     == [s EXCEPT !.round = Latest, !.running = @ \cup {"round"}]
           votes == IF Bound(s) THEN {} ELSE {p}
           n     == memory'[p]
<1>1. link' \in Links /\ Adds(link', p, kind, s.term, Nobody) /\ (Nominee(memory[p]) => NoReplies(link', p))
  <2>1. /\ kind \in {"ask", "renew", "grant", "refuse", "release"} /\ kind # "grant"
        /\ s.term \in Nat /\ Latest \in {0, Old, Latest}
    BY DEF Memory
  <2>2. link' = Send(Outdate(ls, p), p, Peers(p), kind, s.term, Latest) BY Zenon DEF Ask
  <2> HIDE DEF kind
  <2>3. Within(Outdate(ls, p)) /\ (Nominee(memory[p]) => NoReplies(Outdate(ls, p), p)) BY Outdating
  <2> QED BY <2>1, <2>2, <2>3, Sending
<1>2. r \in Memory /\ SameTerms(s, r) /\ SameGrant(s, r) /\ Nominee(r) /\ (Leads(r) <=> Leads(s))
  BY DEF Memory, Timer, SameTerms, SameGrant, Nominee, Leads, Bound
<1>3. votes \in SUBSET Proc /\ Tally(p, r, votes, {"round"}) BY Zenon DEF Ask
<1>4. /\ \A v \in votes : v = p /\ ~Bound(s)
      /\ Majority(votes) => Proc = {p} /\ {p} \in Quorums /\ ~Bound(s)
  BY Small DEF Quorums
<1> HIDE DEF r, votes
<1>5. /\ n.term = r.term /\ SameGrant(r, n) /\ (Nominee(n) <=> Nominee(r))
      /\ IF Majority(votes) THEN Effects(p, {"round"} \cup {"lease"}) /\ n.votes = {} /\ n.fence = r.term /\ Leads(n)
         ELSE Effects(p, {"round"}) /\ n.votes = votes /\ n.fence = r.fence /\ (Leads(n) <=> Leads(r))
  BY <1>2, <1>3, Tallies
<1>6. {"round"} \cup {"lease"} = {"round", "lease"} OBVIOUS
<1>7. Asking(p) BY <1>1, <1>2, <1>4, <1>5, <1>6 DEF Asking, SameTerms, SameGrant, NoGrant, Term
<1> QED BY <1>1, <1>7 DEF Done, Step, Asking, Effects

LEMMA Campaigns == ASSUME Basic, NEW p \in Proc, p \in up, up' = up, NEW ls, Within(ls),
                          NEW above \in Nat, above >= Term(p), Campaign(p, above, ls)
                   PROVE  Done
<1> DEFINE s == [memory[p] EXCEPT !.term = Max({above, memory[p].floor}) + 1, !.running = @ \ {"lease"}]
<1>1. memory[p] \in Memory BY Before
<1>a. Max({above, memory[p].floor}) \in Nat /\ Max({above, memory[p].floor}) >= above BY <1>1, Larger DEF Memory
<1>2. /\ s \in Memory /\ s.term > Term(p) /\ s.term # Term(p) /\ s.fence = memory[p].fence
      /\ ~Leads(s) /\ SameGrant(memory[p], s)
  BY <1>1, <1>a DEF Memory, Term, SameGrant, Leads, Bound
<1>3. Ask(p, s, ls) BY Zenon DEF Campaign
<1> HIDE DEF s
<1> QED BY <1>2, <1>3, Asks

LEMMA Frees == ASSUME Basic, NEW p \in Proc, p \in up, up' = up, NEW ls, Within(ls), MayFree(p), Free(p, ls)
               PROVE  Done
<1> DEFINE s == [memory[p] EXCEPT !.grantee = Nobody, !.granted = 0, !.running = @ \ {"grant"}]
<1>1. memory[p] \in Memory BY Before
<1>2. s \in Memory /\ SameTerms(memory[p], s) /\ SameRound(memory[p], s) /\ NoGrant(s)
  BY <1>1 DEF Memory, SameTerms, SameRound, NoGrant, Nominee, Leads, Bound
<1>3. IF Nominee(s) THEN Ask(p, s, ls) ELSE link' = ls /\ Become(p, s, {}) BY Zenon DEF Free
<1> HIDE DEF s
<1>4. CASE Nominee(s) BY <1>2, <1>3, <1>4, Asks DEF SameTerms, SameRound, Term
<1>5. CASE ~Nominee(s) BY <1>2, <1>3, <1>5, Becoming, Quietly DEF Done, Step, Freeing, Effects
<1> QED BY <1>4, <1>5

LEMMA Alone == ASSUME Basic, NEW p \in Proc,
                      Start(p) \/ Nominate(p) \/ Resign(p) \/ Repeat(p) \/ Lapse(p) \/ Expire(p) \/ Crash(p)
               PROVE  Done
<1> DEFINE s == memory[p]
<1>0. s \in Memory /\ Within(link) /\ Term(p) \in Nat /\ Term(p) >= Term(p) BY Before DEF Memory, Term
<1>u. \A t \in {"round", "lease", "grant"} : Fires(p, t) => p \in up /\ up' = up /\ t \in s.running
  BY DEF Fires, Basic, Roles, Nominee, Leads, Bound
<1>1. CASE Start(p)
  <2>0. PICK c \in Clocks : Become(p, [s EXCEPT !.floor = c, !.fence = Term(p), !.running = @ \cup {"grant"}], {"grant"})
    BY <1>1, Zenon DEF Start
  <2> DEFINE n == [s EXCEPT !.floor = c, !.fence = Term(p), !.running = @ \cup {"grant"}]
  <2>1. n \in Memory /\ n.term = s.term /\ n.grantee = s.grantee /\ Bound(n) /\ SameRound(s, n)
    BY <1>0, Readings DEF Memory, Timer, SameRound, Nominee, Leads, Bound
  <2>2. memory'[p] = n /\ Effects(p, {"grant"}) BY <2>0, <2>1, Becoming, Zenon
  <2>3. link' = link /\ p \notin up /\ up' = up \cup {p} BY <1>1 DEF Start, Starts
  <2> HIDE DEF n
  <2> QED BY <1>0, <2>1, <2>2, <2>3, Quietly DEF Done, Step, Starting, Effects
<1>2. CASE Nominate(p) \/ Lapse(p) BY <1>0, <1>u, <1>2, Campaigns DEF Nominate, Picked, Lapse
<1>3. CASE Resign(p)
  <2> DEFINE n == [s EXCEPT !.round = 0, !.votes = {}, !.running = @ \ {"round", "lease"}]
  <2>1. n \in Memory /\ SameTerms(s, n) /\ SameGrant(s, n) /\ NoRound(n)
    BY <1>0 DEF Memory, SameTerms, SameGrant, NoRound, Nominee, Leads, Bound
  <2>2. memory'[p] = n /\ Effects(p, {}) BY <1>3, <2>1, Becoming, Zenon DEF Resign
  <2>3. up' = up /\ link' = Send(Outdate(link, p), p, Peers(p), "release", Term(p), 0) BY <1>3 DEF Resign, Dismissed
  <2> HIDE DEF n
  <2>4. link' \in Links /\ Adds(link', p, "release", Term(p), Nobody) BY <1>0, <2>3, Outdating, Sending
  <2> QED BY <2>1, <2>2, <2>3, <2>4 DEF Done, Step, Resigning, Effects, Term
<1>4. CASE Repeat(p) BY <1>0, <1>u, <1>4, Asks DEF Repeat, Term, SameGrant, Nominee
<1>5. CASE Expire(p)
  <2>1. MayFree(p) BY <1>5, Before DEF Expire, Fires, Spend, InputOK, MayFree
  <2> QED BY <1>0, <1>u, <1>5, <2>1, Frees DEF Expire
<1>6. CASE Crash(p)
  <2> DEFINE n == Blank(Term(p))
  <2>1. n \in Memory /\ n.term = s.term /\ NoGrant(n) /\ NoRound(n)
    BY <1>0 DEF Blank, Term, Memory, NoGrant, NoRound, Nominee, Leads, Bound
  <2>2. memory'[p] = n /\ Effects(p, {}) /\ up' = up \ {p} BY <1>6, <2>1, Becoming, Zenon DEF Crash
  <2>3. link' \in Links /\ \A a, b \in Proc : a # b => Items(link'[a, b]) \subseteq Items(link[a, b])
    BY <1>0, <1>6, InLink, ItemsEmpty DEF Crash, Within, Links
  <2> QED BY <2>1, <2>2, <2>3, Fewer, Quietly DEF Done, Step, Crashing, Effects
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6

LEMMA Delivers == ASSUME Basic, NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) PROVE Gets(p, q) /\ Done
<1> DEFINE s == memory[p]  m == Oldest(q, p)
<1>g. Gets(p, q) BY DEF Deliver, Vote, Refuse, Prolong, Count, CatchUp, Release, Ignore, On
<1> SUFFICES Done BY <1>g
<1>0. s \in Memory /\ p \in up /\ up' = up /\ Within(Popped(q, p)) /\ m \in Message /\ m \in InFlight(link, q, p)
  BY <1>g, Before, Popping DEF Gets, Within
<1>m. /\ m.term \in Nat /\ m.round \in {0, Old, Latest} /\ Carries(link, q, p, m.kind, m.term)
      /\ s.term \in Nat /\ s.fence \in Nat
  BY <1>0 DEF Message, Memory, Carries
<1>1. CASE Vote(p, q) \/ Prolong(p, q)
  <2> DEFINE n == [s EXCEPT !.term = Max({@, m.term}), !.fence = Max({@, m.term}), !.grantee = q,
                            !.granted = m.term, !.running = @ \cup {"grant"}]
  <2>1. Grant(p, q, m) /\ Fits(p, q) \in {"Vote", "Prolong"} BY <1>1 DEF Vote, Prolong, On
  <2>2. /\ Open(s, q)
        /\ \/ m.kind = "ask" /\ (m.term > s.term \/ (s.grantee = q /\ m.term = s.granted))
           \/ m.kind = "renew" /\ m.term >= s.fence
    BY <2>1 DEF Fits
  <2>3. /\ n \in Memory /\ n.term >= s.term /\ n.term >= m.term /\ n.fence >= m.term
        /\ n.grantee = q /\ n.granted = m.term /\ Bound(n) /\ SameRound(s, n)
    BY <1>0, <1>m, Larger DEF Memory, Timer, SameRound, Nominee, Leads, Bound
  <2>4. memory'[p] = n /\ Effects(p, {"grant"}) BY <2>1, <2>3, Becoming, Zenon DEF Grant
  <2> HIDE DEF n
  <2>5. link' \in Links /\ Adds(link', p, "grant", m.term, q) BY <1>0, <1>m, <2>1, Sending DEF Grant
  <2>6. Granting(p, q, m.term) BY <1>0, <1>m, <2>2, <2>3, <2>4, <2>5 DEF Granting, Open
  <2> QED BY <1>m, <2>4, <2>5, <2>6 DEF Done, Step, Effects
<1>2. CASE Refuse(p, q)
  <2> DEFINE t == Max({Term(p), s.floor})
  <2>0. t \in Nat BY <1>0, Larger DEF Memory, Term
  <2>a. link' = Send(Popped(q, p), p, {q}, "refuse", t, 0) BY <1>2, Zenon DEF Refuse
  <2> HIDE DEF t
  <2>1. link' \in Links /\ Adds(link', p, "refuse", t, Nobody) BY <1>0, <2>0, <2>a, Sending, Zenon
  <2> QED BY <1>0, <1>2, <2>1, Idles DEF Refuse, Silent
<1>3. CASE Count(p, q)
  <2>1. m.kind = "grant" /\ s.round # 0 /\ m.round = s.round /\ m.term = s.term BY <1>3 DEF Count, On, Fits
  <2>2. Nominee(s) /\ Replies(link, q, p, s.term) /\ s.votes \cup {q} \in SUBSET Proc
    BY <1>0, <2>1 DEF Basic, Roles, Replies, Memory
  <2>3. link' \in Links /\ Silent BY <1>0, <1>3, Quietly DEF Count
  <2>4. {} \cup {"lease"} = {"lease"} OBVIOUS
  <2>5. Counting(p, q) BY <1>0, <1>3, <2>2, <2>3, <2>4, Tallies DEF Count, Counting, Quorums
  <2> QED BY <2>3, <2>5 DEF Done, Step, Counting, Effects
<1>4. CASE CatchUp(p, q)
  <2>1. m.term >= Term(p) BY <1>4 DEF CatchUp, On, Fits, Term
  <2> QED BY <1>0, <1>m, <1>4, <2>1, Campaigns DEF CatchUp
<1>5. CASE Release(p, q)
  <2>1. MayFree(p) BY <1>m, <1>5 DEF Release, On, Fits, MayFree
  <2> QED BY <1>0, <1>5, <2>1, Frees DEF Release
<1>6. CASE Ignore(p, q) BY <1>0, <1>6, Quietly, Idles DEF Ignore
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6 DEF Deliver

LEMMA Steps == ASSUME Basic, [Next]_vars PROVE TypeOK' /\ Step
<1> SUFFICES InputOK' /\ Done BY Parts DEF Done
<1>0. InputOK /\ Within(link) /\ link \in Links BY Before DEF Within
<1>1. ASSUME NEW p \in Proc, Start(p) \/ Nominate(p) \/ Resign(p) \/ Repeat(p) \/ Lapse(p) \/ Expire(p) \/ Crash(p)
      PROVE  InputOK' /\ Done
  <2>1. \E t : Starts(p) \/ Picked(p) \/ Dismissed(p) \/ Fires(p, t) \/ Crash(p)
    BY <1>1, Zenon DEF Start, Nominate, Resign, Repeat, Lapse, Expire
  <2> QED BY <1>0, <1>1, <2>1, Alone, Inputs, Zenon
<1>2. ASSUME NEW p \in Proc, NEW q \in Proc, p # q, Deliver(q, p) PROVE InputOK' /\ Done
  BY <1>0, <1>2, Delivers, Inputs, Zenon
<1>3. ASSUME NEW p \in Proc, NEW q \in Proc, p # q, Drop(p, q) PROVE InputOK' /\ Done
  <2>1. Done BY <1>0, <1>3, Popping, Quietly, Idles DEF Drop
  <2> QED BY <1>0, <1>3, <2>1, Inputs, Zenon
<1>4. ASSUME NEW p \in Proc, NEW q \in Proc, Lose(p, q) PROVE InputOK' /\ Done
  <2>1. link' \in Links /\ \A a, b \in Proc : a # b => Items(link'[a, b]) \subseteq Items(link[a, b])
    BY <1>0, <1>4, InLink, ItemsEmpty DEF Lose, Links
  <2> QED BY <1>0, <1>4, <2>1, Fewer, Quietly, Idles DEF Lose, InputOK
<1>5. CASE UNCHANGED vars BY <1>0, <1>5, Quietly, Idles DEF vars, local, InputOK
<1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5 DEF Next, Environment, Peers
=============================================================================
