package picture

import (
	"cmp"
	"fmt"
	"slices"
)

// An arrow is a message in the diagram. It is on its way from the frame Sent to
// the frame Ended.
type arrow struct {
	Sent, Ended int
	Hint        string
	Strokes     []stroke
	Label       label

	text     string
	from, to point      // the stretch that bears the label
	legs     [][2]point // all that is drawn
}

// clearance keeps an arrow's tip off the mark that it points at.
const clearance = 4

func (d *diagram) layArrows() {
	for _, m := range d.messages {
		d.Arrows = append(d.Arrows, d.arrow(m))
	}
	taken := newPlan(d)
	// Short arrows have the least choice, so they choose first.
	for _, a := range slices.SortedStableFunc(slices.Values(d.Arrows), func(a, b *arrow) int {
		return cmp.Compare(int(a.from.distance(a.to)), int(b.from.distance(b.to)))
	}) {
		a.Label = taken.place(a)
	}
}

func (d *diagram) arrow(m *message) *arrow {
	a := &arrow{Sent: m.sent, Ended: m.ended, Hint: fmt.Sprintf("%s from %d to %d", m.text, m.from, m.to), text: m.text}
	a.from, a.to = d.at(m.from, m.sent), point{d.x(m.to), d.Height - 6}
	if m.fate != flying {
		a.to = d.at(m.to, m.ended)
	}
	if m.sent == 0 {
		a.from.Y = 0
	}
	if m.ended == m.sent {
		a.to.Y += rowHeight * 0.6
	}
	if m.from == m.to { // out to the side, and back
		turn := point{a.from.X + margin*0.8, a.from.Y + 6}
		a.add(a.from, turn, stroke{Line: path(a.from, turn)})
		a.from = turn
	}

	switch m.fate {
	case received:
		a.add(a.from, a.to, pointing(a.from, a.to, clearance, ""))
	case returned:
		home := d.at(m.from, m.ended)
		a.to.Y -= min(rowHeight*0.7, (a.to.Y-a.from.Y)/2)
		a.add(a.from, a.to, stroke{Line: path(a.from, a.to)})
		a.add(a.to, home, pointing(a.to, home, clearance, "returned"))
	case refused:
		a.to = a.to.toward(a.from, 13, 0)
		a.add(a.from, a.to, crossedOut(a.from, a.to))
	case dropped:
		a.to.X = a.to.toward(point{a.from.X, a.to.Y}, d.gap*0.3, 0).X
		a.add(a.from, a.to, crossedOut(a.from, a.to))
	case flying:
		a.to.X = a.to.toward(point{a.from.X, a.to.Y}, d.gap*0.16, 0).X
		a.add(a.from, a.to, pointing(a.from, a.to, 0, "flying"))
	}
	for _, i := range m.skips {
		home := d.at(m.from, i)
		turn := a.from.share(a.to, (home.Y-rowHeight/2-a.from.Y)/(a.to.Y-a.from.Y))
		a.add(turn, home, pointing(turn, home, clearance, "returned"))
	}
	for _, s := range a.Strokes {
		d.used[s.Style] = true
	}
	return a
}

func (a *arrow) add(from, to point, s stroke) {
	a.Strokes, a.legs = append(a.Strokes, s), append(a.legs, [2]point{from, to})
}
