----------------------------- MODULE WorldFacts -----------------------------
(***************************************************************************)
(* Lemmas about World that the proofs of the elections share. M is the     *)
(* algorithm's set of messages.                                            *)
(***************************************************************************)
EXTENDS World, Facts

LEMMA Members == Proc \subseteq Nat /\ Proc # {} /\ IsFiniteSet(Proc) /\ Nobody \notin Proc
<1>1. Proc \subseteq Nat /\ Ids[1] \in Proc BY DistinctIds DEF Proc
<1>2. IsFiniteSet(Proc) BY DistinctIds, ItemsFinite, Zenon DEF Proc, Items
<1> QED BY <1>1, <1>2 DEF Nobody

LEMMA MaxOf == ASSUME NEW S \in SUBSET Proc, S # {}
               PROVE  Max(S) \in S /\ \A y \in S : Max(S) >= y
<1>1. S \in SUBSET Nat /\ IsFiniteSet(S) BY Members, FS_Subset
<1> QED BY <1>1, HasMax, Zenon DEF Max
-----------------------------------------------------------------------------
(* The links, as sets of messages.                                         *)

Links(M) == [Link -> Seq(M)]

LEMMA InLink == \A p, q : <<p, q>> \in Link <=> p \in Proc /\ q \in Proc /\ p # q
  BY DEF Link

LEMMA InFlightItems == \A ls, p, q : InFlight(ls, p, q) = Items(ls[p, q])
  BY DEF InFlight, Items

LEMMA Sending ==
  ASSUME NEW M, NEW ls \in Links(M), NEW p, NEW to, NEW m \in M
  PROVE  /\ Send(ls, p, to, m) \in Links(M)
         /\ \A a, b \in Proc : a # b => \A x :
              x \in InFlight(Send(ls, p, to, m), a, b) <=>
                x \in InFlight(ls, a, b) \/ (x = m /\ a = p /\ b \in to /\ (OnRing \/ b \in up))
<1>1. \A l \in Link : /\ ls[l] \in Seq(M) /\ Append(ls[l], m) \in Seq(M)
                      /\ Items(Append(ls[l], m)) = Items(ls[l]) \cup {m}
  <2> TAKE l \in Link
  <2>1. ls[l] \in Seq(M) BY DEF Links
  <2> QED BY <2>1, ItemsAppend
<1>2. Send(ls, p, to, m) \in Links(M) BY <1>1, Zenon DEF Send, Links
<1>3. \A a, b \in Proc : a # b => Send(ls, p, to, m)[a, b] =
        IF a = p /\ b \in to /\ (OnRing \/ b \in up) THEN Append(ls[a, b], m) ELSE ls[a, b]
  BY InLink DEF Send
<1> QED BY <1>1, <1>2, <1>3, InLink, InFlightItems

LEMMA Popping ==
  ASSUME NEW M, link \in Links(M), NEW p \in Proc, NEW q \in Proc, p # q, Busy(p, q)
  PROVE  /\ Popped(p, q) \in Links(M) /\ Oldest(p, q) \in M
         /\ \A a, b \in Proc : a # b => \A x :
              x \in InFlight(link, a, b) <=> x \in InFlight(Popped(p, q), a, b) \/ (x = Oldest(p, q) /\ a = p /\ b = q)
<1>1. link[p, q] \in Seq(M) /\ link[p, q] # <<>> BY InLink DEF Links, Busy
<1>2. /\ Tail(link[p, q]) \in Seq(M) /\ Oldest(p, q) \in M
      /\ Items(link[p, q]) = Items(Tail(link[p, q])) \cup {Oldest(p, q)}
  BY <1>1, ItemsTail DEF Oldest
<1>3. Popped(p, q) \in Links(M) BY <1>2 DEF Popped, Links
<1>4. \A a, b \in Proc : a # b => Popped(p, q)[a, b] = IF a = p /\ b = q THEN Tail(link[p, q]) ELSE link[a, b]
  BY InLink DEF Popped, Links
<1> QED BY <1>2, <1>3, <1>4, InFlightItems
-----------------------------------------------------------------------------
(* The steps that do not depend on the algorithm.                          *)

LEMMA Initially == ASSUME NEW M, Init \/ Cold
                   PROVE  WorldOK(M) /\ \A a, b \in Proc : a # b => InFlight(link, a, b) = {}
<1>1. Max(Proc) \in Proc BY MaxOf, Members
<1>2. WorldOK(M) BY <1>1, Budgets DEF Init, Cold, Outset, WorldOK, TimerFor, Timer
<1> QED BY <1>2, InLink DEF Init, Cold, Outset, InFlight

LEMMA Becoming ==
  ASSUME NEW M, WorldOK(M), NEW p \in Proc, NEW w, NEW t, NEW ids, Become(p, w, t, ids)
  PROVE  \A a \in Proc : /\ leader'[a] = IF a = p THEN w ELSE leader[a]
                         /\ timer'[a]  = IF a = p THEN t ELSE timer[a]
                         /\ memory'[a] = IF a = p THEN ids ELSE memory[a]
  BY DEF WorldOK, Become

\* Without drops, the environment may crash a process, and removes only messages
\* from or to one that is down.
Removes ==
  /\ up' \subseteq up
  /\ \A p \in Proc : IF p \in up \ up' THEN timer'[p] = "none" /\ leader'[p] = Nobody
                     ELSE timer'[p] = timer[p] /\ leader'[p] = leader[p] /\ memory'[p] = memory[p]
  /\ \A a, b \in Proc : a # b => /\ InFlight(link', a, b) \subseteq InFlight(link, a, b)
                                 /\ a \in up /\ b \in up' => InFlight(link', a, b) = InFlight(link, a, b)
                                 /\ b \in up \ up' /\ ~OnRing => InFlight(link', a, b) = {}

LEMMA Environments == ASSUME NEW M, WorldOK(M), Drops = 0, Environment
                      PROVE  WorldOK(M)' /\ Removes
<1>0. link \in Links(M) BY DEF WorldOK, Links
<1>1. CASE \E p \in Proc : Crash(p)
  <2>1. PICK p \in Proc : Crash(p) BY <1>1
  <2>2. \A a, b \in Proc : a # b => InFlight(link', a, b) = IF b = p /\ ~OnRing THEN {} ELSE InFlight(link, a, b)
    BY <2>1, InLink, InFlightItems, ItemsEmpty DEF Crash
  <2>3. WorldOK(M)' BY <2>1, Budgets DEF WorldOK, Crash, Become, Spend
  <2> QED BY <2>1, <2>2, <2>3 DEF WorldOK, Crash, Become, Removes
<1>2. CASE \E p, q \in Proc : p # q /\ (Lose(p, q) \/ Vanish(p, q))
  <2>1. PICK p, q \in Proc : p # q /\ (Lose(p, q) \/ Vanish(p, q)) BY <1>2
  <2>2. UNCHANGED <<up, leader, timer, memory, left>> /\ p \notin up BY <2>1 DEF Lose, Vanish, local
  <2>3. /\ link' \in Links(M)
        /\ \A a, b \in Proc : a # b => /\ InFlight(link', a, b) \subseteq InFlight(link, a, b)
                                       /\ a # p => InFlight(link', a, b) = InFlight(link, a, b)
    <3>1. CASE Lose(p, q) BY <3>1, <1>0, InLink, InFlightItems, ItemsEmpty DEF Lose, Links
    <3>2. CASE Vanish(p, q)
      <4>1. p # q /\ Busy(p, q) /\ link' = Popped(p, q) BY <3>2, <2>1 DEF Vanish
      <4>2. /\ Popped(p, q) \in Links(M)
            /\ \A a, b \in Proc : a # b => \A x :
                 x \in InFlight(link, a, b) <=> x \in InFlight(Popped(p, q), a, b) \/ (x = Oldest(p, q) /\ a = p /\ b = q)
        BY <4>1, <1>0, Popping
      <4> QED BY <4>1, <4>2
    <3> QED BY <2>1, <3>1, <3>2
  <2> QED BY <2>2, <2>3 DEF WorldOK, Links, Removes
<1>3. \A p, q : ~Drop(p, q) BY DEF WorldOK, Drop, Spend
<1> QED BY <1>1, <1>2, <1>3 DEF Environment, Peers
=============================================================================
