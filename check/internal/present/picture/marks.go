package picture

import "slices"

func (d *diagram) layMarks() {
	add := func(at point, kind string) {
		d.Marks = append(d.Marks, mark{at, kind})
		d.used[kind] = true
	}
	for i, f := range d.Frames {
		for _, c := range f.network {
			p, q := d.at(c.from, i), d.at(c.to, i)
			d.Spans = append(d.Spans, life{path(p, q), c.style})
			d.Tags = append(d.Tags, plate(p.toward(q, d.gap/2, 0), c.word, 10, 16, "chip"))
			add(p, "receipt")
			add(q, "receipt")
		}
		for _, e := range f.events {
			add(d.at(e.at, i), e.mark)
		}
		d.used["breach"] = d.used["breach"] || f.Breaks != nil && !f.Fault
		// A process is ringed where it begins to offend, and again at the verdict. At the
		// top of the picture a tag is in the ring's place, so that ring is a step late.
		for _, p := range f.offenders {
			if f.Fault || i == 1 || i > 1 && !slices.Contains(d.Frames[i-1].offenders, p) {
				add(d.at(p, i), "offender")
			}
		}
	}
}
