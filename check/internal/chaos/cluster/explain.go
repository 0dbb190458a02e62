package cluster

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/spec"
)

// silence tells of a cluster in which no process has ever answered.
func (c *Cluster) silence(m *member) string {
	reason := fmt.Sprintf("no process has said whom it names within %v: %s%s", c.deadline(), c.history.describe(m.id), m.commandAndOutput())
	if c.readsOutput() && m.printed() == 0 {
		reason += " Its output is a file, so it must flush each line."
	}
	if c.readsOutput() && c.haveTalked() {
		reason += "\nThe processes do talk to each other. If the pattern is right, and they begin with a leader that they do not print, add --starts-agreed."
	}
	return reason + c.threads(m.id)
}

func (c *Cluster) haveTalked() bool {
	return c.anyPair(func(a, b spec.ID) bool { return a != b && c.network.Carries(a, b) })
}

// disagreement tells of the first group that misses its goal.
func (c *Cluster) disagreement(g *goal, deadline time.Duration) *Failure {
	h := c.history
	missed := g.groups[max(0, slices.IndexFunc(g.groups, func(each group) bool {
		_, runs := g.support(each)
		return runs == nil
	}))]
	var last []sample
	for _, id := range missed.ids {
		last = append(last, h.last[id])
	}
	var answers []string
	var threads string
	for _, id := range slices.Sorted(slices.Values(missed.ids)) {
		answers = append(answers, h.describe(id))
		if named := h.last[id].named; named != missed.winner || named == (spec.Name{}) {
			threads += c.threads(id)
		}
	}
	demand := "no lasting agreement"
	if missed.need == 0 {
		demand = "the minority has not given up the lead"
	} else if missed.need < len(missed.ids) {
		demand += " of a majority on a sole leader"
	} else if missed.winner != (spec.Name{}) {
		demand += fmt.Sprint(" on ", missed.winner)
	}
	reason := fmt.Sprintf("%s within %v: %s%s", demand, deadline.Round(100*time.Millisecond), strings.Join(answers, ", "), threads)
	return &Failure{NoAgreement, reason, c.hint(missed, last)}
}

// threads has a line for what each thread of a process waits for, where the clock knows that.
func (c *Cluster) threads(id spec.ID) (text string) {
	m := c.member(id)
	for _, line := range m.process.Threads() {
		text += fmt.Sprintf("\nIn %d, %s.", id, printable(line))
	}
	if m.process.Threads() != nil && strings.Contains(text, "standard input") && c.Stdin == nil {
		text += "\nIf it waits for a line to be typed, give that with --stdin."
	}
	return text
}

// hint names a flag, if the last answers are just what the lack of that flag gives.
func (c *Cluster) hint(g group, last []sample) string {
	all := func(f func(sample) bool) bool {
		return !slices.ContainsFunc(last, func(s sample) bool { return s.err != nil || s.asked.IsZero() || !f(s) })
	}
	if len(c.phases) == 0 {
		if hint := c.hintAtStart(g, last, all); hint != "" {
			return hint
		}
	}
	// A minority that a kill has left in the middle of an election is more likely stuck.
	if !c.Majority && c.Caught() == nil && 2*len(g.ids) <= len(c.IDs) && all(func(s sample) bool { return s.named == spec.Name{} }) {
		return "These are a minority, and have no leader. If that is meant, add --majority."
	} else if c.virtual != nil && !c.haveTalked() {
		return "The processes have sent each other no packet. If they go by the times of files, which are real, add --clock real."
	}
	return ""
}

func (c *Cluster) hintAtStart(g group, last []sample, all func(func(sample) bool) bool) string {
	i := slices.IndexFunc(last, func(s sample) bool { return s.leads })
	onAnother := i > 0 && g.winner != spec.Name{} && all(func(s sample) bool { return s.named == last[i].named || s.RoleOnly && !s.leads })
	first, second := c.members[0].own, c.members[len(c.members)-1].own
	first.Status, first.Ask = second.Status, second.Ask
	switch {
	case reflect.DeepEqual(first, second):
		return "All were started in the very same way. If each needs its own id, put {id} into the command."
	case onAnother && i == len(last)-1 && c.Winner != spec.Lowest:
		return "All agree on the lowest id. If that is meant, add --winner lowest, or --winner any."
	case onAnother:
		return "All agree, but on another. If any process may win, add --winner any."
	case all(func(s sample) bool { return s.givesName() && s.Leader == last[0].Leader && s.named == spec.Name{} }):
		return "All give one name, which is no process's id or address. If it is a process's, give its form, as in --name 'server{id}'."
	}
	return ""
}
