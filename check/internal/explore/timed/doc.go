// Package timed is what package explore needs to know of the world with a clock.
//
// # Diagrams of the timed world
//
// The followers of a timed election keep watch each at its own pace, so their timers and
// links multiply out, as the links of the untimed Bully do. A phase is who is up or
// paused, which links are cut and which budgets are left. Only a fault or its end changes
// the phase, and no run returns to one.
//
// The events come from the kernel. But for a tick, an event reads only the phase, one
// process and one link. So the world's policy is shown a state with just those parts, and
// the changes that it makes are recorded. A tick can pass just if it can pass in each part
// alone. A step that asks questions is one event with all its answers, provided that the
// process names, in the middle of it, whom it does before or after.
//
// Time is followed a tick at a time. From the states that enter a phase, the search closes
// the set under all events but ticks and faults, lets one tick pass, and closes it again.
// The plain model judges whom the processes name in each such set.
//
//   - The worst time is the number of the last set with a state that has no agreement.
//     Every state of a phase follows one that entered it, so no run from a later state is
//     longer.
//   - `converges` holds if some set lies within the sets since that one, for then all
//     later ones do, and if no loop stays among states in which no tick can come. A set
//     without agreement that comes twice leaves it to the plain search.
//
// Idle time is not skipped, so these diagrams have more states than the plain search
// lists, and the report gives no count. They give up at 8 million nodes unless forced, and
// on a process that reads the clock, throws an error or ends itself.
package timed
