-------------------------------- MODULE World -------------------------------
(***************************************************************************)
(* The links, timers, faults and properties that the election algorithms   *)
(* share. See docs/reference/world.md.                                     *)
(***************************************************************************)
EXTENDS Memberships

CONSTANTS
  Crashes, Recoveries, Early, Drops,  \* how often each fault may happen
  Heartbeats,     \* does the heartbeat timer ever fire?
  OnRing          \* does a message to a crashed process come back?
ASSUME Budgets  == {Crashes, Recoveries, Early, Drops} \subseteq Nat
ASSUME Switches == {Heartbeats, OnRing} \subseteq BOOLEAN

VARIABLES
  up,             \* the processes that have not crashed, or have recovered
  leader,         \* leader[p] is the process that p names, or Nobody
  timer,          \* timer[p] is the one timer that p has armed: its phase
  memory,         \* memory[p] is a set of ids, for an algorithm that needs one
  link,           \* link[p, q] is the messages from p to q, oldest first
  left            \* the faults that may still happen
vars  == <<up, leader, timer, memory, link, left>>
local == <<leader, timer, memory>>

Timer == {"silence", "answer", "result", "heartbeat"}

WorldOK(Message) ==
  /\ up \subseteq Proc
  /\ leader \in [Proc -> Proc \cup {Nobody}]
  /\ timer  \in [Proc -> Timer \cup {"none"}]
  /\ memory \in [Proc -> SUBSET Proc]
  /\ link   \in [Link -> Seq(Message)]
  /\ left   \in [crashes : 0..Crashes, recoveries : 0..Recoveries,
                 early : 0..Early, drops : 0..Drops]

\* The timer that p keeps while it names w.
TimerFor(p, w) == IF w = p THEN "heartbeat" ELSE "silence"

\* All are up, nothing is in flight, and no fault has happened.
Outset ==
  /\ up = Proc
  /\ memory = [p \in Proc |-> {}]
  /\ link   = [l \in Link |-> <<>>]
  /\ left   = [crashes |-> Crashes, recoveries |-> Recoveries,
               early |-> Early, drops |-> Drops]

\* All have started, and name the highest.
Init == /\ Outset
        /\ leader = [p \in Proc |-> Max(Proc)]
        /\ timer  = [p \in Proc |-> TimerFor(p, Max(Proc))]

\* None has started. Each counts as up, so what is sent to it waits for it.
Cold == /\ Outset
        /\ leader = [p \in Proc |-> Nobody]
        /\ timer  = [p \in Proc |-> "none"]

Started(p) == timer[p] # "none"
-----------------------------------------------------------------------------
(* What a process does to its own variables.                               *)

\* Process p names w, arms t in place of its timer, and remembers ids.
Become(p, w, t, ids) == /\ leader' = [leader EXCEPT ![p] = w]
                        /\ timer'  = [timer  EXCEPT ![p] = t]
                        /\ memory' = [memory EXCEPT ![p] = ids]

Adopt(p, w) == Become(p, w, TimerFor(p, w), {})   \* p takes w for its leader
Await(p, t) == Become(p, Nobody, t, {})           \* p has no leader, and waits
-----------------------------------------------------------------------------
(* Links. One step may take a message and send others, so these operators  *)
(* go from one value of `link`, called ls, to the next.                    *)

Busy(p, q)          == link[p, q] # <<>>
Oldest(p, q)        == Head(link[p, q])
Carries(p, q, kind) == \E i \in DOMAIN link[p, q] : link[p, q][i].kind = kind

\* The messages from p to q in the links ls, as a set.
InFlight(ls, p, q) == {ls[p, q][i] : i \in DOMAIN ls[p, q]}

\* The links without the oldest message from p to q.
Popped(p, q) == [link EXCEPT ![p, q] = Tail(@)]

\* The links ls once p has sent m to each process in `to`. Except on a ring,
\* a message to a process that is down is gone at once.
Send(ls, p, to, m) ==
  [l \in Link |-> IF l[1] = p /\ l[2] \in to /\ (OnRing \/ l[2] \in up)
                  THEN Append(ls[l], m) ELSE ls[l]]

Pass(ls, p, m) == Send(ls, p, {After(p)}, m)
-----------------------------------------------------------------------------
(* Timers. There is no clock. A timer is due once what it waits for can no *)
(* longer come, which stands for "timeouts are longer than message delays".*)

Empty == \A p \in Proc : \A q \in Peers(p) : ~Busy(p, q)
Quiet == Empty /\ \A p \in Proc : timer[p] # "answer"

Due(p) ==
  CASE timer[p] = "silence" -> \/ leader[p] \notin up
                               \/ Quiet /\ leader[leader[p]] # leader[p]
    [] timer[p] = "answer"  -> \A q \in Peers(p) :
                                 ~Carries(p, q, "election") /\ ~Carries(q, p, "ok")
    [] OTHER                -> Quiet

\* Heartbeats are a switch, and no ring arms `answer`.
CanFire(t) == (t = "heartbeat" => Heartbeats) /\ (t = "answer" => ~OnRing)
-----------------------------------------------------------------------------
(* Inputs. Each rule begins with one, which settles `up` and `left`. Three *)
(* can be faults: a recovery, a timer that fires early, and a ring's skip  *)
(* of a process that is only slow.                                         *)

Spend(fault) == left[fault] > 0 /\ left' = [left EXCEPT ![fault] = @ - 1]

\* Process p recovers, or starts for the first time after Cold.
Starts(p) == /\ ~Started(p) /\ up' = up \cup {p}
             /\ IF p \in up THEN UNCHANGED left ELSE Spend("recoveries")

\* The timer t of p runs out, which is a fault unless it is due.
Fires(p, t) == /\ timer[p] = t /\ CanFire(t)
               /\ IF Due(p) THEN UNCHANGED left ELSE Spend("early")
               /\ UNCHANGED up

\* The oldest message from q reaches p. The links are then Popped(q, p).
Gets(p, q, kind) == /\ Busy(q, p) /\ p \in up /\ Started(p) /\ Oldest(q, p).kind = kind
                    /\ UNCHANGED <<up, left>>

\* The oldest message to q comes back to p. The links are then Returned(p, q):
\* if q is up, p gets only a copy.
GetsBack(p, q) == /\ Busy(p, q) /\ p \in up
                  /\ IF q \in up THEN Spend("early") ELSE UNCHANGED left
                  /\ UNCHANGED up

Returned(p, q) == IF q \in up THEN link ELSE Popped(p, q)
-----------------------------------------------------------------------------
(* The steps that are no rule of a process.                                *)

Crash(p) == /\ p \in up /\ Spend("crashes") /\ up' = up \ {p}
            /\ Become(p, Nobody, "none", {})
            /\ link' = [l \in Link |-> IF l[2] = p /\ ~OnRing THEN <<>> ELSE link[l]]

Drop(p, q) == /\ Busy(p, q) /\ Spend("drops")
              /\ link' = Popped(p, q) /\ UNCHANGED <<up, local>>

\* Process p crashed part-way through a broadcast.
Lose(p, q) == /\ Busy(p, q) /\ p \notin up
              /\ link' = [link EXCEPT ![p, q] = <<>>] /\ UNCHANGED <<up, local, left>>

\* A delivery with nobody at either end.
Vanish(p, q) == /\ Busy(p, q) /\ p \notin up /\ q \notin up
                /\ link' = Popped(p, q) /\ UNCHANGED <<up, local, left>>

Environment == \E p \in Proc : \/ Crash(p)
                               \/ \E q \in Peers(p) : Drop(p, q) \/ Lose(p, q) \/ Vanish(p, q)
-----------------------------------------------------------------------------
(* Fairness. Messages arrive and due timers fire, but no fault need ever   *)
(* happen. Each algorithm's Spec puts WF and SF on the steps below, since  *)
(* TLC 1.7.4 cannot pass an action to a temporal formula defined here.     *)

\* Weak fairness is as good as strong here: after the last fault and the last
\* Lose, only a delivery can empty a link.
Arrival(p, q, deliver) == (deliver \/ Vanish(p, q)) /\ left' = left

\* Timers need strong fairness. Without it one process could retry for ever,
\* while another, whose timer is due only between those tries, never moves.
Firing                == {t \in Timer : CanFire(t)}
OnTime(p, t, timeout) == timer[p] = t /\ timeout /\ left' = left
-----------------------------------------------------------------------------
(* The properties.                                                         *)

Election == INSTANCE Election

SingleCoordinator == Election!SingleCoordinator
HighestWins       == Election!HighestWins

Settled == /\ Election!Agreed
           /\ IF Heartbeats THEN \A p \in Proc : timer[p] \notin {"answer", "result"}
                            ELSE Empty

Converges == <>[]Settled /\ []<>Quiet

\* Seen through `up` and `leader`, each run is a run of Election. This is
\* proved of Bully and Ring when crashes are the only faults.
Refines == Election!Spec
=============================================================================
