package model

import (
	"slices"

	"github.com/elect/elect/spec"
)

// This file is what all worlds have in common: links, crashes and budgets.

// Offer hands an event to the store, if it is enabled.
func (d *Draft) Offer(k *Kind, m Move) {
	if d.Spent&k.budget == 0 { // most events end here, which costs no call
		d.offer(k, m)
	}
}

func (d *Draft) offer(k *Kind, m Move) {
	if d.wanted != nil {
		d.wanted.consider(d, k, m)
	} else if d.affords(k.Spends) && (k.Obstacle == nil || k.Obstacle(d, m) == "") {
		d.Take(k, m)
	}
}

// affords reports whether a fault may happen now. No fault, which is nil, always may.
func (d *Draft) affords(f *Fault) bool { return f == nil || d.Left.Of(f) > 0 && !d.Restless }

// Apply makes the draft the state after an event that is enabled.
func (d *Draft) Apply(k *Kind, m Move) {
	if k.Spends != nil {
		d.ChangeShared(spend, uint64(k.Spends.index))
	}
	k.Apply(d, m)
}

// OfferAt offers the faults of a process.
func (d *Draft) OfferAt(p int) {
	for _, k := range FaultsAt(d.Processes[p]) {
		d.Offer(k, At(p))
	}
}

// OfferOnAll is OfferOn for each link that has a message.
func (d *Draft) OfferOnAll(own ...*Kind) {
	if d.wanted == nil {
		for _, head := range d.Heads() {
			d.OfferOn(head, own...)
		}
	} else if head := d.Head(d.wanted.event.P, d.wanted.event.Q); head != nil { // there may be thousands of others
		d.OfferOn(head, own...)
	}
}

// OfferOn offers all that can become of the oldest message on a link, with the policy's own kinds.
func (d *Draft) OfferOn(head *Flight, own ...*Kind) {
	m := Move{Link: head.Link, Head: head}
	d.Offer(deliver, m)
	if !d.Processes[m.P].Up || d.wanted != nil {
		d.Offer(lose, m)
	}
	for _, k := range own {
		d.Offer(k, m)
	}
	for _, k := range linkFaults {
		d.Offer(k, m)
	}
}

// Give has the process at place p react to a cause, and puts what it sends in flight.
func (d *Draft) Give(p int, c Cause) {
	before := d.Processes[p]
	e := d.React(p, c)
	if e == nil {
		return
	}
	sends, wait := e.Sends, e.Wait
	d.World.Policy().Follow(d, p, before, e)
	if !d.Processes[p].Up {
		for q := range d.Processes {
			d.ChangeLink(Link{q, p}, KeepRefusals, 0)
		}
	}
	for _, f := range sends {
		switch {
		case !f.Refusal && !d.Processes[f.Q].Up:
		case !d.IsCut(f.P, f.Q):
			d.Send(f, f.Latest)
		case f.Stream:
			d.Send(f, wait)
		}
	}
}

// Handler returns the process that a message goes to: its sender, if its receiver is down.
func (s *State) Handler(f *Flight) *Process {
	if to := s.Processes[f.Q]; to.Up {
		return to
	}
	return s.Processes[f.P]
}

// Fire is the Apply of any event in which a timer fires.
func Fire(d *Draft, m Move) { d.Give(m.P, Cause{By: ByTimer, N: m.N}) }

// Start is the first start of a process, in the cold start.
var Start = NewKind(Kind{
	Name:  spec.Start,
	Apply: func(d *Draft, m Move) { d.Give(m.P, Cause{By: ByStart}) },
})

var deliver = NewKind(Kind{
	Name: spec.Deliver,
	Obstacle: func(d *Draft, m Move) string {
		if d.IsCut(m.P, m.Q) {
			return "the link is cut"
		}
		return Need(d.Handler(m.Head).Paused == 0, "the process is paused")
	},
	Apply: func(d *Draft, m Move) {
		d.ChangeLink(m.Link, pop, 0)
		if d.Processes[m.Q].Up {
			d.Give(m.Q, Cause{By: ByReceipt, Flight: m.Head})
		} else if d.Processes[m.P].Up {
			d.Give(m.P, Cause{By: ByReturn, Flight: m.Head})
		}
	},
})

// The faults that every world has. A new kind is one more case here, and its row in fault.go.
var (
	upFaults = []*Kind{
		NewKind(Kind{
			Name: spec.Crash, Spends: Crashes, Says: "{p} crashes",
			Obstacle: func(d *Draft, m Move) string {
				return Need(d.World.MayCrash(d.World.Config.IDs[m.P]), "the highest process never crashes here")
			},
			Apply: func(d *Draft, m Move) { d.Give(m.P, Cause{By: ByCrash}) },
		}),
	}
	downFaults = []*Kind{
		NewKind(Kind{
			Name: spec.Recover, Spends: Recoveries, Says: "{p} restarts",
			Obstacle: func(d *Draft, m Move) string {
				up := func(place int) bool { return d.Processes[place].Up }
				return Need(d.World.MayRestart(d.World.Config.IDs[m.P], up), "only a lower process restarts here")
			},
			Apply: func(d *Draft, m Move) {
				d.Give(m.P, Cause{By: ByStart, N: d.World.Config.Recoveries - d.Left.Of(Recoveries)})
			},
		}),
	}
	linkFaults = []*Kind{
		onLink(Kind{
			Name: spec.Drop, Spends: Drops, Says: "{message} from {p} to {q} is lost",
			Obstacle: func(_ *Draft, m Move) string { return Need(!m.Head.Stream, "a stream loses nothing") },
			Apply:    func(d *Draft, m Move) { d.ChangeLink(m.Link, pop, 0) },
		}),
	}
	kernelFaults = slices.Concat(upFaults, downFaults, linkFaults)
)

func onLink(k Kind) *Kind {
	spec.DeclareOnLink(k.Name)
	return NewKind(k)
}

// FaultsAt returns the kernel's kinds of fault for a process.
func FaultsAt(p *Process) []*Kind {
	if p.Up {
		return upFaults
	}
	return downFaults
}

// KernelFault returns the kernel's kind of fault with a name, or nil.
func KernelFault(name spec.EventKind) *Kind {
	for _, k := range kernelFaults {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// KernelFaults returns the rows of the faults that every world has.
func KernelFaults() (rows []*Fault) {
	for _, k := range kernelFaults {
		rows = append(rows, k.Spends)
	}
	return rows
}

// lose says that a process crashed part of the way through a broadcast.
var lose = NewKind(Kind{
	Name: spec.Lose,
	Obstacle: func(d *Draft, m Move) string {
		if d.Processes[m.P].Up {
			return "the sender is up; drop would lose a message anyway"
		}
		losable := func(f *Flight) bool { return f.Link == m.Link && !f.Stream }
		return Need(slices.ContainsFunc(d.Flights, losable), "a stream loses nothing")
	},
	Apply: func(d *Draft, m Move) { d.ChangeLink(m.Link, KeepStreams, 0) },
})

var (
	pop = NewChange(func(link []*Flight, _ uint64) []*Flight { return link[1:] })

	// KeepStreams loses all on a link that can be lost.
	KeepStreams = NewChange(func(link []*Flight, _ uint64) []*Flight {
		return slices.DeleteFunc(slices.Clone(link), func(f *Flight) bool { return !f.Stream })
	})

	// KeepRefusals is for a link into a process that is down: a message stays only to come back.
	KeepRefusals = NewChange(func(link []*Flight, _ uint64) []*Flight {
		return slices.DeleteFunc(slices.Clone(link), func(f *Flight) bool { return !f.Refusal })
	})

	spend = NewChange(func(s Shared, fault uint64) Shared {
		s.Left[fault]--
		return s
	})
)

// EachFlight returns the change that edits a copy of each message on a link.
func EachFlight(edit func(f *Flight, n uint64)) *Change[[]*Flight] {
	return NewChange(func(link []*Flight, n uint64) (after []*Flight) {
		for _, f := range link {
			edited := *f
			edit(&edited, n)
			after = append(after, &edited)
		}
		return after
	})
}
