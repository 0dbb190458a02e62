------------------------------- MODULE Endings ------------------------------
(***************************************************************************)
(* A run has a last crash and a last start.                                *)
(***************************************************************************)
EXTENDS ConvergenceFacts

Orderly == \E M : Common(M)

\* The rank of a set that only shrinks.
SizeOf(S) == [k \in Nat |-> Cardinality(S)]

LEMMA Sizes == ASSUME NEW S, S \subseteq Proc
               PROVE  /\ \A k \in Nat : SizeOf(S)[k] \in Nat
                      /\ \A T : T \subseteq S /\ T # S => \A k \in Nat : SizeOf(T)[k] < SizeOf(S)[k]
                      /\ \A T : T \subseteq S => \A k \in Nat : SizeOf(T)[k] <= SizeOf(S)[k]
<1>1. IsFiniteSet(S) BY Members, FS_Subset
<1> QED BY <1>1, Smaller, FS_CardinalityType DEF SizeOf

UpSize        == SizeOf(up)
UnstartedSize == SizeOf(Unstarted)

Ups        == INSTANCE Descent WITH K <- 0, rank <- UpSize, v <- up
Unstarteds == INSTANCE Descent WITH K <- 0, rank <- UnstartedSize, v <- Unstarted

LEMMA CrashesAndStartsEnd ==
  []Orderly /\ [][Careful \/ Environment]_vars =>
    <>[][FALSE]_up /\ <>[][FALSE]_Unstarted /\ (Unstarted = {} => [](Unstarted = {}))
<1>1. ASSUME Orderly, [Careful \/ Environment]_vars
      PROVE  up \subseteq Proc /\ up' \subseteq up /\ Unstarted \subseteq Proc /\ Unstarted' \subseteq Unstarted
  <2>1. PICK M : Common(M) BY <1>1 DEF Orderly
  <2> USE <2>1 DEF Unstarted, Started
  <2>2. up \subseteq Proc BY DEF Common, WorldOK
  <2>3. CASE Environment BY <2>2, <2>3, Crashing DEF Removes
  <2>4. CASE Careful BY <2>4 DEF Common, WorldOK, Careful, Adopt, Await, Become, TimerFor, local
  <2> QED BY <1>1, <2>2, <2>3, <2>4 DEF vars
<1>2. up \subseteq Proc /\ up' \subseteq up => Ups!Natural /\ [Ups!Lower]_up /\ [up' # up]_UpSize
  BY Sizes DEF Ups!Natural, Ups!Lower, Ups!Falls, UpSize
<1>3. Unstarted \subseteq Proc /\ Unstarted' \subseteq Unstarted =>
        Unstarteds!Natural /\ [Unstarteds!Lower]_Unstarted /\ [Unstarted' # Unstarted]_UnstartedSize
  BY Sizes DEF Unstarteds!Natural, Unstarteds!Lower, Unstarteds!Falls, UnstartedSize
<1>4. Unstarted = {} /\ Unstarted' \subseteq Unstarted => (Unstarted = {})' OBVIOUS
<1> QED BY <1>1, <1>2, <1>3, <1>4, Ups!Rests, Unstarteds!Rests, PTL
=============================================================================
