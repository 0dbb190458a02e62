package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/format/adapter"
	"github.com/elect/elect/spec"
)

// The two ways in which a subject can contradict the cache.
var (
	errUnsteady   = errors.New("the program answers the same requests in two ways")
	errIncomplete = errors.New(`the program's "state" leaves something out`)
)

// compare plays histories on the subject itself, and checks each output against the cache.
func (c *cache) compare(histories []history) error {
	c.compared += len(histories)
	const batch = 512 // steps, so that the time is looked at often
	for len(histories) > 0 {
		if c.late() {
			return search.TimeLimit
		}
		var all history
		for ; len(histories) > 0 && len(all) < batch; histories = histories[1:] {
			all = append(all, histories[0]...)
		}
		outputs, err := c.play(all.requests())
		if i := all.firstDifference(outputs); i >= 0 {
			started := i
			for all[started].in.Op != spec.OpStart {
				started--
			}
			return c.explain(all[started:i+1], outputs[i])
		} else if err != nil {
			return err
		}
	}
	return nil
}

// explain says why the last output of h was got, and not the one remembered.
func (c *cache) explain(h history, got spec.Output) error {
	last := h[len(h)-1]
	first := last.from.first().then(last)
	if slices.Equal(h, first) {
		return unsteady(h, last.out, got)
	}
	// Only if each history keeps to its own answer is the state to blame.
	for range 8 {
		if again, ok := c.answer(h); ok && !same(again, got) {
			return unsteady(h, got, again)
		}
		if again, ok := c.answer(first); ok && !same(again, last.out) {
			return unsteady(first, last.out, again)
		}
	}
	h, got = c.shorten(h, got)
	return fmt.Errorf("%w\nTwo histories end in the same \"state\", \"leader\" and \"timers\". One is:\n%sThe other is:\n%s"+
		"Both leave it at:\n%sYet it answers the next request:\n%safter the first with:\n%sand after the other with:\n%s"+
		`What does it remember from one history and not from the other? Is a flag or a counter missing from "state"?`,
		errIncomplete, adapter.QuoteAll(last.from.first().requests()), adapter.QuoteAll(h[:len(h)-1].requests()),
		adapter.Quote(fmt.Sprintf("state %s, leader %v, timers %v", last.from.State, last.from.Leader, last.from.Timers)),
		adapter.Quote(last.in.Line), reply(last.out), reply(got))
}

// answer returns the last output of h, unless the subject has died on the way.
func (c *cache) answer(h history) (out spec.Output, ok bool) {
	outputs, err := c.play(h.requests())
	if err != nil {
		return out, false
	}
	return outputs[len(h)-1], true
}

// shorten cuts cycles out of h for as long as its last output alone is not the one remembered.
func (c *cache) shorten(h history, got spec.Output) (history, spec.Output) {
	limit := c.requests + 50_000
	for i := 1; i < len(h); i++ {
		for j := len(h) - 1; j > i && c.requests < limit; j-- {
			if h[i].from != h[j].from {
				continue
			}
			shorter := h[:i].then(h[j:]...)
			if outputs, _ := c.play(shorter.requests()); shorter.firstDifference(outputs) == len(shorter)-1 {
				h, got, j = shorter, outputs[len(shorter)-1], len(shorter)
			}
		}
	}
	return h, got
}

func unsteady(h history, once, then spec.Output) error {
	return fmt.Errorf("%w\nAfter these requests:\n%sit once replied:\n%sand another time:\n%s"+
		"Does \"start\" reset everything? Does a reply depend on the clock, on random numbers or on the order of a\n"+
		"hash set? Does the program write exactly one line for each request?",
		errUnsteady, adapter.QuoteAll(h.requests()), reply(once), reply(then))
}

// reply quotes an output as the program could have written it.
func reply(out spec.Output) string {
	state := out.State
	out.State = ""
	line, _ := json.Marshal(out) // a world has admitted it, or it came as JSON
	if json.Valid([]byte(state)) {
		line = fmt.Appendf(line[:len(line)-1], `,"state":%s}`, state)
	} else if state != "" {
		line = fmt.Appendf(line[:len(line)-1], `,"state":%q}`, state)
	}
	return adapter.Quote(string(line))
}
