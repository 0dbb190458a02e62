--------------------------- MODULE DriftInvariant ---------------------------
(***************************************************************************)
(* The lease's timers on clocks that drift. LeaseWorld has no clock, and   *)
(* assumes that a timer runs out only after those that are `ahead` of it.  *)
(* Here `ahead` is kept in the same way, beside real lengths and clocks.   *)
(* Any process may start or stop any timer at any time.                    *)
(***************************************************************************)
EXTENDS Integers

CONSTANTS
  Proc,           \* the ids
  T,              \* the timeout, in nanoseconds
  Strides         \* how far a clock may move in one step, such as Nat

\* A test holds these to the node's code and to the manual.
Drift       == 10     \* percent
Shortest    == 24     \* below this T, rounding takes away the margin
RoundLength == T \div 4
LeaseLength == T
GrantLength == T + T \div 4

ASSUME Numbers == T \in Nat /\ T >= Shortest /\ Strides \subseteq Nat

VARIABLES
  running,        \* the timers that run
  age,            \* age[t] is the time since t began to count, on its owner's clock
  ahead           \* ahead[t] is the timers that must run out before t
vars == <<running, age, ahead>>

Timer     == Proc \X {"round", "lease", "grant"}
Length(t) == IF t[2] = "round" THEN RoundLength ELSE IF t[2] = "lease" THEN LeaseLength ELSE GrantLength
RunOut(t) == age[t] >= Length(t)

Init == running = {} /\ age = [t \in Timer |-> 0] /\ ahead = [t \in Timer |-> {}]

\* In a true time d, each clock moves by between (100 - Drift)% and
\* (100 + Drift)% of d. Whatever d is, a clock that moves by a then KeepsUp
\* with one that moves by b.
KeepsUp(a, b) == (100 + Drift) * a >= (100 - Drift) * b

Tick == \E move \in [Proc -> Strides] :
          /\ \A p, q \in Proc : KeepsUp(move[p], move[q])
          /\ age' = [t \in Timer |-> IF t \in running THEN age[t] + move[t[1]] ELSE 0]
          /\ UNCHANGED <<running, ahead>>

\* The timer t starts or stops. It gets the age a and waits for the timers in
\* `first`. Only the timers in `later` wait for it.
Set(t, a, first, later) ==
  /\ age'   = [age EXCEPT ![t] = a]
  /\ ahead' = [u \in Timer |-> IF u = t THEN first ELSE IF u \in later THEN ahead[u] \cup {t} ELSE ahead[u] \ {t}]

Stop(t) == running' = running \ {t} /\ Set(t, 0, {}, {})

Ask(p) == running' = running \cup {<<p, "round">>} /\ Set(<<p, "round">>, 0, {}, {})

\* A grant waits for each round and lease that runs, at any process.
Grant(p) == /\ running' = running \cup {<<p, "grant">>}
            /\ Set(<<p, "grant">>, 0, {t \in running : t[2] # "grant"}, {})

\* A lease counts from the start of the round that won it, so a timer that
\* waits for the round waits for the lease too.
Win(p) == LET round == <<p, "round">> IN
          /\ round \in running /\ running' = running \cup {<<p, "lease">>}
          /\ Set(<<p, "lease">>, age[round], {round}, {t \in Timer : round \in ahead[t]})

Next == Tick \/ (\E t \in running : Stop(t)) \/ \E p \in Proc : Ask(p) \/ Grant(p) \/ Win(p)

Spec == Init /\ [][Next]_vars
-----------------------------------------------------------------------------
\* What LeaseWorld assumes.
InOrder == \A t \in Timer : \A u \in ahead[t] : RunOut(t) => RunOut(u)

\* The timer t, of age a, may wait for u, of age b. A lease is as old as its
\* round, and what a grant waits for began no later than the grant.
Follows(t, a, u, b) == \/ t[2] = "lease" /\ u[2] = "round" /\ u[1] = t[1] /\ b = a
                       \/ t[2] = "grant" /\ u[2] # "grant" /\ KeepsUp(b, a)

Inv == /\ running \subseteq Timer /\ age \in [Timer -> Nat] /\ ahead \in [Timer -> SUBSET running]
       /\ \A t \in Timer : \A u \in ahead[t] : t \in running /\ Follows(t, age[t], u, age[u])

\* Keeps TLC's search finite.
Young == \A t \in Timer : age[t] <= GrantLength
=============================================================================
