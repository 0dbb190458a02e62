// Package register is an example of what a leader is for: one replicated string that only
// the leader may write. It uses nothing but package node's public API.
//
// With fencing it is linearizable, and an acknowledged write survives any change of leader
// and the restart of every node. With Config.Unfenced, it is a primary with backups, which
// split brain breaks. docs/guide/register.md shows how to run it.
//
// # How it works
//
// Each node has a replica, which keeps one record: a token, a count and a value. Records
// are ordered by token and then by count. A node offers a record; the replica keeps it if
// it is newer, syncs it to disk, and answers with the record that it now has. An answer
// with a higher token than the offer's is a refusal.
//
//   - A write takes the leader's token and its next count, and is offered to all. It is
//     acknowledged once a majority has answered with no refusal.
//   - A read offers its own record to a majority, and needs no leader. If one has a newer
//     record, it writes that back before it returns it, or a later read could meet another
//     majority and return an older value. If the write-back is refused, the read goes on
//     with the newer record.
//   - A new leader recovers nothing. A write does not depend on the old value, and the new
//     token puts it after all earlier ones. A compare-and-set would need a first round, to
//     fence a majority and learn its newest record.
//
// Any two majorities share a replica. So after an operation has returned a record, each
// later read finds that one or a newer, and each later write is newer or is refused. This
// needs only that no two leaders have the same token, and nothing about clocks: a leader
// may be paused just after it checks its lease.
//
// The record is in `register.json`, in the node's data folder. A node stops if that file
// is damaged or cannot be written. A replica with no file takes no part until it has
// copied the newest record of all the others. A writer or reader keeps a record before it
// offers it, so that copy is as new as any that the replica acknowledged before it lost its disk.
package register
