package picture

import (
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/spec"
)

// A story is the part of a run that is drawn, in words and facts. Every format
// starts from it, and none knows where it came from.
type story struct {
	Title, Subtitle string
	Frames          []frame // the first is the state before any step that is drawn
	Verdict         string  // what is wrong, if the window reaches it
	Ending          string  // otherwise, how the window ends
	Differences     []difference
	Total           int // the number of the run's last step

	name     string // of the property that it breaks
	played   bool
	Dense    bool // most steps have no caption, so rows are low, and any number of processes leaves room for captions
	ids      []spec.ID
	messages []*message

	leads, waits, notation string // for the key
}

// A frame is a step, with the state after it.
type frame struct {
	Number               int
	Sentence, Rule, Time string
	Breaks               []string // a sentence for each safety property that the state breaks
	Quote                []string // the lines of a program's own error
	Printed              []string // what the programs wrote, up to the next step
	Fault                bool     // the verdict is about this state
	Repeats              bool     // it is in a loop that never converges, all of which is drawn
	Lasts                bool     // it never converges, because nothing more must happen
	Tick                 bool     // only time passes

	injected  string // the faults that were injected in this step
	caption   string // as much of Sentence as stands beside the row
	recaps    bool   // nothing happens, and each process's tag is shown again
	looks     []look // in the order of the ids
	events    []event
	network   []change
	cuts      [][2]spec.ID
	offenders []spec.ID
	fresh     []string // those of Breaks that the state before did not break
}

// An event happens at one process. Its mark names a shape.
type event struct {
	at   spec.ID
	mark string
}

// A change of the network is drawn as a line between two processes, with a word on it.
type change struct {
	from, to    spec.ID
	style, word string
}

// A look shows whom a process names. A tag without a text is a star.
type look struct {
	style, tag string
	paused     bool
}

var (
	down      = look{style: "down"}
	unstarted = look{style: "unstarted"}
	unheard   = look{style: "unheard nobody"} // it runs, and has not said whom it names
	silent    = look{style: "silent nobody", tag: "…"}
	nobody    = look{style: "nobody", tag: "?"}
)

func (l look) tagged() bool { return l.tag != "" || role(l.style) == "leads" }

// following is the look of a process that names a leader. The colours go by
// rank, so that the highest has the same one in every picture.
func (s *story) following(leader spec.ID) look {
	return look{style: "follows " + s.colour(leader), tag: fmt.Sprint(leader)}
}

// leading is the look of a leader. Its token is 0 if it has none.
func (s *story) leading(leader spec.ID, token uint64) look {
	l := look{style: "leads " + s.colour(leader)}
	if token != 0 {
		l.tag = fmt.Sprint("token ", token)
	}
	return l
}

func (s *story) colour(leader spec.ID) string {
	const colours = 8
	rank := len(s.ids) - 1 - slices.Index(slices.Sorted(slices.Values(s.ids)), leader)
	return fmt.Sprint("c", rank%colours)
}

func (f *frame) acts(p spec.ID) bool {
	return slices.ContainsFunc(f.events, func(e event) bool { return e.at == p })
}

// A difference sets a part of the expected output beside that of the real one.
type difference struct{ Part, Expected, Got string }

// window chooses at most size of a run's steps, from the one numbered from, or
// with 0 the last ones. It returns how many steps come before its first and its end.
func window(total, from, size int) (first, end int, err error) {
	if from < 0 || from > total {
		return 0, 0, fmt.Errorf("there is no step %d: the run has %s", from, narrate.Count(total, "step", "steps"))
	}
	first = from - 1
	if from == 0 {
		first = max(0, total-size)
	}
	return first, min(first+size, total), nil
}

// extent says which steps are drawn, unless all are.
func (s *story) extent(first, end int) string {
	if end-first == s.Total {
		return ""
	}
	return fmt.Sprintf("; steps %d to %d of %d", first+1, end, s.Total)
}

// Last is the index of the last frame.
func (s *story) Last() int { return len(s.Frames) - 1 }

// Opening is the frame that the page shows first: what is wrong, or the beginning.
func (s *story) Opening() int {
	if s.played {
		return s.Last()
	}
	return max(0, slices.IndexFunc(s.Frames, func(f frame) bool { return f.Fault || f.Repeats }))
}
