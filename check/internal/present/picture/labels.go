package picture

import (
	"maps"
	"math"
	"slices"
	"strings"
)

const labelSize = 10

// A label is the text of a message, along its arrow. One that found no room is
// Crowded, and is shown only while its step is the current one.
type label struct {
	At      point
	Slant   float64
	Lines   []line // their Y is from the arrow
	Crowded bool
}

// A grid is the diagram in small cells, each with what it costs to write on it.
type grid struct {
	columns int
	cost    []int32
}

const (
	cell      = 3 // pixels
	lineCost  = 4
	plateCost = 1 << 16 // text on text, or on a mark, cannot be read
)

func newGrid(d *diagram) *grid {
	p := &grid{columns: int(d.Width) / cell}
	p.cost = make([]int32, p.columns*(int(d.Height)/cell+1))
	for _, id := range d.ids {
		p.charge(point{d.x(id), 0}, point{d.x(id), d.Height}, 0, 3*lineCost)
	}
	for _, a := range d.Arrows {
		p.chargeArrow(a, lineCost)
	}
	cover := func(at point, width, height float64) {
		p.charge(point{at.X - width/2, at.Y}, point{at.X + width/2, at.Y}, height/2, plateCost)
	}
	for _, tag := range d.Tags {
		cover(tag.At, tag.Width-2, 12)
	}
	for _, m := range d.Marks {
		if m.Kind != "receipt" {
			cover(m.At, 12, 12)
		}
	}
	return p
}

// sweep visits the cells under a band from a to b. It skips what is off the grid.
func (p *grid) sweep(a, b point, halfWidth float64, visit func(cost *int32)) {
	for ahead, length := 0.0, a.distance(b); ahead <= length; ahead += cell {
		for aside := -halfWidth; aside <= halfWidth; aside += cell {
			at := a.toward(b, ahead, aside)
			if i := int(at.Y)/cell*p.columns + int(at.X)/cell; i >= 0 && i < len(p.cost) {
				visit(&p.cost[i])
			}
		}
	}
}

func (p *grid) charge(a, b point, halfWidth float64, amount int32) {
	p.sweep(a, b, halfWidth, func(cost *int32) { *cost += amount })
}

func (p *grid) chargeArrow(a *arrow, amount int32) {
	for _, leg := range a.legs {
		p.charge(leg[0], leg[1], 0, amount)
	}
}

// place finds where a label crosses the least. It prefers the upper side, so that
// among parallel arrows it is clear whose it is. And it prefers the end: many
// arrows may leave one step, but only one arrives.
func (p *grid) place(a *arrow) label {
	const above, below, stride, tries = -7.5, 8, 6, 48
	length := a.from.distance(a.to)
	text := plain(a.text, 40)
	shapes := map[int][]line{0: {{Y: above, Text: text}}, 40: {{Y: below, Text: text}}} // by what they cost
	if kind, rest, ok := strings.Cut(text, "("); ok && len(rest) > 3 {
		shapes[20] = []line{{Y: above, Text: kind}, {Y: below, Text: "(" + rest}}
	}

	best, least := label{}, math.MaxInt
	p.chargeArrow(a, -lineCost)
	for _, price := range slices.Sorted(maps.Keys(shapes)) {
		lines := shapes[price]
		half := max(width(lines[0].Text, labelSize), width(lines[len(lines)-1].Text, labelSize)) / 2
		for try := range tries {
			back := min(half+14, length/2) + float64(try*stride)
			if try > 0 && back > length-half-10 {
				break
			}
			l := label{At: a.to.toward(a.from, back, 0), Slant: a.from.slant(a.to), Lines: lines}
			cost := try + price + 4*int(max(0, 2*half+12-length))
			p.under(l, a, func(c *int32) { cost += int(*c) })
			if cost < least {
				best, least = l, cost
			}
		}
	}
	p.chargeArrow(a, lineCost)
	best.Crowded = least >= 4*plateCost
	if !best.Crowded {
		p.under(best, a, func(cost *int32) { *cost += plateCost })
	}
	return best
}

// under visits the cells that a label covers.
func (p *grid) under(l label, a *arrow, visit func(cost *int32)) {
	right := point{l.At.X + a.to.X - a.from.X, l.At.Y + a.to.Y - a.from.Y}
	if a.to.X < a.from.X {
		right = l.At.toward(right, -100, 0)
	}
	for _, text := range l.Lines {
		half := width(text.Text, labelSize) / 2
		p.sweep(l.At.toward(right, -half, text.Y), l.At.toward(right, half, text.Y), cell, visit)
	}
}
