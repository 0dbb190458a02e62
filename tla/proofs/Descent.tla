------------------------------- MODULE Descent ------------------------------
(***************************************************************************)
(* A rank is K + 1 natural numbers, of which rank[K] counts most. If each  *)
(* step that changes v lowers the rank, then v comes to rest. The proofs   *)
(* of convergence put their own expressions in the place of K, rank and v. *)
(*                                                                         *)
(* Both inductions are over a temporal formula P. tlapm can apply its rule *)
(* NatInduction only with Isabelle, so they name the set of the numbers of *)
(* which P is true. tlapm accepts that set, but SANY finds its level wrong.*)
(***************************************************************************)
EXTENDS Facts

CONSTANT K
VARIABLES rank, v

Natural  == K \in Nat /\ \A k \in Nat : rank[k] \in Nat
Falls(k) == rank'[k] < rank[k] /\ \A j \in Nat : j > k => rank'[j] <= rank[j]
Lower    == \E k \in 0..K : Falls(k)

PlaceRests(k) == []Natural /\ [][rank'[k] < rank[k]]_(rank[k]) => <>[][FALSE]_(rank[k])

LEMMA EachPlace == ASSUME NEW k \in Nat PROVE PlaceRests(k)
<1> DEFINE x    == rank[k]
           H    == []Natural /\ [][rank'[k] < x]_x
           P(n) == H => [](x < n => <>[][FALSE]_x)
<1>0. Natural => x \in Nat BY DEF Natural
<1>1. P(0)
  <2>1. x \in Nat => ~(x < 0) OBVIOUS
  <2> QED BY <1>0, <2>1, PTL
<1>2. ASSUME NEW n \in Nat PROVE P(n) => P(n + 1)
  <2>1. x \in Nat /\ (x \in Nat)' /\ x < n + 1 /\ [rank'[k] < x]_x => (x < n)' \/ ((x < n + 1)' /\ [FALSE]_x)
    OBVIOUS
  <2> QED BY <1>0, <2>1, PTL
<1>3. \A n \in Nat : P(n)
  <2> HIDE DEF P
  <2> DEFINE S == {n \in Nat : P(n)}
  <2>1. 0 \in S /\ \A n \in Nat : n \in S => n + 1 \in S BY <1>1, <1>2
  <2>2. Nat \subseteq S BY <2>1, Induction, Zenon
  <2> QED BY <2>2
<1>4. ASSUME NEW n \in Nat PROVE H /\ x < n => <>[][FALSE]_x
  <2>1. P(n) BY <1>3
  <2> QED BY <2>1, PTL
<1>5. H => x \in Nat BY <1>0, PTL
<1>6. x \in Nat => x + 1 \in Nat /\ x < x + 1 OBVIOUS
<1> QED BY <1>4, <1>5, <1>6, Zenon DEF PlaceRests

\* If no step falls at a place above n, then rank[n] never rises. Once that is
\* at rest, no step falls at n either.
THEOREM Rests == []Natural /\ [][Lower]_v /\ [][v' # v]_rank => <>[][FALSE]_v
<1> DEFINE Below(n) == \E k \in Nat : k < n /\ Falls(k)
           H        == []Natural /\ [][v' # v]_rank
           P(n)     == H => []([][Below(n)]_v => <>[][FALSE]_v)
<1>1. P(0)
  <2>1. [Below(0)]_v => [FALSE]_v OBVIOUS
  <2> QED BY <2>1, PTL
<1>2. ASSUME NEW n \in Nat PROVE P(n) => P(n + 1)
  <2>1. Natural /\ Natural' /\ [v' # v]_rank /\ [Below(n + 1)]_v => [rank'[n] < rank[n]]_(rank[n])
    BY DEF Natural, Falls
  <2>2. Natural /\ [FALSE]_(rank[n]) /\ [Below(n + 1)]_v => [Below(n)]_v BY DEF Natural, Falls
  <2>3. PlaceRests(n) BY EachPlace
  <2> QED BY <2>1, <2>2, <2>3, PTL DEF PlaceRests
<1>3. \A n \in Nat : P(n)
  <2> HIDE DEF P
  <2> DEFINE S == {n \in Nat : P(n)}
  <2>1. 0 \in S /\ \A n \in Nat : n \in S => n + 1 \in S BY <1>1, <1>2
  <2>2. Nat \subseteq S BY <2>1, Induction, Zenon
  <2> QED BY <2>2
<1>4. K \in Nat => P(K + 1)
  <2> HIDE DEF P
  <2> QED BY <1>3
<1>5. Natural => K \in Nat BY DEF Natural
<1>6. Natural /\ [Lower]_v => [Below(K + 1)]_v BY DEF Natural, Lower
<1> QED BY <1>4, <1>5, <1>6, PTL
=============================================================================
