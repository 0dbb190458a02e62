package picture

import "io"

// A page has an article for each run, and shows one of them.
type page struct {
	Articles []article
	Controls *Controls
}

type article struct {
	*diagram
	Name    string // the property that it breaks
	Key     []entry
	Cluster cluster
	Sheets  []sheet
}

// A sheet is the rows that are printed on one piece of paper.
type sheet struct{ Top, Height float64 }

// HTML writes a page that needs no other file.
func HTML(w io.Writer, source Source) error {
	var p page
	sources := []Source{source}
	if run, ok := source.(Run); ok {
		p.Controls = run.Controls
		for _, other := range run.Others {
			sources = append(sources, other)
		}
	}
	for _, source := range sources {
		s, err := source.tell(Window)
		if err != nil {
			return err
		}
		d := layOut(s)
		p.Articles = append(p.Articles, article{d, s.name, d.key(), circle(s), d.sheets()})
	}
	return templates().ExecuteTemplate(w, "page", p)
}

// sheets cuts the diagram between rows, into pieces that fit on A4 and on Letter.
func (d *diagram) sheets() (sheets []sheet) {
	const overlap = 10             // for the tags on a row's edge
	top, room := 0.0, 1.08*d.Width // under the title
	for _, r := range d.Rows {
		if r.Top+r.Height-top > room {
			sheets = append(sheets, sheet{top, r.Top + overlap - top})
			top, room = r.Top-overlap, 1.2*d.Width
		}
	}
	return append(sheets, sheet{top, d.Height - top})
}
