// Package explore is the one route from a world to its report: it has package search visit
// the world's states, and confirms each counterexample in the plain model. What it needs
// to know of each policy of time is in the folders below.
//
// # Reductions
//
// A reduction covers every run without listing every state. It only ever shows that a
// property holds, so to be sound it must miss no failure, and it may raise a false alarm.
// A check goes in this order:
//
//  1. The plain search runs up to a fixed count of states: 5 million, or 500,000 at one
//     depth, or in the timed world 200,000. It finishes a small world, and finds the
//     failures near the start of a large one. With a forced method it stops at 50,000, and
//     only its failures count.
//  2. Each reduction gets the properties that are left: for Bully diagrams first, for a
//     ring partial order first. Unless forced, partial order gives up at a million states
//     in one search, and a ring's diagrams at a million nodes.
//  3. The plain search, with no such count, decides the rest. So every counterexample is
//     its own, and is replayed in the plain model.
//
// Diagrams and partial order assume nothing of the rules, and serve "elect verify" and
// your own algorithms too. Properties of your own may read anything, so they get the plain
// search. Tests compare each reduction with the plain search, on planted mistakes and
// random worlds.
//
// The packages election, timed and lease each say why their reductions are sound.
package explore
