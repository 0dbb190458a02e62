package picture

import (
	"math"
	"slices"
	"strings"
)

// A way is a link of the circle before it has its chip.
type way struct {
	stroke   stroke
	from, to point
	names    [3]string // in full, by its kind, and by its initials
}

// A box is room in the circle that a chip must keep out of.
type box struct {
	centre        point
	width, height float64
}

func (b box) meets(other box) bool {
	return math.Abs(b.centre.X-other.centre.X) < (b.width+other.width)/2 && math.Abs(b.centre.Y-other.centre.Y) < (b.height+other.height)/2
}

// labelled gives the links the longest kind of name for which all have room, in a square of the given size.
func labelled(ways []way, nodes []node, size float64) (links []link) {
	const some, crowd = 12, 64 // links
	few := 3                   // with more, long names would hide the links
	if len(nodes) <= fewProcesses {
		few = 6
	}
	var fixed []box
	for _, n := range nodes {
		fixed = append(fixed, box{n.Head.At, n.Head.Width + 2, 2*nodeRadius + 2}, box{n.Tag.At, n.Tag.Width, 16})
	}
	for length := range 3 {
		if length < 2 && len(ways) > few {
			continue
		}
		taken, all := slices.Clone(fixed), true
		for _, w := range ways[:min(len(ways), some)] { // in a crowd, arrowheads must give way
			taken = append(taken, box{w.to.toward(w.from, 8, 0), 8, 8})
		}
		links = nil
		for _, w := range ways {
			l := link{Stroke: w.stroke}
			if len(ways) <= crowd {
				l.Chip = w.chip(w.names[length], taken, size)
			}
			links = append(links, l)
			taken = append(taken, box{l.Chip.At, l.Chip.Width + 2, 18})
			all = all && l.Chip.Text != ""
		}
		if all {
			break
		}
	}
	return links
}

// chip finds a free place for a text: on the link if it can, or else touching it.
func (w way) chip(text string, taken []box, size float64) badge {
	b := plate(point{}, text, 10, 16, "chip")
	side := b.Width/2 - 4
	for _, shift := range []point{{0, 0}, {0, -8}, {0, 8}, {-side, 0}, {side, 0}, {-side, -8}, {side, -8}, {-side, 8}, {side, 8}} {
		for _, part := range []float64{0.45, 0.38, 0.52, 0.31, 0.59, 0.24, 0.66, 0.17, 0.73, 0.1, 0.8} {
			on := w.from.share(w.to, part)
			b.At = point{tenths(on.X + shift.X), on.Y + shift.Y}
			if b.Width/2 <= min(b.At.X, size-b.At.X) && !slices.ContainsFunc(taken, box{b.At, b.Width, 16}.meets) {
				return b
			}
		}
	}
	return badge{}
}

// initials returns, for each kind of message, as few of its first letters as tell it from the others.
func (s *story) initials() map[string]string {
	initials := map[string]string{}
	for _, m := range s.messages {
		initials[m.kind()] = m.kind()
	}
	for kind := range initials {
		letters, n := []rune(kind), 1
		for other := range initials {
			for other != kind && n < len(letters) && strings.HasPrefix(other, string(letters[:n])) {
				n++
			}
		}
		if len(letters) > len("OK") {
			initials[kind] = string(letters[:n])
		}
	}
	return initials
}
