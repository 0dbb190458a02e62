-------------------------- MODULE ConvergenceFacts --------------------------
(***************************************************************************)
(* Lemmas about single steps that the proofs that Bully and Ring converge  *)
(* share, and the state in which a run stays at last.                      *)
(***************************************************************************)
EXTENDS CrashFacts, Weights

Unstarted == {p \in up : ~Started(p)}

\* Process p follows one that has crashed, so it will hold an election.
Orphan(p) == timer[p] = "silence" /\ leader[p] \notin up

\* After the last crash and the last start, the environment can only remove
\* what a crashed process had sent.
LEMMA Remains ==
  ASSUME NEW M, Common(M), Environment, UNCHANGED up
  PROVE  \E p, q \in Proc : /\ p # q /\ p \notin up /\ Busy(p, q) /\ UNCHANGED <<leader, timer>>
                            /\ link' = Popped(p, q) \/ link' = [link EXCEPT ![p, q] = <<>>]
<1>1. \A p, q : ~Crash(p) /\ ~Drop(p, q) BY OnlyCrashes DEF Common, WorldOK, Crash, Drop, Spend
<1> QED BY <1>1 DEF Environment, Lose, Vanish, Peers, local

LEMMA Idle == ASSUME NEW M, WorldOK(M), NEW p \in Proc, NEW q \in Proc, p # q
              PROVE  IF Busy(p, q) THEN Oldest(p, q) \in InFlight(link, p, q) ELSE InFlight(link, p, q) = {}
<1>1. link \in Links(M) BY DEF WorldOK, Links
<1> QED BY <1>1, Popping, InFlightItems, ItemsEmpty DEF Busy

LEMMA QuietLinks == ASSUME NEW M, WorldOK(M), Quiet PROVE \A p, q \in Proc : p # q => InFlight(link, p, q) = {}
  BY Idle DEF Quiet, Empty, Peers

\* In a quiet world, a process without a leader that is up has a timer that is due.
LEMMA QuietTimers == ASSUME NEW M, Common(M), Quiet, Unstarted = {}, NEW p \in up, leader[p] \notin up
                     PROVE  timer[p] \in {"silence", "result"} /\ Due(p)
<1>1. timer[p] \in {"silence", "result"} BY DEF Common, WorldOK, Phases, TimerFor, Timer, Quiet, Unstarted, Started
<1> QED BY <1>1 DEF Due

\* A step that takes a message changes the links, whatever the receiver sends.
LEMMA Taken == ASSUME NEW M, WorldOK(M), NEW p \in Proc, NEW q \in Proc, p # q, Busy(p, q)
               PROVE  /\ Popped(p, q)[p, q] # link[p, q]
                      /\ \A ls, a, to, m : a # p \/ q \notin to => Send(ls, a, to, m)[p, q] = ls[p, q]
<1>1. <<p, q>> \in Link /\ link[p, q] \in Seq(M) /\ Popped(p, q)[p, q] = Tail(link[p, q]) BY InLink DEF WorldOK, Popped
<1>2. Len(Tail(link[p, q])) # Len(link[p, q]) BY <1>1 DEF Busy
<1> QED BY <1>1, <1>2 DEF Send

\* The next state if p stays as it is, or names w and arms t, and the links become ls.
Stay(ls)        == <<up, leader, timer, memory, ls, left>>
Go(p, w, t, ls) == <<up, [leader EXCEPT ![p] = w], [timer EXCEPT ![p] = t], [memory EXCEPT ![p] = {}], ls, left>>
-----------------------------------------------------------------------------
\* Each process that is up names one that is up, and only heartbeats are in flight.
Over == /\ \A p \in up : leader[p] \in up
        /\ \A p, q \in Proc : p # q => \A m \in InFlight(link, p, q) : Heartbeats /\ m.kind = "coordinator"

LEMMA OverIsSettled == ASSUME NEW M, Common(M), Over PROVE Settled /\ Election!Agreed
<1>1. HighestWins BY NamesTopIsEnough DEF Common
<1>2. Election!Agreed BY <1>1 DEF Over, HighestWins, Election!HighestWins, Election!Agreed
<1>3. \A p \in Proc : timer[p] \notin {"answer", "result"} BY Members DEF Common, WorldOK, Over, Phases, Started, TimerFor
<1>4. ~Heartbeats => Empty BY Idle DEF Common, Over, Empty, Peers
<1> QED BY <1>2, <1>3, <1>4 DEF Settled

LEMMA OverTimers == ASSUME NEW M, Common(M), Over, NEW p \in Proc, NEW t \in Timer, Fires(p, t)
                    PROVE  t = "heartbeat" /\ Heartbeats
<1>1. p \in up /\ timer[p] = t /\ CanFire(t) /\ Due(p) BY NoOtherFault
<1>2. leader[p] \in up /\ leader[leader[p]] = leader[p] BY <1>1, OverIsSettled DEF Over, Election!Agreed
<1>3. t \in {"silence", "heartbeat"} BY <1>1, <1>2, Members DEF Common, WorldOK, Phases, TimerFor
<1> QED BY <1>1, <1>2, <1>3 DEF Due, CanFire
=============================================================================
