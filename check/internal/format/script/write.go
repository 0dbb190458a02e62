package script

import (
	"fmt"
	"strings"

	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/spec"
)

// Of returns the script that plays a run of a reference election again, and expects what each step sends.
func Of(trace spec.Trace) string {
	var text strings.Builder
	c := trace.Config
	fmt.Fprintf(&text, "# %s\nversion 1\nalgorithm %s\nids %s\n", trace.Title, c.Algorithm, strings.Trim(fmt.Sprint(c.IDs), "[]"))
	if c.Heartbeats {
		text.WriteString("heartbeats\n")
	}
	text.WriteString("\n")
	for i := trace.Boot; i < len(trace.Steps); i++ {
		if step := trace.Steps[i]; step.Process == (spec.Name{}) {
			fmt.Fprintln(&text, step.Event)
		} else {
			fmt.Fprintln(&text, step.Event, "=>", narrate.Sends(step.Output.Send))
		}
	}
	return text.String()
}
