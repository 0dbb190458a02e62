package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// Saved copies of the first Python kit do not say that they are one, but for this sentence.
const firstKit = "Threads and sockets were the kit's, which are simpler than the system's."

// observe notes what a reply tells about the subject as a whole.
func (c *cache) observe(out spec.Output) {
	c.refusals = c.refusals || out.Timed.Refusals
	for _, fault := range out.Timed.Offers {
		c.offers[fault] = true
	}
	switch {
	case c.kit != nil:
	case slices.Contains(out.Timed.Assumes, firstKit):
		c.kit = &spec.Kit{Chaos: "elect chaos --help", Warning: "This copy of the kit is old, and misses faults. Save it again: elect kit python > elect_kit.py"}
	default:
		c.kit = out.Timed.Kit
	}
	// A kit's call can be lost so that a cut takes it. One lost packet would only delay it.
	call := c.kit != nil && out.Timed.Refusals && !slices.Contains(out.Timed.Offers, spec.Duplicate)
	if !call && slices.ContainsFunc(out.Send, func(s spec.Send) bool { return !s.Stream }) {
		c.offers[spec.Drop] = true
	}
}

// afterExit returns what the world makes of a reply that ends its process. If that
// is meant, the process counts as up, and goes on naming its leader. If not, it is an error.
func (c *cache) afterExit(out spec.Output) spec.Output {
	if !out.Timed.Crash || out.Timed.Error != "" {
		return out
	}
	out.Timed.Crash = false
	if !c.oneShot {
		where := "."
		if out.Timed.At != nil {
			where = ", after\n" + strings.Join(out.Timed.At, "\n")
		}
		out.Timed.Error = fmt.Sprintf("It ended by itself%s\nIf it is meant to, check it with --one-shot.", where)
	}
	return out
}

// pass returns the word for a property that no run broke. "Holds" is for what is not an imitation.
func (r *Report) pass() string {
	if r.Kit != nil {
		return "passes"
	}
	return string(spec.Holds)
}

// realProcesses names the command that tests what a kit only imitates.
func (r *Report) realProcesses() string {
	if r.Kit == nil || r.Kit.Chaos == "" {
		return ""
	}
	return "\nThe kit only imitates threads and sockets. To test the real processes, fit this command to your program:\n  " + plain(r.Kit.Chaos) + "\n"
}
