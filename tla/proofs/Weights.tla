------------------------------- MODULE Weights ------------------------------
(***************************************************************************)
(* A rank for Descent. Give each message m on each link l a weight,        *)
(* w[l][m], and each process p a weight, u[p]. A step lowers the rank if   *)
(* it removes one thing and adds only lighter things, however many.        *)
(***************************************************************************)
EXTENDS WorldFacts

\* The places in the sequence s up to the last message that weighs k or more.
\* Unlike the places of those messages, this set only shrinks as s moves up.
UpTo(s, f, k) == {i \in DOMAIN s : \E j \in DOMAIN s : j >= i /\ f[s[j]] >= k}

Queued(ls, w, k) == {x \in Link \X Nat : x[2] \in UpTo(ls[x[1]], w[x[1]], k)}
Heavy(u, k)      == {p \in Proc : u[p] >= k}

RankOf(ls, w, u) == [k \in Nat |-> Cardinality(Queued(ls, w, k)) + Cardinality(Heavy(u, k))]

FallsAt(old, new, k) == new[k] < old[k] /\ \A j \in Nat : j > k => new[j] <= old[j]

\* The links ls are the links `base` and messages that weigh less than k.
AddsLighter(base, ls, w, k) == \A j \in Nat : j >= k => Queued(ls, w, j) = Queued(base, w, j)
-----------------------------------------------------------------------------
LEMMA Smaller == ASSUME NEW S, IsFiniteSet(S), NEW T, T \subseteq S
                 PROVE  /\ Cardinality(S) \in Nat /\ Cardinality(T) \in Nat
                        /\ Cardinality(T) <= Cardinality(S)
                        /\ T # S => Cardinality(T) < Cardinality(S)
  BY FS_Subset, FS_CardinalityType

LEMMA QueuedFinite == ASSUME NEW M, NEW ls \in Links(M), NEW w, NEW k PROVE IsFiniteSet(Queued(ls, w, k))
<1>1. IsFiniteSet(Link) BY Members, FS_Product, FS_Subset, Zenon DEF Link
<1>2. PICK s \in Seq(Link) : \A l \in Link : \E i \in 1..Len(s) : s[i] = l BY <1>1, Zenon DEF IsFiniteSet
<1> DEFINE lengths == [i \in 1..Len(s) |-> Len(ls[s[i]])]
<1>3. lengths \in Seq(Nat) BY DEF Links
<1>4. \A l \in Link : Len(ls[l]) \in Items(lengths) BY <1>2, Zenon DEF Items
<1> HIDE DEF lengths
<1>5. PICK n \in Nat : \A y \in Items(lengths) \cup {0} : n >= y
  <2>1. Items(lengths) \cup {0} \in SUBSET Nat BY <1>3 DEF Items
  <2>2. IsFiniteSet(Items(lengths) \cup {0}) BY <1>3, ItemsFinite, FS_AddElement, Zenon
  <2> QED BY <2>1, <2>2, HasMax, Zenon
<1>6. Queued(ls, w, k) \subseteq Link \X (1..n)
  <2>1. \A l \in Link : DOMAIN ls[l] \subseteq 1..n BY <1>4, <1>5 DEF Links
  <2> QED BY <2>1 DEF Queued, UpTo
<1>7. IsFiniteSet(1..n) BY FS_Interval
<1> QED BY <1>1, <1>6, <1>7, FS_Product, FS_Subset, Zenon

LEMMA HeavyFinite == \A u, k : IsFiniteSet(Heavy(u, k))
  BY Members, FS_Subset, Zenon DEF Heavy

LEMMA RankIsNatural == ASSUME NEW M, NEW ls \in Links(M), NEW w, NEW u, NEW k \in Nat PROVE RankOf(ls, w, u)[k] \in Nat
<1>1. Cardinality(Queued(ls, w, k)) \in Nat /\ Cardinality(Heavy(u, k)) \in Nat
  BY QueuedFinite, HeavyFinite, FS_CardinalityType, Zenon
<1> QED BY <1>1 DEF RankOf

LEMMA Shrinking ==
  ASSUME NEW M, NEW old \in Links(M), NEW new, NEW w, NEW u, NEW u2, NEW k \in Nat,
         \A j \in Nat : j >= k => Queued(new, w, j) \subseteq Queued(old, w, j) /\ Heavy(u2, j) \subseteq Heavy(u, j),
         Queued(new, w, k) # Queued(old, w, k) \/ Heavy(u2, k) # Heavy(u, k)
  PROVE  FallsAt(RankOf(old, w, u), RankOf(new, w, u2), k)
<1> DEFINE Less(T, S) == /\ Cardinality(S) \in Nat /\ Cardinality(T) \in Nat /\ Cardinality(T) <= Cardinality(S)
                         /\ T # S => Cardinality(T) < Cardinality(S)
<1>1. \A j \in Nat : j >= k => Less(Queued(new, w, j), Queued(old, w, j)) /\ Less(Heavy(u2, j), Heavy(u, j))
  BY QueuedFinite, HeavyFinite, Smaller, Zenon
<1> QED BY <1>1 DEF FallsAt, RankOf
-----------------------------------------------------------------------------
(* What sending, taking and losing messages do to the rank.                *)

LEMMA AddsNothing == \A ls, w, k : AddsLighter(ls, ls, w, k)
  BY DEF AddsLighter

LEMMA SendsLighter ==
  ASSUME NEW M, NEW base, NEW ls \in Links(M), NEW w, NEW k \in Nat, AddsLighter(base, ls, w, k),
         NEW p \in Proc, NEW to, NEW m \in M, \A q \in Proc : q \in to /\ q # p => w[p, q][m] \in 0..(k - 1)
  PROVE  AddsLighter(base, Send(ls, p, to, m), w, k)
<1>1. ASSUME NEW j \in Nat, j >= k, NEW l \in Link PROVE UpTo(Send(ls, p, to, m)[l], w[l], j) = UpTo(ls[l], w[l], j)
  <2> DEFINE s == ls[l]  f == w[l]
  <2>1. s \in Seq(M) BY DEF Links
  <2>2. Send(ls, p, to, m)[l] = s \/ (Send(ls, p, to, m)[l] = Append(s, m) /\ f[m] \in 0..(k - 1)) BY DEF Send, Link
  <2> HIDE DEF s, f
  <2>3. ASSUME f[m] \in 0..(k - 1) PROVE UpTo(Append(s, m), f, j) = UpTo(s, f, j)
    <3>1. \A i \in DOMAIN s : i \in DOMAIN Append(s, m) /\ Append(s, m)[i] = s[i] BY <2>1
    <3>2. \A i, n \in DOMAIN Append(s, m) : n >= i /\ f[Append(s, m)[n]] >= j => i \in DOMAIN s /\ n \in DOMAIN s
      BY <1>1, <2>1, <2>3
    <3> QED BY <3>1, <3>2 DEF UpTo
  <2> QED BY <2>2, <2>3, Zenon DEF s, f
<1>2. \A j \in Nat : j >= k => Queued(Send(ls, p, to, m), w, j) = Queued(ls, w, j) BY <1>1 DEF Queued
<1> QED BY <1>2, Zenon DEF AddsLighter

LEMMA UpToTail == ASSUME NEW M, NEW s \in Seq(M), s # <<>>, NEW f, NEW k
                  PROVE  /\ UpTo(Tail(s), f, k) \subseteq UpTo(s, f, k)
                         /\ f[Head(s)] >= k => \E i \in Nat : i \in UpTo(s, f, k) /\ i \notin UpTo(Tail(s), f, k)
<1>1. \A i \in UpTo(Tail(s), f, k) : i \in UpTo(s, f, k) /\ i + 1 \in UpTo(s, f, k)
  <2> TAKE i \in UpTo(Tail(s), f, k)
  <2>1. PICK j \in DOMAIN Tail(s) : i \in DOMAIN Tail(s) /\ j >= i /\ f[Tail(s)[j]] >= k BY DEF UpTo
  <2>2. {i, i + 1, j + 1} \subseteq DOMAIN s /\ j + 1 >= i /\ j + 1 >= i + 1 /\ f[s[j + 1]] >= k BY <2>1
  <2> QED BY <2>2, Zenon DEF UpTo
<1>2. ASSUME f[Head(s)] >= k PROVE \E i \in Nat : i \in UpTo(s, f, k) /\ i \notin UpTo(Tail(s), f, k)
  <2>1. 1 \in UpTo(s, f, k) /\ UpTo(s, f, k) \in SUBSET Nat /\ UpTo(s, f, k) \in SUBSET (1..Len(s)) BY <1>2 DEF UpTo
  <2>2. IsFiniteSet(1..Len(s)) BY FS_Interval
  <2>3. PICK i \in UpTo(s, f, k) : \A y \in UpTo(s, f, k) : i >= y BY <2>1, <2>2, FS_Subset, HasMax, Zenon
  <2> QED BY <1>1, <2>1, <2>3
<1> QED BY <1>1, <1>2

\* A step takes the oldest message from p to q, or all of them, and adds only
\* lighter things.
LEMMA MessageGoes ==
  ASSUME NEW M, link \in Links(M), NEW p \in Proc, NEW q \in Proc, p # q, Busy(p, q),
         NEW w, NEW k \in Nat, w[p, q][Oldest(p, q)] = k,
         NEW ls, AddsLighter(Popped(p, q), ls, w, k) \/ ls = [link EXCEPT ![p, q] = <<>>],
         NEW u, NEW u2, \A a \in Proc : u2[a] = u[a] \/ u2[a] \in 0..(k - 1)
  PROVE  FallsAt(RankOf(link, w, u), RankOf(ls, w, u2), k)
<1> DEFINE l == <<p, q>>  s == link[l]  Cut(t) == [link EXCEPT ![l] = t]
<1>1. l \in Link /\ s \in Seq(M) /\ s # <<>> /\ w[l][Head(s)] >= k BY InLink DEF Links, Busy, Oldest
<1>2. \A t : \A a \in Link : Cut(t)[a] = IF a = l THEN t ELSE link[a] BY <1>1 DEF Links
<1>3. PICK t \in {Tail(s), <<>>} : AddsLighter(Cut(t), ls, w, k) BY AddsNothing, Zenon DEF Popped
<1> HIDE DEF l, Cut
<1>4. \A j : UpTo(<<>>, w[l], j) = {} BY DEF UpTo
<1>5. \A j : UpTo(t, w[l], j) \subseteq UpTo(s, w[l], j) BY <1>1, <1>4, UpToTail, Zenon
<1>6. PICK i \in Nat : i \in UpTo(s, w[l], k) /\ i \notin UpTo(t, w[l], k)
  <2>1. \E i \in Nat : i \in UpTo(s, w[l], k) /\ i \notin UpTo(Tail(s), w[l], k) BY <1>1, UpToTail
  <2> QED BY <1>4, <2>1
<1>7. \A j : Queued(Cut(t), w, j) \subseteq Queued(link, w, j) BY <1>2, <1>5 DEF Queued
<1>8. <<l, i>> \in Queued(link, w, k) /\ <<l, i>> \notin Queued(Cut(t), w, k) BY <1>1, <1>2, <1>6 DEF Queued
<1>9. \A j \in Nat : j >= k => Heavy(u2, j) \subseteq Heavy(u, j) BY DEF Heavy
<1>10. k >= k OBVIOUS
<1> QED BY <1>3, <1>7, <1>8, <1>9, <1>10, Shrinking, Zenon DEF AddsLighter

\* A step makes the process p lighter, and adds only things lighter than p was.
LEMMA TimerGoes ==
  ASSUME NEW M, link \in Links(M), NEW p \in Proc, NEW w, NEW u, NEW u2, NEW k \in Nat, u[p] = k,
         NEW ls, AddsLighter(link, ls, w, k), u2[p] \in 0..(k - 1), \A a \in Proc : a # p => u2[a] = u[a]
  PROVE  FallsAt(RankOf(link, w, u), RankOf(ls, w, u2), k)
<1>1. \A j \in Nat : j >= k => Heavy(u2, j) \subseteq Heavy(u, j) BY DEF Heavy
<1>2. p \in Heavy(u, k) /\ p \notin Heavy(u2, k) BY DEF Heavy
<1> QED BY <1>1, <1>2, Shrinking, Zenon DEF AddsLighter
=============================================================================
