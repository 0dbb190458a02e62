package picture

import "strings"

// An entry of the key explains one sign, which is a Tag, a Mark or a Stroke.
type entry struct {
	At     point
	Text   string
	Left   float64 // the room that its sign needs on each side
	Width  float64
	Tag    *badge
	Mark   *mark
	Stroke *stroke
}

// role is the first class of a look: what it says, without the colour.
func role(style string) string { return strings.Fields(style)[0] }

// key explains the signs that the diagram uses.
func (d *diagram) key() (entries []entry) {
	left, right, leads, example := point{-10, 0}, point{12, 0}, d.firstTag("leads"), d.firstTag("follows")
	tag := func(text, style string) *badge { return new(plate(point{}, text, 10, 16, style)) }
	for _, e := range []struct {
		sign string
		entry
	}{
		{"leads", entry{Text: d.leads, Tag: tag(leads.Text, leads.Style)}},
		{"follows", entry{Text: "names " + example.Text, Tag: tag(example.Text, example.Style)}},
		{"nobody", entry{Text: d.waits, Tag: tag("?", "nobody")}},
		{"silent", entry{Text: "does not answer", Tag: tag(silent.tag, silent.style)}},
		{"crash", entry{Text: "crash", Mark: &mark{Kind: "crash"}}},
		{"start", entry{Text: "start", Mark: &mark{Kind: "start"}}},
		{"restart", entry{Text: "restart", Mark: &mark{Kind: "restart"}}},
		{"timeout", entry{Text: "timeout", Mark: &mark{Kind: "timeout"}}},
		{"early", entry{Text: "early timeout", Mark: &mark{Kind: "early"}}},
		{"nominate", entry{Text: "nominated", Mark: &mark{Kind: "nominate"}}},
		{"resign", entry{Text: "resigns", Mark: &mark{Kind: "resign"}}},
		{"pause", entry{Text: "pause", Mark: &mark{Kind: "pause"}}},
		{"stall", entry{Text: "stall", Mark: &mark{Kind: "stall"}}},
		{"resume", entry{Text: "resume", Mark: &mark{Kind: "resume"}}},
		{"error", entry{Text: "error", Mark: &mark{Kind: "error"}}},
		{"lost", entry{Text: "lost", Stroke: new(crossedOut(left, point{7, 0}))}},
		{"refused", entry{Text: "refused", Stroke: new(barred(left, point{9, 0}))}},
		{"returned", entry{Text: "comes back", Stroke: new(pointing(left, right, 0, "returned"))}},
		{"flying", entry{Text: "in flight", Stroke: new(pointing(left, right, 0, "flying"))}},
		{"breach", entry{Text: "unsafe state", Mark: &mark{Kind: "breach"}}},
		{"offender", entry{Text: "at fault", Mark: &mark{Kind: "offender"}}},
	} {
		if !d.used[e.sign] {
			continue
		}
		e.Left = 15
		if e.Tag != nil {
			e.Left = max(12, tenths(e.Tag.Width/2+4))
		} else if e.Stroke != nil {
			e.Left = 18
		}
		entries = append(entries, e.entry)
	}
	if d.notation != "" {
		entries = append(entries, entry{Text: d.notation, Left: 3})
	}
	for i, e := range entries {
		entries[i].Width = float64(int(2*e.Left + width(e.Text, 11)*bold + 8))
	}
	return entries
}

// flow sets entries in rows that fit the room, and returns their height.
func flow(entries []entry, room float64) float64 {
	at := point{0, 12}
	for i, e := range entries {
		if at.X+e.Width > room {
			at = point{0, at.Y + 26}
		}
		entries[i].At, at.X = point{at.X + e.Left, at.Y}, at.X+e.Width
	}
	return at.Y + 14
}

// firstTag returns the earliest tag of a role.
func (d *diagram) firstTag(of string) (first badge) {
	for _, tag := range d.Tags {
		if role(tag.Style) == of && (first.Style == "" || tag.At.Y < first.At.Y) {
			first = tag
		}
	}
	return first
}
