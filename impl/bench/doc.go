//go:build unix

// Command bench measures failover of real processes, beside hashicorp/raft. It is a module
// of its own, so that users of elect do not depend on raft.
//
// # The method
//
// T is the timeout. Each node is a process, on loopback without TLS. A freeze is SIGSTOP,
// at a random moment between heartbeats. A time runs from the fault until all survivors
// name the same living leader, and only an agreement that then lasts 2.5 T counts. A
// fenced node counts as leader once it holds the lease, and syncs real files. Raft has its
// stores in memory, and nothing to commit; it does more than elect, since it keeps a
// replicated log. Messages are those that the survivors send meanwhile, and traffic is
// without TCP's headers.
package main
