----------------------------- MODULE CrashFacts -----------------------------
(***************************************************************************)
(* Lemmas about a world with crashes alone, which the safety proofs of     *)
(* Bully and Ring share. M is the algorithm's set of messages.             *)
(***************************************************************************)
EXTENDS CrashesAlone, WorldFacts

Common(M) == WorldOK(M) /\ NamesTop /\ Phases

LEMMA NamesTopIsEnough == ASSUME NEW M, WorldOK(M), NamesTop PROVE SingleCoordinator /\ HighestWins
<1>1. up \subseteq Proc BY DEF WorldOK
<1>2. up # {} => Election!Max(up) \in up /\ \A y \in up : Election!Max(up) >= y
  BY <1>1, MaxOf, Zenon DEF Max, Election!Max
<1> QED BY <1>1, <1>2, Members
        DEF NamesTop, Top, SingleCoordinator, HighestWins, Election!SingleCoordinator, Election!HighestWins

LEMMA CommonAtFirst == ASSUME NEW M, Init \/ Cold PROVE Common(M)
<1>1. Max(Proc) \in Proc /\ \A y \in Proc : Max(Proc) >= y BY MaxOf, Members
<1>2. NamesTop /\ Phases BY <1>1, Members DEF Init, Cold, Outset, NamesTop, Top, Phases, TimerFor
<1> QED BY <1>2, Initially DEF Common

LEMMA NoOtherFault ==
  ASSUME NEW M, Common(M), NEW p \in Proc
  PROVE  /\ Starts(p) => p \in up /\ ~Started(p) /\ UNCHANGED <<up, left>>
         /\ \A t \in Timer : Fires(p, t) => p \in up /\ timer[p] = t /\ CanFire(t) /\ Due(p) /\ UNCHANGED <<up, left>>
         /\ \A q : GetsBack(p, q) => Busy(p, q) /\ p \in up /\ q \notin up /\ UNCHANGED <<up, left>>
<1>1. ~Spend("recoveries") /\ ~Spend("early") BY OnlyCrashes DEF Common, WorldOK, Spend
<1>2. timer[p] \in Timer => p \in up BY DEF Common, Phases, Started, Timer
<1> QED BY <1>1, <1>2 DEF Starts, Fires, GetsBack

LEMMA Crashing == ASSUME NEW M, Common(M), Environment PROVE Common(M)' /\ Removes
<1>1. WorldOK(M)' /\ Removes BY Environments, OnlyCrashes DEF Common
<1> QED BY <1>1 DEF Common, Removes, NamesTop, Top, Phases, Started

\* What every rule of Bully and Ring does: a process adopts one that is Top,
\* waits, or stays as it is.
Careful == /\ UNCHANGED <<up, left>>
           /\ \/ \E p \in up, w \in Proc : Top(w) /\ Adopt(p, w)
              \/ \E p \in up : Await(p, "result") \/ (Await(p, "answer") /\ ~OnRing)
              \/ UNCHANGED local

LEMMA CarefulStep == ASSUME NEW M, Common(M), Careful, link' \in Links(M) PROVE Common(M)'
<1> USE Members DEF Common, Careful, Adopt, Await, Become, TimerFor, local, WorldOK
<1>1. WorldOK(M)' BY DEF Links, Timer
<1>2. NamesTop' BY DEF NamesTop, Top
<1>3. Phases' BY DEF Phases, Started
<1> QED BY <1>1, <1>2, <1>3

\* Seen through `up` and `leader`, such a step is one of Election's, or none.
LEMMA Abstractly == ASSUME NEW M, Common(M), [Careful \/ Environment]_vars
                    PROVE  [Election!Next]_(Election!vars)
<1> USE DEF Election!Next, Election!vars, Election!Names, Election!Nobody, Nobody, Become
<1>1. \A w \in Proc : up # {} /\ Top(w) => w >= Election!Max(up)
  <2>1. up # {} => Election!Max(up) \in up BY MaxOf, Zenon DEF Common, WorldOK, Max, Election!Max
  <2> QED BY <2>1 DEF Top
<1>2. CASE Careful BY <1>1, <1>2 DEF Careful, Adopt, Await, local, Election!Learn, Election!Doubt
<1>3. CASE Environment BY <1>3 DEF Environment, Crash, Drop, Lose, Vanish, local, Election!Crash
<1> QED BY <1>2, <1>3 DEF vars

LEMMA AbstractlyAtFirst == Init => Election!Init
  BY Zenon DEF Init, Outset, Election!Init, Max, Election!Max
=============================================================================
