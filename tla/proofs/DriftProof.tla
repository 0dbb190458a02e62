----------------------------- MODULE DriftProof -----------------------------
(***************************************************************************)
(* On clocks within the drift bound, the lease's timers run out in the     *)
(* order that LeaseWorld assumes.                                          *)
(***************************************************************************)
EXTENDS DriftInvariant, TLAPS

\* The heart of the proof: a grant on the fastest clock outlasts a lease on the slowest.
LEMMA Lengths == /\ RoundLength \in Nat /\ LeaseLength \in Nat /\ GrantLength \in Nat
                 /\ RoundLength <= LeaseLength
                 /\ \A a, b \in Nat : KeepsUp(a, b) /\ b >= GrantLength => a >= LeaseLength
  BY Numbers DEF RoundLength, LeaseLength, GrantLength, KeepsUp, Drift, Shortest

LEMMA Sums == /\ \A a \in Nat : KeepsUp(a, 0)
              /\ \A a, b, x, y \in Nat : KeepsUp(a, b) /\ KeepsUp(x, y) => KeepsUp(a + x, b + y)
  BY DEF KeepsUp, Drift

LEMMA Setting ==
  ASSUME Inv, NEW t \in Timer, NEW a \in Nat, NEW first, NEW later, Set(t, a, first, later),
         running' = running \cup {t}, first \subseteq running \ {t}, later \subseteq running,
         \A u \in first : Follows(t, a, u, age[u]), \A u \in later \ {t} : Follows(u, age[u], t, a)
  PROVE  Inv'
<1>1. \A u \in Timer : age'[u] = IF u = t THEN a ELSE age[u] BY DEF Inv, Set
<1>2. running' \subseteq Timer /\ age' \in [Timer -> Nat] /\ ahead' \in [Timer -> SUBSET running'] BY DEF Inv, Set
<1> QED BY <1>1, <1>2 DEF Inv, Set

THEOREM Order == Spec => []InOrder
<1>1. Init => Inv BY DEF Init, Inv
<1>2. ASSUME Inv, [Next]_vars PROVE Inv'
  <2> USE <1>2
  <2>1. CASE Tick
    <3>1. PICK move \in [Proc -> Strides] :
            /\ \A p, q \in Proc : KeepsUp(move[p], move[q])
            /\ age' = [t \in Timer |-> IF t \in running THEN age[t] + move[t[1]] ELSE 0]
            /\ UNCHANGED <<running, ahead>>
      BY <2>1, Zenon DEF Tick
    <3>2. \A t \in Timer : t[1] \in Proc /\ move[t[1]] \in Nat BY Numbers DEF Timer
    <3>3. ASSUME NEW t \in running, NEW u \in running, Follows(t, age[t], u, age[u]) PROVE Follows(t, age'[t], u, age'[u])
      <4>1. /\ age[u] \in Nat /\ age[t] \in Nat /\ move[u[1]] \in Nat /\ move[t[1]] \in Nat /\ KeepsUp(move[u[1]], move[t[1]])
            /\ age'[u] = age[u] + move[u[1]] /\ age'[t] = age[t] + move[t[1]]
        BY <3>1, <3>2 DEF Inv
      <4> QED BY <3>3, <4>1, Sums, Zenon DEF Follows
    <3> QED BY <3>1, <3>2, <3>3 DEF Inv
  <2>2. ASSUME NEW t \in running, Stop(t) PROVE Inv' BY <2>2 DEF Stop, Set, Inv
  <2>3. ASSUME NEW p \in Proc, Ask(p) PROVE Inv'
    <3>1. <<p, "round">> \in Timer BY DEF Timer
    <3> QED BY <2>3, <3>1 DEF Ask, Set, Inv
  <2>4. ASSUME NEW p \in Proc, Grant(p) PROVE Inv'
    <3> DEFINE t == <<p, "grant">>  first == {u \in running : u[2] # "grant"}
    <3>1. t \in Timer /\ 0 \in Nat /\ first \subseteq running \ {t} BY DEF Timer
    <3>2. \A u \in first : Follows(t, 0, u, age[u]) BY Sums DEF Follows, Inv
    <3> QED BY <2>4, <3>1, <3>2, Setting DEF Grant
  <2>5. ASSUME NEW p \in Proc, Win(p) PROVE Inv'
    <3> DEFINE t == <<p, "lease">>  round == <<p, "round">>  later == {u \in Timer : round \in ahead[u]}
    <3>1. t \in Timer /\ {round} \subseteq running \ {t} BY <2>5 DEF Timer, Win
    <3>2. age[round] \in Nat /\ later \subseteq running /\ Follows(t, age[round], round, age[round]) BY <3>1 DEF Inv, Follows
    <3>3. \A u \in later \ {t} : Follows(u, age[u], t, age[round])
      <4>1. \A u \in Timer : u[1] = p /\ u[2] = "lease" => u = t BY DEF Timer
      <4> QED BY <4>1 DEF Inv, Follows
    <3> QED BY <2>5, <3>1, <3>2, <3>3, Setting DEF Win
  <2>6. CASE UNCHANGED vars BY <2>6 DEF vars, Inv
  <2> QED BY <2>1, <2>2, <2>3, <2>4, <2>5, <2>6, Zenon DEF Next
<1>3. Inv => InOrder
  <2> SUFFICES ASSUME Inv, NEW t \in Timer, NEW u \in ahead[t], RunOut(t) PROVE RunOut(u) BY DEF InOrder
  <2>1. age[t] \in Nat /\ age[u] \in Nat /\ Follows(t, age[t], u, age[u]) BY DEF Inv
  <2>2. u[2] \in {"round", "lease", "grant"} BY DEF Inv, Timer
  <2> QED BY <2>1, <2>2, Lengths DEF Follows, RunOut, Length
<1> QED BY <1>1, <1>2, <1>3, PTL DEF Spec
=============================================================================
