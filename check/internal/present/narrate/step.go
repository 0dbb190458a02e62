// Package narrate puts steps, traces and reports into plain words.
package narrate

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Step says what happened in a step from the given state, and what came of it.
func Step(w model.World, before model.State, step spec.Step) string {
	p, acted := step.Process.ID()
	if !acted {
		return Cause(w, before, step) + "."
	}
	from := w.Local(before, p)
	if step.Input.Op == spec.OpStart {
		from = model.Local{}
	}
	return Cause(w, before, step) + ". " + Effect(p, from, step.Output)
}

// Cause says what happens in a step, as a clause.
func Cause(w model.World, before model.State, step spec.Step) string {
	return CauseAs(w, before, step, printable)
}

// CauseAs is Cause in a world's own notation for messages.
func CauseAs(w model.World, before model.State, step spec.Step, label func(spec.Message) string) string {
	p, q, m := step.Event.P, step.Event.Q, label(step.Input.Message)
	if head := before.Head(p, q); head != nil {
		m = label(head.Message)
	}
	if k := model.KernelFault(step.Event.Kind); k != nil {
		return strings.NewReplacer("{p}", fmt.Sprint(p), "{q}", fmt.Sprint(q), "{message}", m).Replace(k.Says)
	}
	switch step.Event.Kind {
	case spec.Start:
		return fmt.Sprintf("%d starts", p)
	case spec.Timeout:
		return timeout(w, before, p, step.Event.Timer)
	case spec.Early:
		return fmt.Sprintf("%d's %s timer fires too early", p, step.Event.Timer)
	case spec.Lose:
		return fmt.Sprintf("What %d sent to %d before it crashed is lost", p, q)
	case spec.Skip:
		return fmt.Sprintf("%d takes the slow %d for dead, though %s is still on its way there", p, q, m)
	}
	switch step.Input.Op {
	case spec.OpReceive:
		return fmt.Sprintf("%d receives %s from %d", q, m, p)
	case spec.OpUndeliverable:
		return fmt.Sprintf("%d gets %s back, since %d is down", p, m, q)
	}
	return fmt.Sprintf("%s is lost, since both %d and %d are down", m, p, q)
}

func timeout(w model.World, s model.State, p spec.ID, t spec.Timer) string {
	switch leader, named := w.Local(s, p).Leader.ID(); {
	case t == spec.Answer:
		return fmt.Sprintf("%d has had no answer in time", p)
	case t == spec.Result:
		return fmt.Sprintf("%d has waited in vain for the election's result", p)
	case t == spec.Heartbeat:
		return fmt.Sprintf("%d's heartbeat is due", p)
	case !named:
		return fmt.Sprintf("%d has heard from no leader", p)
	case w.Local(s, leader).Up:
		return fmt.Sprintf("%d notices that %d does not lead", p, leader)
	default:
		return fmt.Sprintf("%d notices that its leader %d is down", p, leader)
	}
}

// Effect says what an output of process p changes, in a sentence.
func Effect(p spec.ID, from model.Local, out spec.Output, more ...string) string {
	var effects []string
	switch {
	case out.Leader == from.Leader:
	case out.Leader.Is(p):
		effects = append(effects, "names itself")
	default:
		effects = append(effects, "names "+out.Leader.String())
	}
	if len(out.Send) > 0 {
		effects = append(effects, "sends "+Sends(out.Send))
	}
	switch fresh := out.Timers &^ from.Timers; {
	case fresh.Has(spec.Answer):
		effects = append(effects, "waits for an answer")
	case fresh.Has(spec.Result):
		effects = append(effects, "waits for the result")
	case out.Timers == 0 && from.Timers != 0:
		effects = append(effects, "has no timer armed")
	}
	effects = append(effects, more...)
	if effects == nil {
		return "It sends nothing."
	}
	if last := len(effects) - 1; last > 0 {
		effects[last] = "and " + effects[last]
	}
	return "It " + strings.Join(effects, ", ") + "."
}

// Sends lists messages with their destinations, as in "OK to 4; ELECTION to 6, 7".
func Sends(sends []spec.Send) string { return SendsAs(sends, printable) }

// SendsAs is Sends in a world's own notation.
func SendsAs(sends []spec.Send, label func(spec.Message) string) string {
	if len(sends) == 0 {
		return "nothing"
	}
	var text strings.Builder
	for i, s := range sends {
		switch {
		case i > 0 && s.Message.Equal(sends[i-1].Message):
			fmt.Fprintf(&text, ", %d", s.To)
		case i > 0:
			text.WriteString("; ")
			fallthrough
		default:
			fmt.Fprintf(&text, "%s to %d", label(s.Message), s.To)
		}
	}
	return text.String()
}

// printable keeps a foreign message from steering the terminal.
func printable(m spec.Message) string {
	text := m.String()
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// Indented sets off a program's own text, and keeps it from steering the terminal.
func Indented(text string) string {
	safe := strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || strconv.IsPrint(r) {
			return r
		}
		return -1
	}, fmt.Sprintf("%.4000s", strings.TrimSpace(text)))
	return "      " + strings.ReplaceAll(safe, "\n", "\n      ")
}

// Duration gives a time in milliseconds, as in "1,500 ms".
func Duration(d time.Duration) string {
	return humanize.Commaf(float64(d.Round(time.Microsecond))/1e6) + " ms"
}

// list joins items as "1, 2 and 3".
func list[T any](items []T) string {
	var text strings.Builder
	for i, item := range items {
		switch {
		case i == 0:
		case i == len(items)-1:
			text.WriteString(" and ")
		default:
			text.WriteString(", ")
		}
		fmt.Fprint(&text, item)
	}
	return text.String()
}

// Count returns a number with its noun, as in "1 step" and "2 steps".
func Count(n int, one, many string) string { return fmt.Sprint(n, " ", plural(n, one, many)) }
