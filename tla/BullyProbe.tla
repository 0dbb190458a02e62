----------------------------- MODULE BullyProbe -----------------------------
(***************************************************************************)
(* Bully that finds a dead leader by pinging it, with real timers. Read    *)
(* this beside model/timed/bullyprobe.go.                                  *)
(*                                                                         *)
(* In each rule, p is the process that acts. From TimedWorld come:         *)
(*                                                                         *)
(*   Starts(p)          p starts or restarts                               *)
(*   Fires(p, t)        the timer t of p runs out                          *)
(*   Gets(p, q, kind)   p takes the oldest message from q, of that kind    *)
(*   Become(p, w, t)    p names w, and its one timer becomes t             *)
(*   Set(name, d), None a timer that runs for d ticks, and no timer        *)
(*   Popped(q, p)       `link` without the oldest message from q to p      *)
(*   Send(ls, p, S, m)  the links ls, once p has sent m to each one in S   *)
(*   Agreeing(t)        all name the highest; the others have the timer t  *)
(*   Tick               time passes, unless a message or timer is overdue  *)
(*   local              the variables leader and timer                     *)
(***************************************************************************)
EXTENDS TimedWorld

CONSTANTS Wait, Result, Period  \* in ticks
ASSUME Lengths == {Wait, Result, Period} \subseteq Nat

TypeOK == WorldOK({"election", "ok", "coordinator", "ping", "pong"}, {"answer", "result", "period", "pong"})
Init   == Agreeing(Set("period", Period))

\* Process p names itself and tells every lower process. Here and below, ls is
\* the value of `link` so far in the step.
Win(p, ls) == Become(p, p, None) /\ link' = Send(ls, p, {q \in Proc : q < p}, "coordinator")

\* Process p asks every higher process. The highest has none to ask, and wins.
Elect(p, ls) == IF p = Max(Proc) THEN Win(p, ls)
                ELSE /\ Become(p, Nobody, Set("answer", Wait))
                     /\ link' = Send(ls, p, {q \in Proc : q > p}, "election")

\* The links once p has taken q's ELECTION and sent OK.
Answered(p, q) == Send(Popped(q, p), p, {q}, "ok")

\* Process p has pinged q, and waits for the reply.
Awaited(p, q) == timer[p].name = "pong" /\ leader[p] = q
-----------------------------------------------------------------------------
\* A process that starts holds an election.
Start(p) == Starts(p) /\ Elect(p, link)

\* A process that nobody has answered wins.
Claim(p) == Fires(p, "answer") /\ Win(p, link)

\* An OK shows that a higher process is up, so p waits for the result.
Yield(p, q) == /\ Gets(p, q, "ok") /\ timer[p].name = "answer"
               /\ link' = Popped(q, p) /\ Become(p, Nobody, Set("result", Result))

\* A process that was answered, but has heard of no winner, tries again.
Retry(p) == Fires(p, "result") /\ Elect(p, link)

\* The coordinator answers an ELECTION, and tells the sender who leads.
Remind(p, q) == /\ Gets(p, q, "election") /\ leader[p] = p
                /\ link' = Send(Answered(p, q), p, {q}, "coordinator") /\ UNCHANGED local

\* A follower answers an ELECTION, and holds one of its own.
TakeOver(p, q) == /\ Gets(p, q, "election") /\ leader[p] \notin {p, Nobody}
                  /\ Elect(p, Answered(p, q))

\* A process that is in an election already only answers.
Answer(p, q) == /\ Gets(p, q, "election") /\ leader[p] = Nobody
                /\ link' = Answered(p, q) /\ UNCHANGED local

\* A process believes any COORDINATOR.
Follow(p, q) == /\ Gets(p, q, "coordinator")
                /\ link' = Popped(q, p) /\ Become(p, q, Set("period", Period))

\* Once in each period, a follower pings its leader.
Probe(p) == /\ Fires(p, "period")
            /\ link' = Send(link, p, {leader[p]}, "ping") /\ Become(p, leader[p], Set("pong", Wait))

\* If no reply comes in time, it holds an election.
Suspect(p) == Fires(p, "pong") /\ Elect(p, link)

\* Only a process that names itself replies to a ping.
Confirm(p, q) == /\ Gets(p, q, "ping") /\ leader[p] = p
                 /\ link' = Send(Popped(q, p), p, {q}, "pong") /\ UNCHANGED local

\* The reply begins the follower's next period.
Rest(p, q) == /\ Gets(p, q, "pong") /\ Awaited(p, q)
              /\ link' = Popped(q, p) /\ Become(p, q, Set("period", Period))

\* Any other message means nothing.
Ignore(p, q) == /\ \/ Gets(p, q, "ok") /\ timer[p].name # "answer"
                   \/ Gets(p, q, "ping") /\ leader[p] # p
                   \/ Gets(p, q, "pong") /\ ~Awaited(p, q)
                /\ link' = Popped(q, p) /\ UNCHANGED local
-----------------------------------------------------------------------------
System == \E p \in Proc :
            \/ Claim(p) \/ Retry(p) \/ Probe(p) \/ Suspect(p)
            \/ \E q \in Peers(p) : \/ Yield(p, q) \/ Remind(p, q) \/ TakeOver(p, q) \/ Answer(p, q)
                                   \/ Follow(p, q) \/ Confirm(p, q) \/ Rest(p, q) \/ Ignore(p, q)

Next == System \/ Tick \/ Environment \/ \E p \in Proc : Start(p)

\* A run does not stop, and a tick that is allowed comes at last. No one delivery
\* or timeout is fair: the bounds on time force them.
Spec == Init /\ [][Next]_vars /\ WF_vars(System) /\ SF_vars(Tick)
=============================================================================
