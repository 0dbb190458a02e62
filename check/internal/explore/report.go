package explore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/big"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Report is the verdicts on a world, and how they were reached. Its text and its JSON are views of it.
type Report struct {
	World      World
	Properties Findings // those that were checked

	Method   Method
	Searched       // by the last plain search, which is all there is if the Method is Plain
	Cover    Cover // by any other Method; its Cut may be that of the plain search

	// Where time passes, WorstMS is the longest from any state, with no further fault, to
	// a later one without agreement. It is known only if converges holds.
	WorstMS *float64
	Worst   *spec.Trace // a run that takes that long, unless the time was rounded up

	Remark  string           // what else the world has to say
	Figures map[string]int64 // the same, as more fields of the JSON

	ColdStates []model.State // those of the cold start in which all have started, once it has been judged
	coldStart  spec.Trace
}

// Searched is what a plain search covered.
type Searched struct {
	States      int64      `json:"states"` // all those within Depth steps of the initial one
	Transitions int64      `json:"transitions"`
	Depth       int        `json:"depth"`
	Complete    bool       `json:"complete"`      // there are no other states
	Cut         search.Cut `json:"cut,omitempty"` // what ended the search early

	Rules   map[string]int64 `json:"-"` // the transitions that took each rule
	Search  *search.Result   `json:"-"` // nil if it never began
	Longest *spec.Trace      `json:"-"` // up to the last state of the search's Longest
}

// A Cover is what a reduction found.
type Cover struct {
	States   *big.Int `json:"states,omitzero"`         // of the full graph, if it counts them; unless Complete, there are more
	Exact    string   `json:"states_exact,omitzero"`   // the same in decimal, since most readers round a number above 2^53
	Reduced  int64    `json:"reduced_states,omitzero"` // those that it stored in their place
	Nodes    int      `json:"nodes,omitzero"`          // of all the diagrams made
	Complete bool     `json:"complete"`
	Reached  []string `json:"reached,omitzero"` // the rules that some transition takes, if it knows them

	Cut   search.Cut      `json:"cut,omitempty"`
	Holds []spec.Property `json:"-"`

	WorstTicks int `json:"-"` // as Report.WorstMS, if converges is among Holds
}

// MarshalJSON writes what elect check --json prints.
func (r *Report) MarshalJSON() ([]byte, error) {
	var view any = struct {
		spec.Config
		Searched
		Properties Findings         `json:"properties"`
		Rules      map[string]int64 `json:"rules"`
		WorstMS    *float64         `json:"worst_ms,omitempty"`
	}{r.World.Config, r.Searched, r.Properties, r.Rules, r.WorstMS}
	if r.Method != Plain {
		view = struct {
			spec.Config
			Method Method `json:"method"`
			Cover
			Properties Findings `json:"properties"`
			WorstMS    *float64 `json:"worst_ms,omitempty"`
		}{r.World.Config, r.Method, r.Cover, r.Properties, r.WorstMS}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // an event has "->"
	if err := encoder.Encode(view); err != nil || len(r.Figures) == 0 {
		return text.Bytes(), err
	}
	figures, err := json.Marshal(r.Figures)
	return slices.Concat(bytes.TrimSuffix(text.Bytes(), []byte("}\n")), []byte(","), figures[1:]), err
}

// Ended returns what ended the check before it had decided every property, if anything did.
func (r *Report) Ended() search.Cut {
	if r.Method != Plain {
		return r.Cover.Cut
	} else if r.Cut == AllFailed {
		return ""
	}
	return r.Cut
}

// Verdict returns the verdict of the report's findings.
func (r *Report) Verdict() spec.Verdict { return r.Properties.Verdict() }

// A Finding is the verdict on one property.
type Finding struct {
	Verdict spec.Verdict `json:"verdict"`
	Steps   int          `json:"steps,omitempty"`  // in the counterexample, with its loop
	Loop    int          `json:"loop,omitempty"`   // the last steps that repeat for ever
	Events  []string     `json:"events,omitempty"` // the steps, as a script spells them
	Method  Method       `json:"method,omitempty"` // the reduction that shows that it holds, if one does
	Blind   spec.Verdict `json:"blind,omitempty"`  // the verdict with blind silence, if that took a second search
	Trace   *spec.Trace  `json:"-"`
}

// Findings are the verdicts on the properties that were checked.
type Findings map[spec.Property]Finding

// Undecided returns the findings before a search.
func Undecided(about About, options Options) Findings {
	findings := Findings{}
	for _, property := range about.Properties() {
		if property != about.Liveness || !options.SafetyOnly {
			findings[property] = Finding{Verdict: spec.Unknown}
		}
	}
	return findings
}

// First returns the counterexample to the first of the properties that has one.
func (findings Findings) First(properties []spec.Property) (trace *spec.Trace) {
	for _, property := range properties {
		trace = cmp.Or(trace, findings[property].Trace)
	}
	return trace
}

// Verdict is Fails if any property fails, and Holds if all hold.
func (findings Findings) Verdict() spec.Verdict {
	verdict := spec.Holds
	for _, f := range findings {
		if f.Verdict != spec.Holds && verdict != spec.Fails {
			verdict = f.Verdict
		}
	}
	return verdict
}

// Failure returns the finding that a counterexample makes.
func Failure(trace spec.Trace) Finding {
	f := Finding{Verdict: spec.Fails, Steps: len(trace.Steps) - trace.Boot, Loop: trace.Loop, Trace: &trace}
	for _, step := range trace.Steps[trace.Boot:] {
		f.Events = append(f.Events, step.Event.String())
	}
	return f
}

// Learn takes those of the other findings that have one of the verdicts, where there is none yet.
func (findings Findings) Learn(other Findings, verdicts ...spec.Verdict) {
	for property, f := range other {
		for _, verdict := range verdicts {
			if f.Verdict == verdict && findings[property].Verdict == spec.Unknown {
				findings[property] = f
			}
		}
	}
}

func (findings Findings) undecided() (properties []spec.Property) {
	for property, f := range findings {
		if f.Verdict == spec.Unknown {
			properties = append(properties, property)
		}
	}
	return properties
}
