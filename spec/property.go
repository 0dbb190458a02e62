package spec

// A Property is something that an election should guarantee.
type Property string

const (
	// SingleCoordinator says that at most one process that is up names itself.
	SingleCoordinator Property = "single-coordinator"

	// HighestWins says that if a process that is up names one that is up, that
	// one is the highest that is up.
	HighestWins Property = "highest-wins"

	// Converges says that eventually and for ever, every process that is up
	// names the highest that is up and no message is in flight. With heartbeats
	// no Answer or Result timer is armed, and the world is quiet again and again.
	// In the timed world messages may flow for ever, but time must pass.
	Converges Property = "converges"

	// NoError says that no process of the timed world reports an error.
	NoError Property = "no-error"

	// ConvergesInTime says that from Timing.Within after the last fault, every
	// process that is up names the highest that is up.
	ConvergesInTime Property = "converges-in-time"
)

// A Verdict is what a check found out about a property.
type Verdict string

const (
	Holds   Verdict = "holds"   // in every run, and every state was visited
	Fails   Verdict = "fails"   // there is a counterexample
	Unknown Verdict = "unknown" // a limit stopped the search first
)
