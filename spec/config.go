package spec

// A Config fixes a world: who runs what, and how many faults may happen.
type Config struct {
	Algorithm  string `json:"algorithm"` // such as "bully" or "ring"
	IDs        []ID   `json:"ids"`       // in ring order
	Budget            // the faults allowed
	Heartbeats bool   `json:"heartbeats,omitempty"` // the heartbeat timer fires

	// KeepHighest exempts the process with the highest id from crashes.
	KeepHighest bool `json:"keep_highest,omitempty"`

	// Variants admits programs that answer ELECTION with COORDINATOR alone:
	// a COORDINATOR on its way to a process holds back its Answer timer.
	Variants bool `json:"variants,omitempty"`

	Winner       Winner `json:"winner,omitempty"`
	Calm         bool   `json:"calm,omitempty"`          // faults come only when all agree and no message is in flight
	RestartLower bool   `json:"restart_lower,omitempty"` // a process restarts only while one that outranks it is up
	Blind        bool   `json:"blind,omitempty"`         // Silence is never due while the process that is named is up
	Refusals     bool   `json:"refusals,omitempty"`      // every message to a process that is down comes back

	Lease  LeaseBudget `json:"lease,omitzero"`  // if Algorithm is "lease"
	Timing Timing      `json:"timing,omitzero"` // if it has a Latency, the world is the timed one

	// Faults has the budget of any fault that has no field above, by the name of its flag.
	Faults map[string]int `json:"faults,omitempty"`

	// Own is set by the checker if Algorithm is none of elect's.
	Own *Own `json:"own,omitempty"`
}

// Own is what a trace records of somebody's own algorithm, so that it can be told and drawn without the rules.
type Own struct {
	Ring       bool       `json:"ring,omitempty"`
	Halts      bool       `json:"halts,omitempty"`
	Leaderless bool       `json:"leaderless,omitempty"`
	Properties []Property `json:"properties,omitempty"`
}

// A Winner says which process should lead. The zero Winner is Highest.
type Winner string

const (
	Highest Winner = "highest"
	Lowest  Winner = "lowest" // wherever a property or a switch says "highest", read "lowest"
	Any     Winner = "any"    // all must agree on one that is up, and HighestWins is not checked
)

// Outranks reports whether p has a better claim to lead than q.
func (w Winner) Outranks(p, q ID) bool { return w == Lowest && p < q || w != Lowest && p > q }

// A LeaseBudget is how often each event that only the lease has may happen.
type LeaseBudget struct {
	Nominations  int `json:"nominations"`
	Resignations int `json:"resignations"`
	Stalls       int `json:"stalls"`
}

// A Budget is how often each kind of fault may happen.
type Budget struct {
	Crashes    int `json:"crashes"`
	Recoveries int `json:"recoveries"`
	Early      int `json:"early"` // timers that fire before they are due, and skips
	Drops      int `json:"drops"`
}
