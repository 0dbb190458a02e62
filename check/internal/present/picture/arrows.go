package picture

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/elect/elect/spec"
)

// An arrow is a message in the diagram. It is on its way from the frame Sent to
// the frame Ended.
type arrow struct {
	Sent, Ended int
	Hint, Style string
	Strokes     []stroke
	Label       label

	text     string
	from, to point      // the segment that has the label
	legs     [][2]point // all that is drawn
}

// clearance keeps an arrow's tip off the mark that it points at.
const clearance = 4

func (d *diagram) layArrows() {
	waiting := map[spec.ID]float64{} // arrows that are in flight to each at the end
	for _, m := range d.messages {
		d.Arrows = append(d.Arrows, d.arrow(m, waiting[m.to]))
		if m.fate == flying {
			waiting[m.to]++
		}
	}
	taken := newGrid(d)
	// Short arrows have the least choice, so they choose first.
	for _, a := range slices.SortedStableFunc(slices.Values(d.Arrows), func(a, b *arrow) int {
		return cmp.Compare(int(a.from.distance(a.to)), int(b.from.distance(b.to)))
	}) {
		a.Label = taken.place(a)
	}
}

func (d *diagram) arrow(m *message, ahead float64) *arrow {
	a := &arrow{Sent: m.sent, Ended: m.ended, Hint: fmt.Sprintf("%s from %d to %d", m.text, m.from, m.to), text: m.label()}
	a.Style = map[string]string{"OK": "light", "COORDINATOR": "heavy"}[m.kind()]
	a.from, a.to = d.at(m.from, m.sent), point{d.x(m.to), d.Height - 6}
	if m.fate != flying {
		a.to = d.at(m.to, m.ended)
	}
	if m.sent == 0 {
		a.from.Y = 0
	}
	if m.ended == m.sent {
		a.to.Y += d.pace * 3 / 4
	}
	if m.from == m.to { // out to the side, and back
		turn := point{a.from.X + margin*0.8, a.from.Y + 6}
		a.add(a.from, turn, stroke{Line: path(a.from, turn)})
		a.from = turn
	}

	switch m.fate {
	case received:
		d.arrive(a)
	case returned:
		home := d.at(m.from, m.ended)
		a.to.Y -= min(rowHeight*0.7, (a.to.Y-a.from.Y)/2)
		a.add(a.from, a.to, stroke{Line: path(a.from, a.to)})
		a.add(a.to, home, pointing(a.to, home, clearance, "returned"))
	case refused:
		a.to = a.to.toward(a.from, 13, 0)
		a.add(a.from, a.to, crossedOut(a.from, a.to))
	case rejected:
		a.to = a.to.toward(a.from, 9, 0)
		a.add(a.from, a.to, barred(a.from, a.to))
	case dropped:
		a.to.X = a.to.toward(point{a.from.X, a.to.Y}, d.gap*0.3, 0).X
		a.add(a.from, a.to, crossedOut(a.from, a.to))
	case flying:
		// Those for one process end apart, the oldest nearest to it.
		a.to = point{a.to.toward(point{a.from.X, a.to.Y}, min(14+4*ahead, d.gap/2), 0).X, a.to.Y - 24 + min(12*ahead, 24)}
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

// arrive points an arrow at its receiver, straight if that is clear.
func (d *diagram) arrive(a *arrow) {
	const reach, stretch = 26, 96
	start, end, across := a.from, a.to, math.Abs(a.to.X-a.from.X)
	switch grazes := d.grazes(start, end); {
	case across > 2*reach && (end.Y-start.Y > 1.8*across || grazes && end.Y-start.Y > across):
		// It would merge with the lifeline, so it keeps its distance and turns in at the end.
		knee := point{end.toward(point{start.X, end.Y}, reach, 0).X, end.Y - 20}
		a.to = knee.toward(start, reach, 0)
		a.add(start, a.to, stroke{Line: path(start, a.to)})
		a.bend(a.to, knee, end.toward(knee, clearance+headLength+1, 0), end)
	case grazes:
		// It would seem to stop at another process, so it arches over.
		knee := point{(start.X + end.X) / 2, start.Y + (end.Y-start.Y)/4}
		a.from = end.toward(knee, min(stretch, 0.8*end.distance(knee)), 0)
		a.bend(start, knee, a.from, end)
	default:
		a.add(start, end, pointing(start, end, clearance, ""))
	}
}

// bend curves from start around the knee, and goes straight from there to the end.
func (a *arrow) bend(start, knee, straight, end point) {
	s := pointing(straight, end, clearance, "")
	s.Line = fmt.Sprintf("M%vQ%v %v L%v", start, knee, straight, end.toward(straight, clearance+headLength, 0))
	a.add(straight, end, s)
	before, after := start.share(knee, 0.5), knee.share(straight, 0.5)
	a.legs = append(a.legs, [2]point{start, before}, [2]point{before, after}, [2]point{after, straight})
}

// grazes reports whether a line touches a mark on a lifeline that it crosses.
func (d *diagram) grazes(p, q point) bool {
	return slices.ContainsFunc(d.Marks, func(m mark) bool {
		crossed := min(p.X, q.X) < m.At.X && m.At.X < max(p.X, q.X)
		return crossed && m.Kind != "offender" && p.toward(q, p.distance(m.At), 0).distance(m.At) < 7.5
	})
}

func (a *arrow) add(from, to point, s stroke) {
	a.Strokes = append(a.Strokes, s)
	a.legs = append(a.legs, [2]point{from, to})
}
