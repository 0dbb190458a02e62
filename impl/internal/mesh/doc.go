// Package mesh keeps a FIFO link from one member to each of the others, and carries opaque
// payloads on it. A payload arrives at most once. One that is not acknowledged comes back
// to its sender, though it may have arrived too.
//
// Each directed link is a connection of its own, dialled by the sender and served by
// goroutines of its own, so that a frozen peer delays no other.
//
// A message arrives at most once, and after all earlier ones that arrive, even across
// reconnects. Past 256 queued messages for one peer, the newest is dropped, which
// heartbeats and retries repair. A connection is closed on garbage, on a frame over 16
// KiB, or when its handshake or an acknowledgement is 5 T late, where T is the node's
// timeout. The format in wire.go is for nodes alone.
//
// # One process for each id
//
// The lease counts votes by id, so two processes with one id could make two majorities.
// The handshake prevents that. Each process has a random name, and each data folder has a
// random identity.
//
//  1. A new process is accepted only if it answers at its id's address. The connections of
//     the last process are then closed.
//  2. A fenced node writes down the first identity that it meets under each id. When it
//     finds another at that address, it deals with neither.
//  3. It accepts the new one when it has heard nothing from the old for 1.25 T, so that no
//     lease rests on a vote between them, and (N−1)/2 other members, rounded down, say the
//     same. Those who may still deal with the old one are then no majority with it.
package mesh
