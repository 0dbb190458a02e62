--------------------------- MODULE RingConvergence --------------------------
(***************************************************************************)
(* Ring converges and refines Election, for every membership and any       *)
(* number of crashes. See docs/internals/proofs.md.                        *)
(***************************************************************************)
EXTENDS RingProgress, Endings

FairLink(p, q)  == WF_vars(Arrives(p, q))
FairTimer(p, t) == SF_vars(RunsOut(p, t))
FairStart(p)    == WF_vars(Start(p) /\ left' = left)
FairStarts      == \A p \in Proc : FairStart(p)

LEMMA FairParts ==
  Fairness <=> \A p \in Proc : /\ \A q \in Peers(p) : FairLink(p, q)
                               /\ \A t \in Firing : FairTimer(p, t)
  BY PTL DEF Fairness, FairLink, FairTimer, Arrives, RunsOut

LEMMA StaysFair == (Fairness => []Fairness) /\ (FairStarts => []FairStarts)
<1> DEFINE Ls(p) == \A q \in Peers(p) : FairLink(p, q)
           Ts(p) == \A t \in Firing : FairTimer(p, t)
           All   == \A p \in Proc : Ls(p) /\ Ts(p)
<1>1. ASSUME NEW p \in Proc PROVE Ls(p) /\ Ts(p) => [](Ls(p) /\ Ts(p))
  <2>1. ASSUME NEW q PROVE FairLink(p, q) => []FairLink(p, q) BY PTL DEF FairLink
  <2>2. ASSUME NEW t PROVE FairTimer(p, t) => []FairTimer(p, t) BY PTL DEF FairTimer
  <2>3. (Ls(p) => []Ls(p)) /\ (Ts(p) => []Ts(p)) BY <2>1, <2>2
  <2> QED BY <2>3, PTL
<1>2. Fairness <=> All BY FairParts
<1> HIDE DEF Ls, Ts
<1>3. All => []All BY <1>1
<1>4. ASSUME NEW p PROVE FairStart(p) => []FairStart(p) BY PTL DEF FairStart
<1>5. FairStarts => []FairStarts BY <1>4 DEF FairStarts
<1> QED BY <1>2, <1>3, <1>5, PTL
-----------------------------------------------------------------------------
(* What fairness gives. In each lemma, something that would stay as it is  *)
(* for ever keeps a step enabled that changes it.                          *)

LEMMA AllStart == []Inv /\ FairStarts /\ [][FALSE]_Unstarted => Unstarted = {}
<1> DEFINE H == []Inv /\ FairStarts /\ [][FALSE]_Unstarted
<1>1. ASSUME NEW p \in Proc PROVE H => ~(p \in Unstarted)
  <2>1. FairStarts => FairStart(p) BY DEF FairStarts
  <2>2. Inv /\ p \in Unstarted => CanStart(p) BY Acting
  <2>3. Inv /\ p \in Unstarted /\ [FALSE]_Unstarted => (p \in Unstarted)' /\ ~<<Start(p) /\ left' = left>>_vars
    BY Starting
  <2> QED BY <2>1, <2>2, <2>3, PTL DEF FairStart, CanStart
<1>2. H => Inv BY PTL
<1> HIDE DEF H
<1>3. H => Unstarted = {} BY <1>1, <1>2, InvIsCommon DEF Unstarted
<1> QED BY <1>3 DEF H

Fair == []Inv /\ Fairness /\ [](Unstarted = {})

LEMMA StopsQuiet == Fair /\ [][FALSE]_vars => Quiet
<1> DEFINE H == Fair /\ [][FALSE]_vars
<1>1. ASSUME NEW p \in Proc, NEW q \in Peers(p) PROVE H => ~Busy(p, q)
  <2>1. Fairness => FairLink(p, q) BY FairParts
  <2>2. Inv /\ Unstarted = {} /\ Busy(p, q) => CanArrive(p, q) BY Arriving DEF Peers
  <2>3. Busy(p, q) /\ [FALSE]_vars => Busy(p, q)' /\ ~<<Arrives(p, q)>>_vars BY DEF Busy, vars
  <2> QED BY <2>1, <2>2, <2>3, PTL DEF Fair, FairLink, CanArrive
<1>2. H => \A p \in Proc : timer[p] # "answer"
  <2>1. Inv => \A p \in Proc : timer[p] # "answer" BY IsRing DEF Inv, Phases
  <2> QED BY <2>1, PTL DEF Fair
<1> HIDE DEF H
<1>3. H => Quiet BY <1>1, <1>2 DEF Quiet, Empty
<1> QED BY <1>3 DEF H

\* This needs strong fairness: a timer may be due only at the quiet moments.
LEMMA AllServed == Fair /\ []<>Quiet /\ [][FALSE]_Unserved => Unserved = {}
<1> DEFINE H == Fair /\ []<>Quiet /\ [][FALSE]_Unserved
<1>1. ASSUME NEW p \in Proc PROVE H => ~Turn(p)
  <2>1. "silence" \in Firing /\ "result" \in Firing BY DEF Firing, CanFire, Timer
  <2>2. Fairness => FairTimer(p, "silence") /\ FairTimer(p, "result") BY <2>1, FairParts
  <2>3. Inv /\ Unstarted = {} /\ Quiet /\ Turn(p) => CanRunOut(p, "silence") \/ CanRunOut(p, "result")
    BY <2>1, Serving, Acting
  <2>4. Inv /\ Inv' /\ Turn(p) /\ [FALSE]_Unserved =>
          Turn(p)' /\ ~<<RunsOut(p, "silence")>>_vars /\ ~<<RunsOut(p, "result")>>_vars
    BY Serving DEF Turn, RunsOut, OnTime
  <2> QED BY <2>2, <2>3, <2>4, PTL DEF Fair, FairTimer, CanRunOut
<1>2. H => Inv BY PTL DEF Fair
<1>3. Inv /\ Unserved # {} => \E p \in Proc : Turn(p)
  <2>1. Inv => Unserved \in SUBSET Proc BY InvIsCommon DEF Unserved
  <2> QED BY <2>1, MaxOf, Zenon DEF Turn
<1> HIDE DEF H
<1>4. H => Unserved = {} BY <1>1, <1>2, <1>3
<1> QED BY <1>4 DEF H
-----------------------------------------------------------------------------
UnservedSize == SizeOf(Unserved)

Ranks     == INSTANCE Descent WITH K <- Heaviest, rank <- Rank, v <- vars
Unserveds == INSTANCE Descent WITH K <- 0, rank <- UnservedSize, v <- Unserved

LEMMA QuietAgain == Fair /\ [][Steady]_vars => []<>Quiet
<1>1. (Inv => Ranks!Natural) /\ [vars' # vars]_Rank /\ (~Quiet /\ [Steady]_vars => [Ranks!Lower]_vars)
  BY RankFalls, Zenon DEF Ranks!Natural, Ranks!Lower, Ranks!Falls, FallsAt
<1> QED BY <1>1, Ranks!Rests, StopsQuiet, StaysFair, PTL DEF Fair

LEMMA AtLastOver == Fair /\ [][Steady]_vars => <>[]Over
<1>1. Inv /\ Unserved' \subseteq Unserved =>
        Unserveds!Natural /\ [Unserveds!Lower]_Unserved /\ [Unserved' # Unserved]_UnservedSize
  <2>1. Inv => Unserved \subseteq Proc BY InvIsCommon DEF Unserved
  <2> QED BY <2>1, Sizes DEF Unserveds!Natural, Unserveds!Lower, Unserveds!Falls, UnservedSize
<1>2. Fair /\ [][Steady]_vars => <>[]Calm BY QuietAgain, AtQuiet, StaysServed, PTL DEF Fair
<1>3. []Inv /\ [][Steady]_vars /\ <>[]Calm => <>[][FALSE]_Unserved BY <1>1, Unserveds!Rests, StaysServed, PTL
<1>4. Fair /\ []<>Quiet /\ <>[][FALSE]_Unserved => <>[](Unserved = {}) BY AllServed, StaysFair, PTL DEF Fair
<1>5. []Inv /\ [][Steady]_vars /\ []<>Quiet /\ <>[]Calm /\ <>[](Unserved = {}) => <>[]Over BY AtQuiet, StaysOver, PTL
<1> QED BY <1>2, <1>3, <1>4, <1>5, QuietAgain, PTL DEF Fair

LEMMA AtLastSteady == Spec \/ ColdSpec => <>(Fair /\ [][Steady]_vars)
<1>1. Inv => Orderly BY InvIsCommon DEF Orderly
<1>2. Init => Unstarted = {} BY DEF Init, Outset, Unstarted, Started, TimerFor
<1>3. ColdSpec => FairStarts BY PTL DEF ColdSpec, FairStarts, FairStart
<1>4. Spec \/ ColdSpec => (Init \/ Cold) /\ [][Next]_vars /\ Fairness /\ (Unstarted = {} \/ FairStarts)
  BY <1>2, <1>3, PTL DEF Spec, ColdSpec
<1>5. Spec \/ ColdSpec => []Inv /\ <>[][FALSE]_up /\ <>[](Unstarted = {})
  BY <1>1, <1>4, Invariance, CrashesAndStartsEnd, AllStart, StaysFair, PTL
<1>6. Inv /\ Inv' /\ Unstarted = {} /\ [FALSE]_up /\ [Next]_vars => [Steady]_vars BY DEF Steady
<1> QED BY <1>4, <1>5, <1>6, StaysFair, PTL DEF Fair

THEOREM Convergence == Spec \/ ColdSpec => Converges
<1>1. Inv /\ Over => Settled BY InvIsCommon, OverIsSettled
<1> QED BY <1>1, AtLastSteady, AtLastOver, QuietAgain, PTL DEF Converges, Fair

THEOREM Refinement == Spec => Refines
<1>1. Inv /\ [Careful \/ Environment]_vars => [Election!Next]_(Election!vars) BY InvIsCommon, Abstractly
<1>2. Settled => Election!Agreed BY DEF Settled
<1> QED BY <1>1, <1>2, AbstractlyAtFirst, Invariance, Convergence, PTL DEF Spec, Converges, Refines, Election!Spec
=============================================================================
