----------------------------- MODULE LeaseWorld -----------------------------
(***************************************************************************)
(* The links, timers, faults and arbitrary nominator that the lease lives  *)
(* among, and the properties that it is judged by. See docs/lease-check.md.*)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets, TLC

CONSTANTS
  Proc,                               \* the ids
  Nominations, Resignations,          \* how often the nominator may act
  Crashes, Recoveries, Drops,         \* how often each fault may happen
  Stalls,         \* timers that run out while messages are in flight
  Early           \* timers that break the drift bound
ASSUME Proc \subseteq Nat /\ Proc # {}
ASSUME {Nominations, Resignations, Crashes, Recoveries, Drops, Stalls, Early} \subseteq Nat

VARIABLES
  up,             \* the processes that are running
  nominated,      \* those of them that the nominator has picked
  memory,         \* memory[p] is all that p knows; only its term is on disk
  link,           \* link[p, q] is the messages from p to q, oldest first
  ahead,          \* ahead[p, t] is the timers that must run out before p's t
  left,           \* what may still happen
  past            \* what the properties need of history; no rule reads it
vars == <<up, nominated, memory, link, ahead, left, past>>

Nobody      == -1
Max(S)      == CHOOSE x \in S : \A y \in S : x >= y
Majority(S) == 2 * Cardinality(S) > Cardinality(Proc)
Link        == {l \in Proc \X Proc : l[1] # l[2]}
Timer       == {"round", "lease", "grant"}

\* A process only asks whether a round is its latest, so two numbers stand for
\* all, and renewals go on for ever among finitely many states.
Old    == 1
Latest == 2

TypeOK ==
  /\ nominated \subseteq up /\ up \subseteq Proc
  /\ memory \in [Proc -> [term : Nat, fence : Nat, grantee : Proc \cup {Nobody}, granted : Nat,
                          round : {0, Latest}, votes : SUBSET Proc, running : SUBSET Timer]]
  /\ link   \in [Link -> Seq([kind : {"ask", "renew", "grant", "refuse", "release"},
                              term : Nat, round : {0, Old, Latest}])]
  /\ ahead  \in [Proc \X Timer -> SUBSET (Proc \X Timer)]
  /\ \A budget \in DOMAIN left : left[budget] \in Nat
  /\ past   \in [held : SUBSET Nat, holders : SUBSET Proc, floor : [Proc -> Nat], sunken : BOOLEAN]

Blank(t) == [term |-> t, fence |-> 0, grantee |-> Nobody, granted |-> 0,
             round |-> 0, votes |-> {}, running |-> {}]

Init ==
  /\ up = Proc /\ nominated = {}
  /\ memory = [p \in Proc |-> Blank(0)]
  /\ link   = [l \in Link |-> <<>>]
  /\ ahead  = [t \in Proc \X Timer |-> {}]
  /\ left   = [nominations |-> Nominations, resignations |-> Resignations, crashes |-> Crashes,
               recoveries |-> Recoveries, drops |-> Drops, stalls |-> Stalls, early |-> Early]
  /\ past   = [held |-> {}, holders |-> {}, floor |-> [p \in Proc |-> 0], sunken |-> FALSE]
-----------------------------------------------------------------------------
(* A step. It begins as Me(p), which is p's memory and an empty output.    *)

Begin(p, m) == m @@ [id |-> p, started |-> {}, extends |-> FALSE, send |-> [q \in Proc |-> <<>>]]
Me(p)       == Begin(p, memory[p])
Disk(p)     == memory[p].term
Token(s)    == IF "lease" \in s.running THEN s.term ELSE 0

Run(s, t)  == [s EXCEPT !.running = @ \cup {t}, !.started = @ \cup {t}]
Stop(s, T) == [s EXCEPT !.running = @ \ T]

\* The lease counts from when the round timer last started.
Extend(s) == [s EXCEPT !.running = @ \cup {"lease"}, !.extends = TRUE]

Send(s, to, kind, t, r) ==
  [s EXCEPT !.send = [q \in Proc |-> IF q \notin to THEN @[q]
                                     ELSE Append(@[q], [kind |-> kind, term |-> t, round |-> r])]]
-----------------------------------------------------------------------------
(* Time. There is no clock. A timer waits for the shorter ones that        *)
(* started no later, which is all that the drift bound guarantees.         *)

Gone(s) == s.started \cup (Timer \ s.running)   \* these no longer count from where they did

Order(p, s) ==
  LET running(q) == IF q = p THEN s.running ELSE memory[q].running
      gone       == {p} \X (Gone(s) \cup IF s.extends THEN {"lease"} ELSE {})
      \* An extended lease takes the place in time of the round that won it.
      heir(T)    == IF s.extends /\ <<p, "round">> \in T \ gone THEN {<<p, "lease">>} ELSE {}
  IN [t \in Proc \X Timer |->
       CASE t = <<p, "grant">> /\ "grant" \in s.started ->
              {u \in Proc \X {"round", "lease"} : u[2] \in running(u[1])}
         [] t = <<p, "lease">> /\ s.extends -> {<<p, "round">>}
         [] t[1] = p /\ t[2] \notin s.running -> {}
         [] OTHER -> (ahead[t] \ gone) \cup heir(ahead[t])]

\* When p leaves a round, the messages of that round become old. A crash
\* renumbers nothing, so a reply to an earlier life can pass for the latest.
Outdate(p, ls) ==
  [l \in Link |-> [i \in DOMAIN ls[l] |->
    LET m == ls[l][i] IN
    IF m.round = Latest /\ p = l[IF m.kind = "grant" THEN 2 ELSE 1] THEN [m EXCEPT !.round = Old] ELSE m]]
-----------------------------------------------------------------------------
(* Process p finishes the step s, and what it sends joins the links ls.    *)

Newest == Max(past.held \cup {0})

\* floor[p] is the highest token held before p's running round began.
Witness(p, s) ==
  LET floor == IF "round" \in s.started THEN Newest ELSE past.floor[p]
      won   == {Token(s)} \ {0, Token(memory[p])}
  IN [held    |-> past.held \cup won,
      holders |-> IF won = {} THEN past.holders ELSE past.holders \cup {p},
      floor   |-> [past.floor EXCEPT ![p] = IF "round" \in s.running THEN floor ELSE 0],
      sunken  |-> past.sunken \/ \E t \in won : t <= floor \/ t \in past.held]

Keep(p, s) == /\ memory' = [memory EXCEPT ![p] = [f \in DOMAIN @ |-> s[f]]]
              /\ ahead'  = Order(p, s)
              /\ past'   = Witness(p, s)

Become(p, s, ls) ==
  LET aged == IF "round" \in memory[p].running \cap Gone(s) THEN Outdate(p, ls) ELSE ls
  IN /\ Keep(p, s)
     /\ link' = [l \in Link |-> IF l[1] = p /\ l[2] \in up THEN aged[l] \o s.send[l[2]] ELSE aged[l]]
-----------------------------------------------------------------------------
(* Inputs, and the steps in which no process has a say.                    *)

Spend(budget) == left[budget] > 0 /\ left' = [left EXCEPT ![budget] = @ - 1]
Busy(p, q)    == link[p, q] # <<>>
Oldest(p, q)  == Head(link[p, q])
Popped(p, q)  == [link EXCEPT ![p, q] = Tail(@)]

Starts(p)    == /\ p \notin up /\ Spend("recoveries")
                /\ up' = up \cup {p} /\ UNCHANGED nominated
Picked(p)    == /\ p \in up \ nominated /\ Spend("nominations")
                /\ nominated' = nominated \cup {p} /\ UNCHANGED up
Dismissed(p) == /\ p \in nominated /\ Spend("resignations")
                /\ nominated' = nominated \ {p} /\ UNCHANGED up
Fires(p, t)  == /\ t \in memory[p].running /\ UNCHANGED <<up, nominated>>
                /\ IF ahead[p, t] # {} THEN Spend("early")
                   ELSE IF \E <<a, b>> \in Link : Busy(a, b) THEN Spend("stalls")
                   ELSE UNCHANGED left
Gets(p, q)   == Busy(q, p) /\ UNCHANGED <<up, nominated, left>>

Do(p, s)      == Become(p, s, link)
Take(p, q, s) == Become(p, s, Popped(q, p))

Crash(p) == /\ p \in up /\ Spend("crashes")
            /\ up' = up \ {p} /\ nominated' = nominated \ {p}
            /\ Keep(p, Begin(p, Blank(Disk(p))))
            /\ link' = [l \in Link |-> IF l[2] = p THEN <<>> ELSE link[l]]

OnlyLinks(ls) == link' = ls /\ UNCHANGED <<up, nominated, memory, ahead, past>>

Drop(p, q) == Busy(p, q) /\ Spend("drops") /\ OnlyLinks(Popped(p, q))
Lose(p, q) == /\ Busy(p, q) /\ p \notin up
              /\ OnlyLinks([link EXCEPT ![p, q] = <<>>]) /\ UNCHANGED left

Environment == \/ \E p \in Proc : Crash(p)
               \/ \E <<p, q>> \in Link : Drop(p, q) \/ Lose(p, q)
-----------------------------------------------------------------------------
(* The properties.                                                         *)

Holders == {p \in Proc : Token(memory[p]) # 0}

SingleHolder == Cardinality(Holders) <= 1
NewestToken  == \A p \in Holders : Token(memory[p]) = Newest
RisingTokens == ~past.sunken

GetsLeader == <>[](\A p \in Proc : nominated = {p} /\ Majority(up) =>
                                     p \in Holders /\ Token(memory[p]) = Newest)
=============================================================================
