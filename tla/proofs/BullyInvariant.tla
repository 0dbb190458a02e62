--------------------------- MODULE BullyInvariant ---------------------------
(***************************************************************************)
(* Why Bully is safe under crashes. See docs/internals/proofs.md.          *)
(***************************************************************************)
EXTENDS Bully, CrashesAlone

\* An ELECTION goes up and an OK goes down, and nothing goes to a process that
\* is down. Only convergence needs this.
Directed(ls) == \A p, q \in Proc : p # q => \A m \in InFlight(ls, p, q) :
                  q \in up /\ (m = ELECTION => p < q) /\ (m = OK => p > q)

\* A process that has announced itself has nobody above it that is up.
Announced == \A p, q \in Proc : p # q /\ COORDINATOR \in InFlight(link, p, q) => Top(p)

\* While p waits for an answer, each higher process that is up has p's
\* ELECTION on the way to it, or its own OK on the way back.
Asked == \A p \in Proc, q \in up :
           timer[p] = "answer" /\ q > p => ELECTION \in InFlight(link, p, q) \/ OK \in InFlight(link, q, p)

Inv == TypeOK /\ NamesTop /\ Phases /\ Directed(link) /\ Announced /\ Asked
=============================================================================
