//go:build unix

// Command bench measures failover of real processes, beside hashicorp/raft. It is a module
// of its own, so that users of elect do not depend on raft.
//
// # The method
//
// T is the timeout. Each node is a process, on loopback without TLS. A freeze is SIGSTOP,
// at a random moment between heartbeats. A time runs from the fault until all survivors
// name the same living leader, and only an agreement that then lasts 2.5 T counts. A
// fenced node counts as leader once it holds the lease, and syncs real files. Messages are
// those that the survivors send meanwhile, and traffic is without TCP's headers.
//
// A change of leader is a leader that stops leading, however briefly, or any node that
// names another. A follower that names nobody for a while is none.
//
// # Raft's settings
//
// HeartbeatTimeout is T: a follower suspects its leader only after a silence of T. It
// looks at random intervals of T to 2 T, and refuses its vote until it has suspected the
// leader itself, so an election needs a majority to have looked. LeaderLeaseTimeout is T,
// the most that raft allows: a leader steps down once no majority has answered for T.
// ElectionTimeout is T, the least that raft allows. The rest are raft's defaults, with
// pre-vote, over its own TCP transport.
//
// Raft's heartbeats are T/10 to T/5 apart and a node's T/4, so raft's leader is sure to
// bear a pause of 0.8 T, and a node of 0.75 T, both less the time that messages take.
//
// Raft has its stores in memory, which spares it the syncs that a real server makes for
// each vote. It has nothing to commit, but does more than elect, since it keeps a
// replicated log.
package main
