package picture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A judge follows the safety properties through a run, from before the window.
type judge struct {
	world      explore.World
	properties []spec.Property
	blamed     []spec.Property       // those whose offenders are marked
	since      map[spec.Property]int // the step from which it has been broken without a gap
	firsts     []breach              // one for each property
}

// A breach lasts from one step to another.
type breach struct {
	property spec.Property
	from, to int
	sentence string
}

func newJudge(w explore.World, run Run) *judge {
	j := &judge{world: w, properties: w.About().Safety, since: map[spec.Property]int{}}
	j.blamed = j.properties
	if run.Fails != "" || run.Fault != nil {
		j.blamed = []spec.Property{run.Fails} // a mark must not seem to be about the verdict when it is not
	}
	return j
}

// safety notes in the next frame what its state breaks.
func (j *judge) safety(f *frame, state model.State) {
	for _, property := range j.properties {
		offenders, clause := j.world.Breach(state, property)
		if clause == "" {
			delete(j.since, property)
			continue
		}
		sentence, quote := quotation(clause)
		f.Quote = append(f.Quote, quote...)
		if slices.Contains(j.blamed, property) {
			f.offenders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.offenders, offenders))))
		}
		if since, broken := j.since[property]; broken {
			f.Breaks = append(f.Breaks, fmt.Sprintf("Has broken %s since step %d: %s", property, since, sentence))
		} else {
			j.since[property] = f.Number
			f.Breaks = append(f.Breaks, fmt.Sprintf("Breaks %s: %s", property, sentence))
			f.fresh = append(f.fresh, f.Breaks[len(f.Breaks)-1])
		}
		if i := slices.IndexFunc(j.firsts, func(b breach) bool { return b.property == property }); i < 0 {
			j.firsts = append(j.firsts, breach{property, f.Number, f.Number, sentence})
		} else if j.firsts[i].from == j.since[property] {
			j.firsts[i].to = f.Number
		}
	}
}

// summary says where each property was first broken, to the reader of a window
// that begins after the given step.
func (j *judge) summary(after int) (text string) {
	for _, b := range j.firsts {
		if b.from <= after && after < b.to {
			text += fmt.Sprintf("Where the picture begins, %s has been broken since step %d. ", b.property, b.from)
		} else {
			text += fmt.Sprintf("Step %d breaks %s: %s ", b.from, b.property, b.sentence)
		}
	}
	return text
}

// quotation splits a world's words into a sentence, and the lines of a program's own that follow it.
func quotation(text string) (sentence string, lines []string) {
	sentence, quoted, quotes := strings.Cut(text, "\n")
	sentence = strings.TrimRight(plain(sentence, 600), ".:") + "."
	if !quotes {
		return sentence, nil
	}
	indent := quoted[:len(quoted)-len(strings.TrimLeft(quoted, " "))]
	for line := range strings.Lines(strings.ReplaceAll(quoted, "\t", "  ")) {
		lines = append(lines, plain(strings.TrimRight(strings.TrimPrefix(line, indent), "\r\n"), 200))
	}
	return sentence, abridge(lines, 60)
}

// abridge leaves out the middle of too many lines: the cause may be at either end of a stack.
func abridge(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return slices.Concat(lines[:most/2], []string{"…"}, lines[len(lines)-most/2:])
}
