package picture

import (
	"fmt"
	"slices"

	"github.com/elect/elect/spec"
)

// The measures of the space-time diagram, in pixels.
const (
	pageWidth    = 860 // unless the processes need more
	gutter       = 84  // left of the first lifeline, for the steps' numbers
	timeWidth    = 60  // beside them, in a world with a clock
	margin       = 40  // right of the last
	rowHeight    = 38
	roomyRow     = 48 // beside a sentence
	denseRow     = 32
	captionWidth = 280 // the least
	tickRow      = 30
	lineHeight   = 15
	sentenceSize = 12.5
	ruleWidth    = 84
	fewSteps     = 12 // can afford higher rows
	fewProcesses = 4  // leave room for a sentence beside each step
)

// A diagram has a lifeline for each process, and time runs down it.
type diagram struct {
	*story
	Width, Height float64
	RuleX, TextX  float64
	Narrow        float64 // the width without the sentences
	Sentences     bool    // there is room for them
	Heads, Tags   []badge
	Rows          []row
	Lives         []life
	Spans         []life // pauses along a lifeline, and cuts across two
	Marks         []mark
	Arrows        []*arrow
	Loop          *loop

	left float64 // of the first lifeline
	gap  float64 // between lifelines
	pace float64 // the height of a plain row
	used map[string]bool
}

// A row is the band of one frame.
type row struct {
	*frame
	Top, Height, Y float64
	Lines          []line
	X              float64 // where its event is
	Passes         bool    // its time is later than that of the row before
}

// A line is of text.
type line struct {
	Y    float64
	Text string
	Bold bool
}

// A life is a stretch of a lifeline in which the process names the same.
type life struct{ Line, Style string }

// A badge is a short text on a rounded plate. Without a text it shows a star.
type badge struct {
	At          point
	Width       float64
	Text, Style string
}

// A mark is an event on a lifeline. Kind names its shape.
type mark struct {
	At   point
	Kind string
}

// A loop is the band of the steps that repeat, with an arrow back to its top; or,
// without the arrow, the time after a last state that stays.
type loop struct {
	Top, Height float64
	Back        *stroke
	Middle      point
}

func layOut(s *story) *diagram {
	d := &diagram{story: s, used: map[string]bool{}}
	d.layColumns()
	d.layRows()
	for _, id := range s.ids {
		d.Heads = append(d.Heads, plate(point{d.x(id), 20}, fmt.Sprint(id), 14, 28, ""))
		d.layLife(id)
	}
	d.layMarks()
	d.layArrows()
	d.layLoop()
	return d
}

func (d *diagram) layColumns() {
	n := len(d.ids)
	d.Sentences = d.Dense || n <= fewProcesses
	d.gap, d.pace = d.spacing()
	d.left = gutter
	if d.Frames[0].Time != "" {
		d.left += timeWidth
	}
	d.RuleX = d.left + float64(n-1)*d.gap + margin
	d.TextX = d.RuleX
	if slices.ContainsFunc(d.Frames, func(f frame) bool { return f.Rule != "" }) {
		d.TextX += ruleWidth - 12
	}
	d.Narrow = d.TextX
	d.Width = max(pageWidth-gutter+d.left, d.RuleX+ruleWidth)
	if d.Dense {
		d.Width = max(pageWidth, d.TextX+captionWidth)
	}
}

// spacing returns the gap between lifelines, and the height of a plain row.
func (s *story) spacing() (gap, pace float64) {
	n := len(s.ids)
	denseGap := float64(max(110, min(180, 440/max(1, n-1))))
	switch {
	case s.Dense && len(s.Frames) <= fewSteps:
		return denseGap, rowHeight + 2
	case s.Dense:
		return denseGap, denseRow
	case n > fewProcesses:
		return float64(max(100, min(170, (pageWidth-gutter-margin-ruleWidth)/(n-1)))), rowHeight
	case n == fewProcesses:
		return 116, roomyRow
	}
	return 150, roomyRow
}

func (d *diagram) layLoop() {
	last := d.Rows[d.Last()]
	bottom := last.Top + last.Height
	if i := slices.IndexFunc(d.Rows, func(r row) bool { return r.Repeats }); i >= 0 {
		top := d.Rows[i].Top
		back := pointing(point{10, top + 6}, point{32, top + 6}, 0, "back")
		back.Line = path(point{32, bottom - 6}, point{10, bottom - 6}) + " " + back.Line[1:]
		d.Loop = &loop{top, bottom - top, &back, point{24, (top + bottom) / 2}}
	} else if last.Lasts {
		d.Loop = &loop{bottom, d.Height - bottom - 1, nil, point{d.left + d.gap/2, d.Height - 11}}
	}
}

func (d *diagram) x(id spec.ID) float64 { return d.left + float64(slices.Index(d.ids, id))*d.gap }

func (d *diagram) at(id spec.ID, frame int) point { return point{d.x(id), d.Rows[frame].Y} }

func (d *diagram) layRows() {
	for i := range d.Frames {
		r := d.row(i)
		d.Rows = append(d.Rows, r)
		d.Height += r.Height
	}
	d.Height += 14
	if d.Rows[d.Last()].Lasts || slices.ContainsFunc(d.messages, func(m *message) bool { return m.fate == flying || m.sent == d.Last() }) {
		d.Height += 28
	}
}

// row lays out the ith frame under those before it.
func (d *diagram) row(i int) row {
	r := row{frame: &d.Frames[i], Top: d.Height, Height: d.pace, X: d.left}
	if r.Tick {
		r.Height = tickRow
	} else if i == 0 {
		r.Height = rowHeight
	}
	r.Passes = i > 0 && r.Time != d.Frames[i-1].Time
	if r.events != nil {
		r.X = d.x(r.events[0].at)
	}
	if d.Sentences {
		room := d.Width - d.TextX - 12
		for _, text := range wrap(r.injected, sentenceSize*bold, room) {
			r.Lines = append(r.Lines, line{Text: text, Bold: true})
		}
		for _, text := range wrap(r.caption, sentenceSize*bold, room) {
			r.Lines = append(r.Lines, line{Text: text})
		}
		r.Height = max(r.Height, float64(len(r.Lines)*lineHeight+14))
	}
	r.Y = r.Top + r.Height/2
	// A message that comes back at once needs time for both ways.
	if slices.ContainsFunc(d.messages, func(m *message) bool {
		return m.sent == i-1 && (m.fate == returned && m.ended == i || slices.Contains(m.skips, i))
	}) {
		r.Height += rowHeight * 3 / 4
		r.Y += rowHeight * 3 / 4
	}
	for k := range r.Lines {
		r.Lines[k].Y = r.Y + (float64(k)-float64(len(r.Lines)-1)/2)*lineHeight
	}
	return r
}

// layLife draws one process's line, with a tag wherever it names another. The
// tag is repeated now and then, so that nobody has to go by the colour.
func (d *diagram) layLife(id spec.ID) {
	const reminder = 16 // rows
	place := slices.Index(d.ids, id)
	from, was, tagged := point{d.x(id), 0}, d.Rows[0].looks[place], 0
	for i, r := range d.Rows {
		at, l := d.at(id, i), r.looks[place]
		changed := l.style != was.style || l.tag != was.tag
		if changed {
			d.Lives = append(d.Lives, life{path(from, at), was.style})
			from = at
		}
		if i > 0 && was.paused {
			d.Spans = append(d.Spans, life{path(d.at(id, i-1), at), "paused"})
		}
		if i > 0 && !r.recaps {
			at.Y += d.pace / 2
		}
		due := role(l.style) == "follows" && i%reminder == 0 && i-tagged >= reminder && i < d.Last()-reminder/2
		if l.tagged() && (i == 0 || changed || due || r.recaps) {
			d.Tags = append(d.Tags, plate(at, l.tag, 10, 16, l.style))
			d.used[role(l.style)] = true
			tagged = i
		}
		was = l
	}
	end := point{from.X, d.Height}
	d.Lives = append(d.Lives, life{path(from, end), was.style})
	if was.paused {
		d.Spans = append(d.Spans, life{path(d.at(id, d.Last()), end), "paused"})
	}
}

func plate(at point, text string, size, least float64, style string) badge {
	return badge{at, max(least, tenths(width(text, size)*bold+8)), text, style}
}
