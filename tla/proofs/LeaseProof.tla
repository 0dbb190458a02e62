----------------------------- MODULE LeaseProof -----------------------------
(***************************************************************************)
(* The lease is safe for every membership, under any number of crashes,    *)
(* restarts, drops, stalls, nominations and resignations. SingleHolder     *)
(* needs the drift bound, and RisingTokens does not.                       *)
(***************************************************************************)
EXTENDS LeaseSteps

USE DEF Term, Typed, SameTerms, SameGrant, SameRound, NoGrant, NoRound, Silent, Effects, Others, Candidate

\* What each lemma below knows of the two states.
Given == Typed /\ Typed' /\ Roles /\ Bounds

\* Process a keeps its round. Any new grant of a is to q, of term t.
Voter(a, q, t) == LET s == memory[a]  n == memory'[a] IN
  /\ n.term >= s.term /\ (Nominee(n) <=> Nominee(s)) /\ (Leads(n) <=> Leads(s))
  /\ n.grantee \in Proc => (n.grantee = s.grantee /\ n.granted = s.granted) \/ (n.grantee = q /\ n.granted = t)

LEMMA Voters == ASSUME Given, NEW p, NEW q, NEW t, NEW kind, kind = "grant" \/ kind = "refuse",
                       Adds(link', p, kind, t, q), q \in Proc => t \in Nat /\ t <= Term(q),
                       \A a \in Proc : Voter(a, q, t)
                PROVE  Bounds'
<1>1. ASSUME NEW a \in Proc, NEW b \in Proc, a # b, NEW u \in Nat PROVE Bounded(a, b, u)'
  <2>1. \A k \in {"ask", "renew", "release"} : Carries(link', a, b, k, u) => Carries(link, a, b, k, u)
    BY <1>1 DEF Adds
  <2>2. Replies(link', b, a, u) => Replies(link, b, a, u) \/ u <= Term(a) BY <1>1 DEF Adds
  <2>3. Bounded(a, b, u) /\ Voter(a, q, t) /\ Term(a) \in Nat /\ Term(a)' \in Nat BY <1>1, Zenon DEF Given, Bounds
  <2> QED BY ONLY <2>1, <2>2, <2>3, u \in Nat DEF Bounded, Voter
<1>2. ASSUME NEW a \in Proc, NEW b \in Proc, a # b, memory'[b].grantee = a PROVE memory'[b].granted <= Term(a)'
  <2>1. memory'[b].granted <= Term(a) /\ Term(a)' >= Term(a) BY <1>2 DEF Given, Bounds, Voter
  <2>2. memory'[b].granted \in Nat /\ Term(a) \in Nat /\ Term(a)' \in Nat BY Zenon DEF Given
  <2> QED BY ONLY <2>1, <2>2
<1> QED BY <1>1, <1>2, Zenon DEF Bounds

LEMMA KeepsBasic == ASSUME Basic, TypeOK', Step PROVE Basic'
<1>0. Given BY Types, TermsAreBounds DEF Basic, Given
<1> USE <1>0 DEF Given
<1>1. Roles'
  <2> USE DEF Roles
  <2>1. CASE Idling BY <2>1 DEF Idling
  <2>2. ASSUME NEW p \in Proc, Starting(p) PROVE Roles' BY <2>2 DEF Starting
  <2>3. ASSUME NEW p \in Proc, Crashing(p) PROVE Roles' BY <2>3 DEF Crashing
  <2>4. ASSUME NEW p \in Proc, Resigning(p) PROVE Roles' BY <2>4 DEF Resigning
  <2>5. ASSUME NEW p \in Proc, Freeing(p) PROVE Roles' BY <2>5 DEF Freeing
  <2>6. ASSUME NEW p \in Proc, Asking(p) PROVE Roles' BY <2>6 DEF Asking
  <2>7. ASSUME NEW p \in Proc, NEW q \in Proc, Counting(p, q) PROVE Roles' BY <2>7 DEF Counting
  <2>8. ASSUME NEW p \in Proc, NEW q \in Proc, NEW t \in Nat, Granting(p, q, t) PROVE Roles' BY <2>8 DEF Granting
  <2> HIDE DEF Roles
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, <2>6, <2>7, <2>8, Zenon DEF Step
<1>2. Bounds'
  <2> USE DEF Roles, Bounds, Bounded, Adds
  <2>1. CASE Idling BY <2>1 DEF Idling
  <2>2. ASSUME NEW p \in Proc, Starting(p) PROVE Bounds' BY <2>2 DEF Starting
  <2>3. ASSUME NEW p \in Proc, Crashing(p) PROVE Bounds' BY <2>3 DEF Crashing
  <2>4. ASSUME NEW p \in Proc, Resigning(p) PROVE Bounds'
    <3> HIDE DEF Given, Roles, Bounds, Bounded, Adds
    <3>1. /\ Adds(link', p, "release", Term(p), Nobody) /\ ~Nominee(memory'[p])
          /\ \A a \in Proc : /\ Term(a)' = Term(a) /\ Term(a) \in Nat /\ (a # p => memory'[a] = memory[a])
                             /\ memory'[a].grantee = memory[a].grantee /\ memory'[a].granted = memory[a].granted
      BY <2>4 DEF Resigning, Given
    <3>2. ASSUME NEW a \in Proc, NEW b \in Proc, a # b, NEW u \in Nat PROVE Bounded(a, b, u)'
      <4>1. Bounded(a, b, u) BY <3>2, Zenon DEF Given, Bounds
      <4> QED BY ONLY <3>1, <3>2, <4>1, a \in Proc, b \in Proc, u \in Nat, p \in Proc DEF Bounded, Adds
    <3> QED BY <3>1, <3>2, Zenon DEF Given, Bounds
  <2>5. ASSUME NEW p \in Proc, Asking(p) PROVE Bounds' BY <2>5 DEF Asking
  <2>6. ASSUME NEW p \in Proc, NEW q \in Proc, Counting(p, q) PROVE Bounds' BY <2>6 DEF Counting
  <2>7. ASSUME NEW p \in Proc, Freeing(p) PROVE Bounds'
    <3> HIDE DEF Roles, Bounds, Bounded, Adds
    <3>1. Silent /\ \A a \in Proc : Voter(a, Nobody, 0) BY <2>7 DEF Freeing, Voter
    <3>2. PICK a, t : Adds(link', a, "refuse", t, Nobody) BY ONLY <3>1, Zenon
    <3>3. Nobody \in Proc => t \in Nat /\ t <= Term(Nobody) OBVIOUS
    <3>4. \A b \in Proc : Voter(b, Nobody, t) BY <3>1 DEF Voter
    <3> QED BY <3>2, <3>3, <3>4, Voters
  <2>8. ASSUME NEW p \in Proc, NEW q \in Proc, NEW t \in Nat, Granting(p, q, t) PROVE Bounds'
    <3>1. t <= Term(q) BY <2>8 DEF Granting
    <3> HIDE DEF Roles, Bounds, Bounded, Adds
    <3>2. Adds(link', p, "grant", t, q) /\ \A a \in Proc : Voter(a, q, t) BY <2>8 DEF Granting, Voter
    <3> QED BY <3>1, <3>2, Voters
  <2> HIDE DEF Roles, Bounds
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, <2>6, <2>7, <2>8, Zenon DEF Step
<1>3. Floors'
  <2>1. Idling \/ \E p \in Proc : \E started : Others(p) /\ Tokens(p, started)
    BY DEF Step, Starting, Crashing, Resigning, Freeing, Asking, Counting, Granting
  <2> QED BY <2>1, NewestIs, FS_AddElement DEF Idling, Basic, Floors, Tokens
<1> QED BY <1>1, <1>2, <1>3, TermsAreBounds DEF Basic
-----------------------------------------------------------------------------
(* SingleHolder.                                                           *)

\* A step in which no lease is won or extended.
LeasesStay == /\ RoundReserved'
              /\ \A a \in Proc : Leads(memory'[a]) =>
                   Leads(memory[a]) /\ \A v \in Proc : Reserved(v, a, "lease") => Reserved(v, a, "lease")'

\* A step in which p wins or extends its lease with the votes of Q.
LeaseWon(p, Q) == /\ RoundReserved' /\ Q \in Quorums /\ \A v \in Q : Reserved(v, p, "lease")'
                  /\ \A a \in Proc : Leads(memory'[a]) => a = p

LEMMA KeepsHolder == ASSUME Basic, Basic', Step, HolderInv PROVE HolderInv'
<1> SUFFICES ASSUME Early = 0 PROVE (RoundReserved /\ LeaseReserved /\ OneLeads)' BY DEF HolderInv
<1>0. Given /\ RoundReserved BY Types, TermsAreBounds DEF Basic, Given, HolderInv
<1>1. LeasesStay \/ \E p \in Proc : \E Q : LeaseWon(p, Q)
  <2> USE <1>0 DEF Given, Roles, Bounds, Bounded, Adds, Timers, RoundReserved, Reserved, Blocked, Supports
  <2>1. ASSUME Idling PROVE LeasesStay BY <2>1 DEF Idling, LeasesStay
  <2>2. ASSUME NEW p \in Proc, Starting(p) PROVE LeasesStay BY <2>2 DEF Starting, LeasesStay
  <2>3. ASSUME NEW p \in Proc, Crashing(p) PROVE LeasesStay BY <2>3 DEF Crashing, LeasesStay
  <2>4. ASSUME NEW p \in Proc, Resigning(p) PROVE LeasesStay BY <2>4 DEF Resigning, LeasesStay
  <2>5. ASSUME NEW p \in Proc, Freeing(p) PROVE LeasesStay BY <2>5 DEF Freeing, MayFree, LeasesStay
  <2>6. ASSUME NEW p \in Proc, NEW q \in Proc, NEW t \in Nat, Granting(p, q, t) PROVE LeasesStay
    BY <2>6 DEF Granting, LeasesStay
  <2>7. ASSUME NEW p \in Proc, Asking(p) PROVE LeasesStay \/ LeaseWon(p, {p})
    BY <2>7 DEF Asking, MayFree, NoReplies, LeasesStay, LeaseWon
  <2>8. ASSUME NEW p \in Proc, NEW q \in Proc, Counting(p, q)
        PROVE  LeasesStay \/ LeaseWon(p, memory[p].votes \cup {q})
    <3> DEFINE Q == memory[p].votes \cup {q}
    <3>1. \A v \in Q : Supports(v, p) BY <2>8 DEF Counting
    \* The heart of the proof: another holder's majority would share a voter with Q.
    <3>2. Q \in Quorums => \A a \in Proc : Leads(memory[a]) => a = p
      <4> HIDE DEF Q, Supports, Blocked, Given, RoundReserved
      <4> QED BY <3>1, Overlap, Zenon DEF HolderInv, LeaseReserved
    <3> QED BY <2>8, <3>1, <3>2 DEF Counting, LeasesStay, LeaseWon
  <2> HIDE DEF Given, RoundReserved
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, <2>6, <2>7, <2>8 DEF Step
<1>2. CASE LeasesStay BY <1>2 DEF LeasesStay, HolderInv, LeaseReserved, OneLeads, Quorums
<1> QED BY <1>1, <1>2 DEF LeaseWon, LeaseReserved, OneLeads
-----------------------------------------------------------------------------
(* RisingTokens.                                                           *)

PastStays == OneVotePerTerm' /\ \A v \in Proc, t \in Nat : Past(v, t) => Past(v, t)'
NoNewToken == past'.held = past.held /\ (past.rising => past'.rising)

\* A step in which token t is won with the votes of Q. A voter that is past h
\* shows that t is not h, and that t is above h if h is the winner's floor.
TokenWon(Q, t, floor) ==
  /\ Q \in Quorums /\ t \in Nat /\ t > 0 /\ floor \in past.held \cup {0}
  /\ past'.held = past.held \cup {t} /\ (past.rising /\ t > floor /\ t \notin past.held => past'.rising)
  /\ \A v \in Q, h \in Nat : /\ Past(v, h) => t # h /\ (h = floor => t > h)
                             /\ h = t /\ h \notin past.held => Past(v, h)'

LEMMA KeepsTokens == ASSUME Basic, Basic', Step, TokenInv PROVE TokenInv'
<1>0. Given /\ OneVotePerTerm /\ Floors BY Types, TermsAreBounds DEF Basic, Given, TokenInv
<1>1. PastStays /\ (NoNewToken \/ \E Q, t, floor : TokenWon(Q, t, floor))
  <2> USE <1>0 DEF Given, Roles, Bounds, Bounded, Adds, Tokens, OneVotePerTerm, Past, Used, Voted, MayRepeat, Supports, Peers
  <2>1. ASSUME Idling PROVE PastStays /\ NoNewToken BY <2>1 DEF Idling, PastStays, NoNewToken
  <2>2. ASSUME NEW p \in Proc, Starting(p) PROVE PastStays /\ NoNewToken BY <2>2 DEF Starting, PastStays, NoNewToken
  <2>3. ASSUME NEW p \in Proc, Crashing(p) PROVE PastStays /\ NoNewToken BY <2>3 DEF Crashing, PastStays, NoNewToken
  <2>4. ASSUME NEW p \in Proc, Resigning(p) PROVE PastStays /\ NoNewToken BY <2>4 DEF Resigning, PastStays, NoNewToken
  <2>5. ASSUME NEW p \in Proc, Freeing(p) PROVE PastStays /\ NoNewToken BY <2>5 DEF Freeing, PastStays, NoNewToken
  <2>6. ASSUME NEW p \in Proc, NEW q \in Proc, NEW t \in Nat, Granting(p, q, t) PROVE PastStays /\ NoNewToken
    BY <2>6 DEF Granting, PastStays, NoNewToken
  <2>7. ASSUME NEW p \in Proc, Asking(p) PROVE PastStays /\ (NoNewToken \/ TokenWon({p}, memory'[p].term, Newest))
    <3>1. PastStays BY <2>7 DEF Asking, NoReplies, PastStays
    <3> QED BY <2>7, <3>1, NewestIs DEF Asking, NoNewToken, TokenWon
  <2>8. ASSUME NEW p \in Proc, NEW q \in Proc, Counting(p, q)
        PROVE  PastStays /\ (NoNewToken \/ TokenWon(memory[p].votes \cup {q}, Term(p), past.floor[p]))
    <3>1. PastStays BY <2>8 DEF Counting, PastStays
    <3> QED BY <2>8, <3>1 DEF Counting, NoNewToken, TokenWon, Floors
  <2> HIDE DEF Given, OneVotePerTerm
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, <2>6, <2>7, <2>8 DEF Step
<1>2. past.held \subseteq Nat /\ \A Q \in Quorums : Q \subseteq Proc BY <1>0 DEF Given, Quorums
<1>3. \A t \in past.held : \E Q \in Quorums : \A v \in Q : Past(v, t)' BY <1>1, <1>2 DEF PastStays, TokenInv, TokensPast
<1>4. CASE NoNewToken BY <1>1, <1>3, <1>4 DEF PastStays, NoNewToken, TokenInv, TokensPast, RisingTokens
<1>5. ASSUME NEW Q, NEW t, NEW floor, TokenWon(Q, t, floor) PROVE TokenInv'
  \* The heart of the proof: Q shares a voter with the majority that is past h.
  <2>1. \A h \in past.held : \E v \in Q : Past(v, h) BY <1>5, Overlap DEF TokenWon, TokenInv, TokensPast
  <2>2. t \notin past.held /\ t > floor BY <1>2, <1>5, <2>1 DEF TokenWon
  <2> QED BY <1>1, <1>3, <1>5, <2>2 DEF TokenWon, PastStays, TokenInv, TokensPast, RisingTokens
<1> QED BY <1>1, <1>4, <1>5
-----------------------------------------------------------------------------
LEMMA Invariance == Spec => []Inv
<1>1. ASSUME Init PROVE Inv
  <2>1. TypeOK BY <1>1, Budgets DEF Init, TypeOK, Blank, Memory
  <2>2. \A p, q \in Proc : p # q => InFlight(link, p, q) = {} BY <1>1, InLink DEF Init, InFlight
  <2>3. \A p \in Proc : NoRound(memory[p]) /\ NoGrant(memory[p]) BY <1>1 DEF Init, Blank, Nominee, Leads, Bound
  <2>4. past.held = {} /\ past.rising /\ \A p \in Proc : past.floor[p] = 0 BY <1>1 DEF Init
  <2>5. Basic BY <2>1, <2>2, <2>3, <2>4, Types, FS_EmptySet DEF Basic, Roles, Terms, Floors
  <2> QED BY <2>3, <2>4, <2>5 DEF Inv, HolderInv, RoundReserved, LeaseReserved, OneLeads, Supports,
                                  TokenInv, OneVotePerTerm, TokensPast, RisingTokens, Voted
<1>2. Inv /\ [Next]_vars => Inv' BY Steps, KeepsBasic, KeepsHolder, KeepsTokens DEF Inv
<1> QED BY <1>1, <1>2, PTL DEF Spec

THEOREM OneHolder == Early = 0 => (Spec => []SingleHolder)
<1> HAVE Early = 0
<1>1. Inv => SingleHolder BY DEF Inv, HolderInv, OneLeads, SingleHolder, Holders, Token, Leads
<1> QED BY <1>1, Invariance, PTL

THEOREM TokensRise == Spec => []RisingTokens
<1>1. Inv => RisingTokens BY DEF Inv, TokenInv
<1> QED BY <1>1, Invariance, PTL
=============================================================================
