// Package picture draws a run: as a page to step through, as a static SVG of
// the same diagram, and as Mermaid. All layout is done here, and all markup is
// in the templates, which keep text from a trace as text.
package picture

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

// A Source is what can be drawn: a Run or a Timeline.
type Source interface {
	// tell returns the story of at most size steps.
	tell(size int) (*story, error)
}

// A Run is a trace, with what only its source knows of it.
type Run struct {
	spec.Trace
	World  explore.World // if its configuration does not say
	Fault  *Fault        // what is wrong at its end, other than a property
	Logged bool          // its order is only causal, and its cold start was not a real one

	// From is the number of the first step to draw. With 0, a long run is drawn
	// as its last steps, since a fault ends a run.
	From int

	// Only the page has these.
	Others   []Run     // counterexamples to other properties, to choose among
	Controls *Controls // of a run that is being played, which opens at its end
}

// Controls are what a caller adds to the page. The Panel stands under the diagram.
// An element of it with data-from and data-to is shown at those steps alone.
type Controls struct {
	Header, Panel template.HTML
	Style         template.CSS
	Script        template.JS // runs after the page's own
}

// A Fault is what is wrong with the last step of a run.
type Fault struct {
	Text          string
	Expected, Got *spec.Output // for a wrong output
	Beyond        bool         // the step at fault is the next, which no trace can hold
}

// Window is the most steps in one picture.
const Window = 300

var (
	//go:embed assets/*.tmpl
	markup embed.FS
	//go:embed assets/diagram.css
	diagramStyle string
	//go:embed assets/page.css
	pageStyle string
	//go:embed assets/page.js
	pageScript string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"add":          func(a, b float64) float64 { return tenths(a + b) },
		"half":         func(a float64) float64 { return tenths(a / 2) },
		"diagramStyle": func() template.CSS { return template.CSS(diagramStyle) },
		"pageStyle":    func() template.CSS { return template.CSS(pageStyle) },
		"script":       func() template.JS { return template.JS(pageScript) },
		"hash": func(script template.JS) string {
			sum := sha256.Sum256([]byte(script))
			return base64.StdEncoding.EncodeToString(sum[:])
		},
	}).ParseFS(markup, "assets/*.tmpl"))
})

// A figure is the diagram with all that is around it in the SVG, where nothing flows by itself.
type figure struct {
	*diagram
	Key                               []entry
	Heading, Closing, Quoted          []line
	Table                             []tableRow
	HeadY, ClosingY, KeyY, Full, GotX float64
}

// A tableRow is a difference, broken into lines.
type tableRow struct {
	Y             float64
	Part          string
	Expected, Got []line
	Differs       bool
}

// SVG writes the page's diagram alone.
func SVG(w io.Writer, source Source) error {
	s, err := source.tell(Window)
	if err != nil {
		return err
	}
	f := figure{diagram: layOut(s)}
	room := f.Width - 40
	f.Heading, f.HeadY = paragraph(s.Title, 16.5, room, 26)
	f.HeadY += 14
	f.ClosingY = f.HeadY + 36 + f.Height
	var y float64
	f.Closing, y = paragraph(s.Verdict+s.Ending, 14, room, 18)
	for _, text := range s.Frames[s.Last()].Quote {
		var lines []line
		indent := strings.Repeat("\u00a0", len(text)-len(strings.TrimLeft(text, " ")))
		lines, y = paragraph(text, 13*bold, room-20-width(indent, 6), y)
		for _, l := range lines {
			f.Quoted = append(f.Quoted, line{Y: l.Y, Text: indent + l.Text})
		}
	}
	f.KeyY = f.ClosingY + f.tabulate(y) + 4
	f.Key = f.key()
	f.Full = f.KeyY + flow(f.Key, room) + 8
	return templates().ExecuteTemplate(w, "figure", f)
}

// tabulate sets the differences from y down, and returns where they end.
func (s *figure) tabulate(y float64) float64 {
	const left, columnWidth = 76, 350
	if s.Differences == nil {
		return y
	}
	y += 4
	for i, d := range append([]difference{{"", "expected", "got"}}, s.Differences...) {
		expected, below := paragraph(d.Expected, 13, columnWidth, y)
		got, belowGot := paragraph(d.Got, 13, columnWidth, y)
		s.GotX = max(s.GotX, tenths(left+min(columnWidth, width(d.Expected, 13))+36))
		s.Table = append(s.Table, tableRow{y, d.Part, expected, got, i > 0 && d.Expected != d.Got})
		y = max(below, belowGot) + 2
	}
	return y
}

// paragraph sets a text with its first line at y, and returns the next line's y.
func paragraph(text string, size, room, y float64) (lines []line, next float64) {
	for _, text := range wrap(strings.TrimSpace(text), size, room) {
		lines = append(lines, line{Y: y, Text: text})
		y += float64(int(size) + 4)
	}
	return lines, y
}
