package spec

// Some faults happen inside a program's threads and sockets, so only the program
// can play them. It offers one by asking for Op(kind). The answer is an OpChoice:
// 1 if the fault happens, which spends its budget, and 0 if not.
const (
	Duplicate EventKind = "duplicate" // the datagram that P sends arrives twice
	Reorder   EventKind = "reorder"   // later datagrams may overtake it
	Join      EventKind = "join"      // what P writes is read together with its next write
	Split     EventKind = "split"     // what P writes is read in pieces
	Stall     EventKind = "stall"     // P's thread is held just after it has sent
	Decline   EventKind = "decline"   // the fault that P offers does not happen
)

// Offers is how often each fault that a program offers may happen.
type Offers struct {
	Duplicates int `json:"duplicates,omitempty"`
	Reorders   int `json:"reorders,omitempty"`
	Framings   int `json:"framings,omitempty"` // joins and splits
	Stalls     int `json:"stalls,omitempty"`
}

// Budget returns the field that an event of this kind spends, or nil if it is no offer.
func (o *Offers) Budget(k EventKind) *int {
	switch k {
	case Duplicate:
		return &o.Duplicates
	case Reorder:
		return &o.Reorders
	case Join, Split:
		return &o.Framings
	case Stall:
		return &o.Stalls
	}
	return nil
}

// Allowed lists the kinds of event that have a budget.
func (o Offers) Allowed() (kinds []EventKind) {
	for _, k := range []EventKind{Duplicate, Reorder, Join, Split, Stall} {
		if *o.Budget(k) > 0 {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// Offered reports whether events of this kind are faults that a program offers.
func (k EventKind) Offered() bool { return new(Offers).Budget(k) != nil }

// Answers reports whether an event of this kind goes on with a step that a question interrupted.
func (k EventKind) Answers() bool { return k == Clock || k == Choose || k == Decline || k.Offered() }
