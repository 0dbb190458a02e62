------------------------------- MODULE Process ------------------------------
(***************************************************************************)
(* What a process can do in one step. An effect is a record. Its field     *)
(* `send` holds the messages for each peer, and it has a field `leader`,   *)
(* `timer` or `memory` only if it changes that part of the process.        *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets, TLC, Memberships

CONSTANT Ids      \* the ids, in ring order

Proc == {Ids[i] : i \in DOMAIN Ids}
ASSUME Proc \subseteq Nat /\ Cardinality(Proc) = Len(Ids)

Nobody      == -1
Max(S)      == CHOOSE x \in S : \A y \in S : x >= y
Place(s, x) == CHOOSE i \in DOMAIN s : s[i] = x
After(p)    == Ids[(Place(Ids, p) % Len(Ids)) + 1]
-----------------------------------------------------------------------------
Send(to, m) == [send |-> [q \in Proc |-> IF q \in to THEN <<m>> ELSE <<>>]]
Nothing     == [send |-> [q \in Proc |-> <<>>]]
Name(w)     == [leader |-> w] @@ Nothing
Arm(t)      == [timer  |-> t] @@ Nothing
Remember(S) == [memory |-> S] @@ Nothing

\* Read a & b as "a, then b". Both send, and where both set a field, b wins.
a & b == [send |-> [q \in Proc |-> a.send[q] \o b.send[q]]] @@ b @@ a

Await(t)    == Name(Nobody) & Arm(t)
Adopt(p, w) == Name(w) & Arm(IF w = p THEN "heartbeat" ELSE "silence")
Pass(p, m)  == Send({After(p)}, m)
Forget      == Name(Nobody) & Arm("none") & Remember({})
=============================================================================
