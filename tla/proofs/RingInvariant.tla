--------------------------- MODULE RingInvariant ----------------------------
(***************************************************************************)
(* Why Ring is safe under crashes. See docs/internals/proofs.md.           *)
(***************************************************************************)
EXTENDS Ring, CrashesAlone

\* Going round the ring from a, and counting a itself, u comes before z.
Before(a, u, z) == LET i == Place(Ids, a)  j == Place(Ids, u)  k == Place(Ids, z)
                   IN  IF i <= k THEN i <= j /\ j < k ELSE i <= j \/ j < k

\* A list is on its way to q. Before it returns to any id in it, it will
\* visit each process that is up and that it has not collected since that id.
Complete(list, q) == \A i \in DOMAIN list, u \in up : u \in From(list, i) \/ Before(q, u, list[i])

\* An ELECTION holds its sender, and is complete. A COORDINATOR names a
\* process with nobody above it that is up.
Sound(m, p, q) == IF m.kind = "election" THEN Seen(p, m) /\ Complete(m.list, q) ELSE Top(m.winner)

AllSound == \A p, q \in Proc : p # q => \A m \in InFlight(link, p, q) : Sound(m, p, q)

Inv == TypeOK /\ NamesTop /\ Phases /\ AllSound
=============================================================================
