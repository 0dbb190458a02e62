package spec

// A Config fixes a world: who runs what, and how many faults may happen.
type Config struct {
	Algorithm  string `json:"algorithm"` // "bully", "ring" or "ring-active"
	IDs        []ID   `json:"ids"`       // in ring order
	Budget            // the faults allowed
	Heartbeats bool   `json:"heartbeats,omitempty"` // the heartbeat timer fires

	// KeepHighest exempts the process with the highest id from crashes.
	KeepHighest bool `json:"keep_highest,omitempty"`

	// Variants admits programs that answer ELECTION with COORDINATOR alone:
	// a COORDINATOR on its way to a process holds back its Answer timer.
	Variants bool `json:"variants,omitempty"`
}

// A Budget is how often each kind of fault may happen.
type Budget struct {
	Crashes    int `json:"crashes"`
	Recoveries int `json:"recoveries"`
	Early      int `json:"early"` // timers that fire before they are due, and skips
	Drops      int `json:"drops"`
}
