----------------------------- MODULE LeaseWorld -----------------------------
(***************************************************************************)
(* The links, timers, faults, arbitrary nominator and properties of the    *)
(* lease. See docs/internals/lease-check.md.                               *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets

CONSTANTS
  Proc,                               \* the ids
  Nominations, Resignations,          \* how often the nominator may act
  Crashes, Recoveries, Drops,         \* how often each fault may happen
  Stalls,         \* timers that run out while messages are in flight
  Early,          \* timers that break the drift bound
  Clocks          \* what the wall clock may show at a restart, right or wrong
ASSUME Members == Proc \subseteq Nat /\ Proc # {} /\ IsFiniteSet(Proc)
ASSUME Budgets == {Nominations, Resignations, Crashes, Recoveries, Drops, Stalls, Early} \subseteq Nat
ASSUME Readings == Clocks \subseteq Nat

VARIABLES
  up,             \* the processes that are running
  nominated,      \* those of them that the nominator has picked
  memory,         \* memory[p] is all that p knows; only its term is on disk
  link,           \* link[p, q] is the messages from p to q, oldest first
  ahead,          \* ahead[p, t] is the timers that must run out before p's t
  left,           \* what may still happen
  past            \* what the properties need of history; no rule reads it
vars  == <<up, nominated, memory, link, ahead, left, past>>
local == <<memory, ahead, past>>

Nobody      == -1
Max(S)      == CHOOSE x \in S : \A y \in S : x >= y
Majority(S) == 2 * Cardinality(S) > Cardinality(Proc)
Peers(p)    == Proc \ {p}
Link        == {l \in Proc \X Proc : l[1] # l[2]}
Timer       == {"round", "lease", "grant"}

\* A process only asks whether a round is its latest, so two numbers stand for
\* all, and renewals go on for ever among finitely many states.
Old    == 1
Latest == 2

Memory  == [term : Nat, fence : Nat, floor : Nat, grantee : Proc \cup {Nobody}, granted : Nat,
            round : {0, Latest}, votes : SUBSET Proc, running : SUBSET Timer]
Message == [kind : {"ask", "renew", "grant", "refuse", "release"},
            term : Nat, round : {0, Old, Latest}]

TypeOK ==
  /\ nominated \subseteq up /\ up \subseteq Proc
  /\ memory \in [Proc -> Memory]
  /\ link   \in [Link -> Seq(Message)]
  /\ ahead  \in [Proc \X Timer -> SUBSET (Proc \X Timer)]
  /\ left   \in [nominations : 0..Nominations, resignations : 0..Resignations, crashes : 0..Crashes,
                 recoveries : 0..Recoveries, drops : 0..Drops, stalls : 0..Stalls, early : 0..Early]
  /\ past   \in [held : SUBSET Nat, holders : SUBSET Proc, floor : [Proc -> Nat], rising : BOOLEAN]

Blank(t) == [term |-> t, fence |-> 0, floor |-> 0, grantee |-> Nobody, granted |-> 0,
             round |-> 0, votes |-> {}, running |-> {}]

Init ==
  /\ up = Proc /\ nominated = {}
  /\ memory = [p \in Proc |-> Blank(0)]
  /\ link   = [l \in Link |-> <<>>]
  /\ ahead  = [t \in Proc \X Timer |-> {}]
  /\ left   = [nominations |-> Nominations, resignations |-> Resignations, crashes |-> Crashes,
               recoveries |-> Recoveries, drops |-> Drops, stalls |-> Stalls, early |-> Early]
  /\ past   = [held |-> {}, holders |-> {}, floor |-> [p \in Proc |-> 0], rising |-> TRUE]
-----------------------------------------------------------------------------
(* What a process does to its own variables: its memory becomes s, and it  *)
(* starts or restarts the timers in `started`.                             *)

Term(p)  == memory[p].term
Token(s) == IF "lease" \in s.running THEN s.term ELSE 0
Newest   == Max(past.held \cup {0})

\* There is no clock. A timer waits for the shorter ones that started no later,
\* which is all that the drift bound guarantees. A lease counts from the start
\* of the round that won it, so a timer that waits for the round waits for it too.
Order(p, s, started) ==
  LET running(q) == IF q = p THEN s.running ELSE memory[q].running
      ended      == {p} \X (started \cup (Timer \ s.running))
      won(T)     == IF "lease" \in started /\ <<p, "round">> \in T THEN {<<p, "lease">>} ELSE {}
  IN [t \in Proc \X Timer |->
       IF t = <<p, "grant">> /\ "grant" \in started
       THEN {u \in Proc \X {"round", "lease"} : u[2] \in running(u[1])}
       ELSE IF t = <<p, "lease">> /\ "lease" \in started THEN {<<p, "round">>}
       ELSE IF t[1] = p /\ t[2] \notin s.running THEN {}
       ELSE (ahead[t] \ ended) \cup won(ahead[t] \ ended)]

\* floor[p] is the highest token held before p's running round began. Tokens
\* are `rising` while each one won is above that, and was never held before.
History(p, s, started) ==
  LET floor == IF "round" \in started THEN Newest ELSE past.floor[p]
      won   == {Token(s)} \ {0, Token(memory[p])}
  IN [held    |-> past.held \cup won,
      holders |-> IF won = {} THEN past.holders ELSE past.holders \cup {p},
      floor   |-> [past.floor EXCEPT ![p] = IF "round" \in s.running THEN floor ELSE 0],
      rising  |-> past.rising /\ \A t \in won : t > floor /\ t \notin past.held]

Become(p, s, started) == /\ memory' = [memory EXCEPT ![p] = s]
                         /\ ahead'  = Order(p, s, started)
                         /\ past'   = History(p, s, started)
-----------------------------------------------------------------------------
(* Links. One step may take a message and send others, so these operators  *)
(* go from one value of `link`, called ls, to the next.                    *)

Busy(p, q)   == link[p, q] # <<>>
Oldest(p, q) == Head(link[p, q])
Popped(p, q) == [link EXCEPT ![p, q] = Tail(@)]

Send(ls, p, to, kind, t, r) ==
  [l \in Link |-> IF l[1] = p /\ l[2] \in to \cap up
                  THEN Append(ls[l], [kind |-> kind, term |-> t, round |-> r]) ELSE ls[l]]

\* When p leaves a round, the messages of that round become old. A crash
\* renumbers nothing, so a reply sent before it can pass for the latest.
Outdate(ls, p) ==
  LET owner(l, m) == IF m.kind = "grant" THEN l[2] ELSE l[1]
      aged(l, m)  == IF m.round = Latest /\ owner(l, m) = p THEN [m EXCEPT !.round = Old] ELSE m
  IN IF "round" \notin memory[p].running THEN ls
     ELSE [l \in Link |-> [i \in DOMAIN ls[l] |-> aged(l, ls[l][i])]]
-----------------------------------------------------------------------------
(* Inputs. Each rule begins with one, which settles `up`, `nominated` and  *)
(* `left`.                                                                 *)

Spend(budget) == left[budget] > 0 /\ left' = [left EXCEPT ![budget] = @ - 1]

Starts(p)    == /\ p \notin up /\ Spend("recoveries")
                /\ up' = up \cup {p} /\ UNCHANGED nominated
Picked(p)    == /\ p \in up \ nominated /\ Spend("nominations")
                /\ nominated' = nominated \cup {p} /\ UNCHANGED up
Dismissed(p) == /\ p \in nominated /\ Spend("resignations")
                /\ nominated' = nominated \ {p} /\ UNCHANGED up
Fires(p, t)  == /\ t \in memory[p].running /\ UNCHANGED <<up, nominated>>
                /\ IF ahead[p, t] # {} THEN Spend("early")
                   ELSE IF \E l \in Link : link[l] # <<>> THEN Spend("stalls")
                   ELSE UNCHANGED left
Gets(p, q)   == Busy(q, p) /\ p \in up /\ UNCHANGED <<up, nominated, left>>
-----------------------------------------------------------------------------
(* The steps that are no rule of a process.                                *)

Crash(p) == /\ p \in up /\ Spend("crashes")
            /\ up' = up \ {p} /\ nominated' = nominated \ {p}
            /\ Become(p, Blank(Term(p)), {})
            /\ link' = [l \in Link |-> IF l[2] = p THEN <<>> ELSE link[l]]

Drop(p, q) == /\ Busy(p, q) /\ Spend("drops")
              /\ link' = Popped(p, q) /\ UNCHANGED <<up, nominated, local>>

Lose(p, q) == /\ Busy(p, q) /\ p \notin up
              /\ link' = [link EXCEPT ![p, q] = <<>>] /\ UNCHANGED <<up, nominated, local, left>>

Environment == \E p \in Proc : Crash(p) \/ \E q \in Peers(p) : Drop(p, q) \/ Lose(p, q)
-----------------------------------------------------------------------------
(* The properties.                                                         *)

Holders == {p \in Proc : Token(memory[p]) # 0}

SingleHolder == \A p, q \in Holders : p = q
NewestToken  == \A p \in Holders : Token(memory[p]) = Newest
RisingTokens == past.rising

GetsLeader == <>[](\A p \in Proc : nominated = {p} /\ Majority(up) =>
                                     p \in Holders /\ Token(memory[p]) = Newest)
=============================================================================
