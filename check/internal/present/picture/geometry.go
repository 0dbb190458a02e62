package picture

import (
	"fmt"
	"math"
	"strings"
)

// A point is in pixels from the top left.
type point struct{ X, Y float64 }

func (p point) String() string { return fmt.Sprint(tenths(p.X), ",", tenths(p.Y)) }

// tenths rounds, and turns -0 into 0.
func tenths(x float64) float64 { return float64(int(math.Round(x*10))) / 10 }

// distance is the same on all machines: the conversions forbid a fused multiply-add.
func (p point) distance(q point) float64 {
	dx, dy := q.X-p.X, q.Y-p.Y
	return math.Sqrt(float64(dx*dx) + float64(dy*dy))
}

// toward returns the point that lies ahead of p on the way to q, and aside to
// the right of that way. It is rounded, so that all machines draw the same.
func (p point) toward(q point, ahead, aside float64) point {
	length := max(p.distance(q), 1)
	dx, dy := (q.X-p.X)/length, (q.Y-p.Y)/length
	return point{tenths(p.X + float64(ahead*dx) - float64(aside*dy)), tenths(p.Y + float64(ahead*dy) + float64(aside*dx))}
}

// share returns the point that part of the way from p to q.
func (p point) share(q point, part float64) point { return p.toward(q, part*p.distance(q), 0) }

// slant returns the angle of text that runs along the line from p to q.
func (p point) slant(q point) float64 {
	if q.X < p.X {
		p, q = q, p
	}
	return tenths(math.Atan2(q.Y-p.Y, q.X-p.X) * 180 / math.Pi)
}

// path returns an SVG path through the points.
func path(points ...point) string {
	var d []string
	for _, p := range points {
		d = append(d, p.String())
	}
	return "M" + strings.Join(d, " ")
}

// A stroke is a line with what ends it: an arrowhead, or a cross.
type stroke struct {
	Line, End string // paths
	Style     string // the class of both
}

const headLength = 8

// pointing returns an arrow from p whose tip is short of q by the given gap.
func pointing(p, q point, gap float64, style string) stroke {
	const half = 3.2
	head := path(q.toward(p, gap, 0), q.toward(p, gap+headLength, half), q.toward(p, gap+headLength, -half)) + "z"
	return stroke{path(p, q.toward(p, gap+headLength, 0)), head, style}
}

// crossedOut returns a line from p that ends in a cross at q.
func crossedOut(p, q point) stroke {
	return stroke{path(p, q), path(point{q.X - 4, q.Y - 4}, point{q.X + 4, q.Y + 4}) + path(point{q.X - 4, q.Y + 4}, point{q.X + 4, q.Y - 4}), "lost"}
}

// barred returns a line from p that ends at a bar across it, at q.
func barred(p, q point) stroke {
	return stroke{path(p, q), path(q.toward(p, 0, 5), q.toward(p, 0, -5)), "refused"}
}
