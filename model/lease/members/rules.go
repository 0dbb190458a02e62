package members

import "math/bits"

// A Set is a set of nodes, or a list of members, as bits by place.
type Set uint8

// Has reports whether the node at place p is in the set.
func (s Set) Has(p int) bool { return s>>p&1 != 0 }

// MajorityOf reports whether the set has more than half of a list.
func (s Set) MajorityOf(list Set) bool { return 2*(s&list).size() > list.size() }

func (s Set) size() int { return bits.OnesCount8(uint8(s)) }

// Lists is a set of lists, with a bit for each Set.
type Lists uint32

// With returns the set with one more list.
func (l Lists) With(list Set) Lists { return l | 1<<list }

// All returns the lists in order.
func (l Lists) All() (lists []Set) {
	for ; l != 0; l &= l - 1 {
		lists = append(lists, Set(bits.TrailingZeros32(uint32(l))))
	}
	return lists
}

// A Roster is what a node's folder says. Without Members there is no folder.
type Roster struct {
	Former  Lists // the earlier lists that may still be in effect
	Members Set
	Epoch   uint8 // numbers the attempts to make a list take effect
	Since   uint8 // when it took the list or, once it is not pending, when that took effect
	Joining bool  // the folder is new
	Unused  bool  // the node has not run with the list
}

// Pending reports whether the list may not be in effect.
func (r Roster) Pending() bool { return r.Former != 0 || r.Joining }

// A Report is a roster that a node had, with whether its term is the newest token.
type Report struct {
	Roster
	From  uint8
	Knows bool
}

// Rules are the choices that the protocol makes. Replace one to check another.
type Rules struct {
	Take     func(r Roster, list Set) Roster
	Accepts  func(old, list Set) bool // set-members allows the change while the new nodes have no folders
	Votes    func(r Roster) bool
	Believes func(r Roster, m Report) bool
	Counts   func(r Roster, m Report) bool
	Suffice  func(reports []Report) bool

	Waits      bool // a node reports only once its last vote has ceased to count
	TakesTerms bool // it takes the terms of the reports by which it settles
	Stays      bool // one that leaves waits until a majority of the members have settled
}

// Reference returns the rules of doc.go.
func Reference() Rules {
	return Rules{
		Take:     take,
		Accepts:  func(old, list Set) bool { return !(list &^ old).MajorityOf(list) },
		Votes:    func(r Roster) bool { return !r.Pending() },
		Believes: func(r Roster, m Report) bool { return !m.Pending() && m.Since >= r.Since && m.Epoch <= r.Epoch },
		Counts:   func(r Roster, m Report) bool { return m.Epoch == r.Epoch },
		Suffice:  suffice,
		Waits:    true, TakesTerms: true, Stays: true,
	}
}

func take(r Roster, list Set) Roster {
	if r.Members == 0 {
		r.Joining, r.Epoch = true, 1
	} else if !r.Unused {
		r.Former, r.Epoch = r.Former.With(r.Members), r.Epoch+1
	}
	r.Members, r.Since, r.Unused = list, r.Epoch, true
	return r
}

// suffice reports whether the reports come from a majority of every list that
// they name, and not all from new folders.
func suffice(reports []Report) bool {
	var senders Set
	var named Lists
	old := false
	for _, m := range reports {
		senders |= 1 << m.From
		named |= m.Former
		if !m.Pending() || m.Since < m.Epoch {
			named = named.With(m.Members)
		}
		old = old || !m.Joining
	}
	for _, list := range named.All() {
		if !senders.MajorityOf(list) {
			return false
		}
	}
	return old
}
