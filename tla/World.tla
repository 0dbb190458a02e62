-------------------------------- MODULE World -------------------------------
(***************************************************************************)
(* The links, timers and faults that all three algorithms live among, and  *)
(* the properties that they are judged by. See docs/world.md.              *)
(***************************************************************************)
EXTENDS Process

CONSTANTS
  Crashes, Recoveries, Early, Drops,  \* how often each fault may happen
  Heartbeats,     \* does the heartbeat timer ever fire?
  OnRing          \* does a message to a crashed process come back?
ASSUME {Crashes, Recoveries, Early, Drops} \subseteq Nat
ASSUME {Heartbeats, OnRing} \subseteq BOOLEAN

VARIABLES
  up,             \* the processes that are running
  leader,         \* leader[p] is the process that p names, or Nobody
  timer,          \* timer[p] is the one timer that p has armed: its phase
  memory,         \* memory[p] is a set of ids, which only RingActive uses
  link,           \* link[p, q] is the messages from p to q, oldest first
  left            \* the faults that may still happen
vars == <<up, leader, timer, memory, link, left>>

Link  == {l \in Proc \X Proc : l[1] # l[2]}
Timer == {"silence", "answer", "result", "heartbeat"}

WorldOK(Message) ==
  /\ up \subseteq Proc
  /\ leader \in [Proc -> Proc \cup {Nobody}]
  /\ timer  \in [Proc -> Timer \cup {"none"}]
  /\ memory \in [Proc -> SUBSET Proc]
  /\ link   \in [Link -> Seq(Message)]
  /\ left   \in [crashes : 0..Crashes, recoveries : 0..Recoveries,
                 early : 0..Early, drops : 0..Drops]

Init ==
  /\ up = Proc
  /\ leader = [p \in Proc |-> Max(Proc)]
  /\ timer  = [p \in Proc |-> Adopt(p, Max(Proc)).timer]
  /\ memory = [p \in Proc |-> {}]
  /\ link   = [l \in Link |-> <<>>]
  /\ left   = [crashes |-> Crashes, recoveries |-> Recoveries,
               early |-> Early, drops |-> Drops]
-----------------------------------------------------------------------------
(* Timers. There is no clock. A timer is due once what it waits for can no *)
(* longer come, which stands for "timeouts are longer than message delays".*)

Busy(p, q)          == link[p, q] # <<>>
Carries(p, q, kind) == \E i \in DOMAIN link[p, q] : link[p, q][i].kind = kind

Empty == \A <<p, q>> \in Link : ~Busy(p, q)
Quiet == Empty /\ \A p \in Proc : timer[p] # "answer"

Due(p) ==
  CASE timer[p] = "silence" -> \/ leader[p] \notin up
                               \/ Quiet /\ leader[leader[p]] # leader[p]
    [] timer[p] = "answer"  -> \A q \in Proc \ {p} :
                                 ~Carries(p, q, "election") /\ ~Carries(q, p, "ok")
    [] OTHER                -> Quiet

\* Heartbeats are a switch, and no ring arms `answer`.
CanFire(t) == (t = "heartbeat" => Heartbeats) /\ (t = "answer" => ~OnRing)
-----------------------------------------------------------------------------
(* Effects. Process p has effect e, and what it sends joins the links ls.  *)

Become(p, e, ls) ==
  LET new == e @@ [leader |-> leader[p], timer |-> timer[p], memory |-> memory[p]]
  IN /\ leader' = [leader EXCEPT ![p] = new.leader]
     /\ timer'  = [timer  EXCEPT ![p] = new.timer]
     /\ memory' = [memory EXCEPT ![p] = new.memory]
     /\ link'   = [l \in Link |-> IF l[1] = p /\ (OnRing \/ l[2] \in up)
                                  THEN ls[l] \o new.send[l[2]] ELSE ls[l]]

Spend(fault) == left[fault] > 0 /\ left' = [left EXCEPT ![fault] = @ - 1]
Oldest(p, q) == Head(link[p, q])
Popped(p, q) == [link EXCEPT ![p, q] = Tail(@)]
-----------------------------------------------------------------------------
(* Inputs. A rule is an occasion, such as Fires, and a response, such as   *)
(* Do. Three occasions can be faults: a recovery, a timer that fires       *)
(* early, and a ring's skip of a process that is only slow.                *)

Starts(p) == p \notin up /\ Spend("recoveries") /\ up' = up \cup {p}

Fires(p, t) == /\ timer[p] = t /\ CanFire(t)
               /\ IF Due(p) THEN UNCHANGED left ELSE Spend("early")
               /\ UNCHANGED up

Do(p, e) == Become(p, e, link)

\* The oldest message from q reaches p, which takes it off the link.
Gets(p, q, kind) == /\ Busy(q, p) /\ p \in up /\ Oldest(q, p).kind = kind
                    /\ UNCHANGED <<up, left>>

Take(p, q, e) == Become(p, e, Popped(q, p))

\* The oldest message to q comes back to p. If q is up, p gets only a copy.
GetsBack(p, q) == /\ Busy(p, q) /\ p \in up
                  /\ IF q \in up THEN Spend("early") ELSE UNCHANGED left
                  /\ UNCHANGED up

TakeBack(p, q, e) == Become(p, e, IF q \in up THEN link ELSE Popped(p, q))
-----------------------------------------------------------------------------
(* The steps in which no process has a say.                                *)

Crash(p) ==
  /\ p \in up /\ Spend("crashes") /\ up' = up \ {p}
  /\ Become(p, Forget, [l \in Link |-> IF l[2] = p /\ ~OnRing THEN <<>> ELSE link[l]])

OnlyLinks(ls) == link' = ls /\ UNCHANGED <<up, leader, timer, memory>>

Drop(p, q) == Busy(p, q) /\ Spend("drops") /\ OnlyLinks(Popped(p, q))

\* Process p crashed part-way through a broadcast.
Lose(p, q) == /\ Busy(p, q) /\ p \notin up
              /\ OnlyLinks([link EXCEPT ![p, q] = <<>>]) /\ UNCHANGED left

\* A delivery with nobody at either end.
Vanish(p, q) == /\ Busy(p, q) /\ p \notin up /\ q \notin up
                /\ OnlyLinks(Popped(p, q)) /\ UNCHANGED left

Environment == \/ \E p \in Proc : Crash(p)
               \/ \E <<p, q>> \in Link : Drop(p, q) \/ Lose(p, q) \/ Vanish(p, q)
-----------------------------------------------------------------------------
(* Fairness. Messages arrive and due timers fire, but no fault need ever   *)
(* happen. Each algorithm's Spec puts WF and SF on the steps below, since  *)
(* TLC 1.7.4 cannot pass an action to a temporal formula defined here.     *)

\* Weak fairness is as good as strong here: after the last fault and the last
\* Lose, only a delivery can empty a link.
Arrival(p, q, deliver) == (deliver \/ Vanish(p, q)) /\ left' = left

\* Timers need strong fairness. Without it one process could retry for ever,
\* while another, whose timer is due only between those tries, never moves.
Alarms                == Proc \X {t \in Timer : CanFire(t)}
OnTime(p, t, timeout) == timer[p] = t /\ timeout /\ left' = left
-----------------------------------------------------------------------------
(* The properties.                                                         *)

Election == INSTANCE Election

SingleCoordinator == Election!SingleCoordinator
HighestWins       == Election!HighestWins

Settled == /\ Election!Agreed
           /\ IF Heartbeats THEN \A <<p, q>> \in Link : ~Carries(p, q, "election")
                            ELSE Empty

Converges == <>[]Settled /\ []<>Quiet

\* Seen through `up` and `leader`, each run is a run of Election. Bully and
\* Ring promise this when crashes are the only faults.
Refines == Election!Spec
=============================================================================
