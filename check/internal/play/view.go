package play

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/check/internal/present/picture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

var (
	//go:embed assets/play.tmpl
	markup embed.FS
	//go:embed assets/play.css
	style string
	//go:embed assets/play.js
	behaviour string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").ParseFS(markup, "assets/play.tmpl"))
})

// A view is what the controls show.
type view struct {
	Setup      setup
	Hidden     url.Values // the game, for a form to send back
	Undo       int        // how many steps are left after one is undone
	Earlier    []int      // the steps that are drawn before the last, by frame
	Events     []offer
	Properties []standing
	Coverage   string   // of the search, if there was one
	Saves      []string // the kinds of file
	Holder     *spec.ID // of the lease, who can be paused
	Takeover   string
}

// An offer is an event that can happen next.
type offer struct {
	Event, Sentence, Rule string
	Optional              bool // the world may put it off for ever
}

// A standing is a property in the last state, and what a search from there found.
type standing struct {
	Name      spec.Property
	Now       string
	Broken    bool
	Ahead, To string // To is the address of the way to a failure
}

// write draws the game, with the report of a search if there is one.
func (g *game) write(w io.Writer, report *explore.Report) error {
	steps := len(g.steps())
	v := view{Setup: g.setup, Hidden: g.query(g.steps()), Undo: steps - 1, Saves: g.saves(), Takeover: g.takeover()}
	for n := max(0, steps-picture.Window); n < steps; n++ {
		v.Earlier = append(v.Earlier, n)
	}
	if holder, token := g.holder(g.now()); token != 0 {
		v.Holder = &holder
	}
	if report != nil {
		v.Coverage = narrate.Coverage(report)
	}
	for _, property := range g.world.About().Properties() {
		v.Properties = append(v.Properties, g.standing(property, report))
	}
	events, err := g.offers()
	if err != nil {
		return err
	}
	v.Events = events
	var header, panel strings.Builder
	if err := templates().ExecuteTemplate(&header, "header", v); err != nil {
		return err
	} else if err := templates().ExecuteTemplate(&panel, "panel", v); err != nil {
		return err
	}
	controls := picture.Controls{
		Header: template.HTML(header.String()), Panel: template.HTML(panel.String()),
		Style: template.CSS(style), Script: template.JS(behaviour),
	}
	return picture.HTML(w, picture.Run{Trace: g.trace, World: g.world, Controls: &controls})
}

// offers lists the enabled events, first those that come by themselves.
func (g *game) offers() ([]offer, error) {
	var due, optional []offer
	for _, e := range g.world.Enabled(g.now()) {
		_, step, err := g.world.Apply(g.now(), e)
		if err != nil {
			return nil, err
		}
		o := offer{e.String(), g.world.Tell(g.now(), step), step.Rule, !e.Kind.Fair() && !g.world.Policy().Fair(e.Kind)}
		if o.Optional {
			optional = append(optional, o)
		} else {
			due = append(due, o)
		}
	}
	return append(due, optional...), nil
}

func (g *game) standing(property spec.Property, report *explore.Report) standing {
	s := standing{Name: property, Now: "is not broken so far"}
	breaks := func(state model.State) bool {
		_, clause := g.world.Breach(state, property)
		return clause != ""
	}
	switch first := slices.IndexFunc(g.states, breaks); {
	case property == g.trace.Fails:
		s.Now, s.Broken = "fails in this run", true
	case property == g.world.About().Liveness && len(g.world.Enabled(g.now())) == 0:
		s.Now = "is not broken by this run"
	case property == g.world.About().Liveness:
		s.Now = "is undecided while the run can go on"
	case breaks(g.now()):
		s.Now, s.Broken = "is broken now", true
	case first >= 0:
		s.Now, s.Broken = fmt.Sprint("was broken at step ", first), true
	}
	if report == nil {
		return s
	}
	f := report.Properties[property]
	switch {
	case f.Verdict == spec.Unknown:
		s.Ahead = "From here it is unknown"
	case f.Verdict == spec.Holds && g.program: // only elect verify tests that its "state" is complete
		s.Ahead = "From here the search finds no failure"
	case f.Verdict == spec.Holds:
		s.Ahead = "From here it holds"
	case f.Steps > 0:
		s.Ahead, s.To = "From here it "+narrate.Verdict(f), "/?"+g.query(f.Trace.Steps[g.trace.Boot:]).Encode()
	}
	return s
}
