// Package lease is the contract of fenced leadership: the messages, inputs, outputs and
// timers of a process that turns a nomination into a lease with a token.
// docs/internals/lease.md gives the guarantees. model/lease and tla/Lease.tla have the
// rules below under the same names.
//
// # Timers
//
// T is the node's timeout. Every timer runs on its process's monotonic clock, which in a
// node also counts a suspend.
//
//	timer  length   counts from                              while it runs, the process is
//	-----  -------  ---------------------------------------  ------------------------------
//	round  T/4      just before it asks                      a nominee, which may also lead
//	lease  T        the start of the last round that it won  the holder: it leads
//	grant  T + T/4  its last grant, or its start             bound
//
// The drift bound is 10%: every clock runs at between 0.9 and 1.1 times the true rate. A
// lease then lasts at most T/0.9 = 1.111 T, and a grant, which starts later, at least 1.25
// T/1.1 = 1.136 T.
//
// A reply counts only within its round, so a round trip must take less than T/4, and a
// holder has three tries to renew. When a holder dies or freezes, the grants to it end
// 1.25 T after its last renewal arrived. A waiting nominee asks each round, so it leads
// within 1.5 T of that renewal, plus the round trips and disk writes.
//
// # State and messages
//
//	variable          meaning
//	----------------  ------------------------------------------------------------------------------------
//	term              The highest term asked for or granted. It is all that survives a restart, and is 0
//	                  at first. A nominee's term is always this one.
//	fence             The highest term granted or won.
//	floor             The wall clock at the start. It stands in for a term that the disk may have lost,
//	                  and the properties hold whatever it is.
//	grantee, granted  Whom the running grant is for, and under which term. They are nobody and 0 when
//	                  there is none.
//	round, votes      The number of the round that still counts votes, and who has granted in it. They are
//	                  0 and empty when there is none.
//
// The messages are ASK(t, r), RENEW(t, r), GRANT(t, r), REFUSE(t) and RELEASE(t), for a
// term t and a round r. The token is `term` while the process leads. A process is open to
// q if it is not a nominee, and either it is not bound or its `grantee` is q.
//
// # Rules
//
// A process takes the first rule that fits. A message comes from q, which is another
// member.
//
//	rule      input           if                                     action
//	--------  --------------  -------------------------------------  -------------------------------------
//	Start     start                                                  Forget all. Set term and fence to the
//	                                                                 term on disk, and floor to the clock.
//	                                                                 Start grant, with no grantee.
//	Nominate  nominate        not a nominee                          campaign above term
//	Resign    resign          a nominee                              Stop round and lease. Clear round and
//	                                                                 votes. Send RELEASE(term) to all
//	                                                                 others.
//	Repeat    round runs out                                         ask
//	Lapse     lease runs out                                         campaign above term
//	Expire    grant runs out                                         free
//	Vote      ASK(t, r)       open to q; and t is above term and     grant
//	                          floor, or grantee = q and granted = t
//	Refuse    ASK(t, r)       open to q                              Send q a REFUSE of term or floor,
//	                                                                 whichever is higher.
//	Prolong   RENEW(t, r)     open to q, and t ≥ fence               grant
//	Count     GRANT(t, r)     t = term, and r = round ≠ 0            count q
//	CatchUp   REFUSE(t)       a nominee that does not lead, and t ≥  campaign above t
//	                          term
//	Release   RELEASE(t)      grantee = q, and t ≥ granted           free
//	Ignore    anything else                                          Nothing changes, and nothing is sent.
//
// The actions use these steps:
//
//   - campaign above t: Stop `lease`. Set `term` to one more than t or `floor`, whichever
//     is higher. Then ask.
//   - ask: Set `round` to the input's fresh number, clear `votes`, and start the `round`
//     timer. Send all others RENEW(`term`, `round`) if leading, and ASK(`term`, `round`)
//     if not. Then, unless bound, count oneself.
//   - count v: Add v to `votes`. If they are now more than half of the membership, the
//     round is won: clear `round` and `votes`, set `fence` to `term`, and extend, which is
//     to run `lease` from when the `round` timer last started. The `round` timer runs on.
//   - grant: Raise `term` and `fence` to t where they are lower. Set `grantee` to q and
//     `granted` to t. Start `grant`. Send GRANT(t, r) to q.
//   - free: Stop `grant`, and clear `grantee` and `granted`. Then, if a nominee, ask.
//
// # What a driver must do
//
// The driver gives a process its clock, disk and network. The node's is
// `core.LeaseDriver`. For each input, in this order:
//
//  1. Read the clock. If a timer's deadline has passed, give the process that timeout
//     first, earliest deadline first.
//  2. Step the process, with `Fresh` set to the number of steps so far.
//  3. If `Term` has changed, write it to disk and sync. If that fails, stop the node.
//  4. Stop the timers that are not `Running`, and count those `Started` from the reading,
//     or `grant` from the end of the write. On `Extend`, set the `lease` deadline to T
//     after the reading with which `round` last started.
//  5. Publish `Token` with the `lease` deadline. The application has authority only while
//     the clock, read at each use, is before that deadline. A token that the application
//     may have seen end is never published again.
//  6. Send the messages. A RELEASE therefore leaves only after the authority has ended.
//
// Give nominate when the election comes to name this process. Give resign when it ceases
// to, once the work has stopped or the voters' grants have run out. Discard messages from
// non-members, and any with a term above 2⁵³.
//
// # Why the rules are as they are
//
//   - One voter never counts for two majorities. A bound voter is open to its grantee
//     alone, and a nominee to nobody.
//   - A restarted process waits. It has forgotten its grantee, so it gives no vote, even
//     to itself, for one `grant`.
//   - A stale reply extends nothing. It carries an old round or, after a restart, an old
//     term.
//   - Renewals write nothing, except once at a voter that missed the ASK. They ignore
//     `floor`, so a follower's restart costs no lease.
//   - A minority nominee does not depose a holder. Bound voters ignore it, so it raises
//     nobody else's term. When it resigns it supports the holder again, because Prolong
//     looks at `fence`, not `term`.
//   - An outdated holder steps down. If its clock stood still while a higher term was won,
//     a majority's `fence` is above its term.
//   - Handover waits for no expiry. RELEASE frees the voters. If a RELEASE is lost, that
//     grant runs out by itself.
//
// Nothing is relayed, so a nominee leads only while it can exchange messages, both ways,
// with a majority. A node's election settles on such a nominee.
//
// # Beyond the drift bound
//
// Within the drift bound, each new holder's token is above all earlier ones. Beyond it,
// two attempts that overlap can finish in either order: the grant that makes 1 the holder
// of token 4 can be held back while 2 wins token 5. No protocol can prevent that without
// clocks, since 1 cannot tell that the grant is late. A resource that checks the token is
// safe in either case.
package lease
