package lease

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/lease"
	"github.com/elect/elect/spec"
)

func label(m spec.Message) string { return lease.Told(m).String() }

func scene(w model.World, s model.State) explore.Scene {
	tokens := map[spec.ID]uint64{}
	for p, process := range s.Processes {
		if token := lease.NodeOf(process).Token; token != 0 {
			tokens[w.Config.IDs[p]] = uint64(token)
		}
	}
	return explore.Scene{Tokens: tokens}
}

func (checker) Describe(w model.World, s model.State) string {
	var holders []string
	for p, process := range s.Processes {
		if token := lease.NodeOf(process).Token; token != 0 {
			holders = append(holders, fmt.Sprintf("%d leads with token %d", w.Config.IDs[p], token))
		}
	}
	return cmp.Or(strings.Join(holders, ", and "), "nobody leads")
}

func keeps(s model.State, property spec.Property) bool {
	census := lease.Count(&s)
	return census.Keeps(property)
}

func (c checker) Breach(w model.World, s model.State, property spec.Property) (offenders []spec.ID, clause string) {
	if keeps(s, property) {
		return nil, ""
	}
	newest := lease.PastOf(s.Shared).Newest()
	for p, process := range s.Processes {
		n := lease.NodeOf(process)
		if property == lease.GetsLeader && n.Nominated || n.Token != 0 && (property != lease.NewestToken || n.Token < newest) {
			offenders = append(offenders, w.Config.IDs[p])
		}
	}
	return offenders, c.Describe(w, s) + map[spec.Property]string{
		lease.NewestToken:  fmt.Sprintf(", and the highest token used so far is %d", newest),
		lease.RisingTokens: ". The token just won is not above those used before",
	}[property]
}

func (checker) Endless(_ model.World, loop []model.State) string {
	if slices.ContainsFunc(loop, func(s model.State) bool { return !keeps(s, lease.GetsLeader) }) {
		return "A majority is up and there is one nominee, but it never leads for good with the newest token."
	}
	return ""
}

func (checker) Tell(w model.World, before model.State, step spec.Step) string {
	node := func(p spec.ID) *lease.Node { return lease.NodeOf(before.Processes[slices.Index(w.Config.IDs, p)]) }
	e := step.Event
	timeout := fmt.Sprintf("%d's %s timer runs out", e.P, e.TimerName)
	cause := map[spec.EventKind]string{
		spec.Recover:   fmt.Sprintf("%d restarts with term %d on disk", e.P, node(e.P).Term),
		lease.Nominate: fmt.Sprintf("%d is nominated", e.P),
		lease.Resign:   fmt.Sprintf("%d resigns", e.P),
		spec.Timeout:   timeout,
		lease.Stall:    timeout + " while messages are held back",
		spec.Early:     timeout + " sooner than the drift bound allows",
	}[e.Kind]
	text := cmp.Or(cause, narrate.CauseAs(w, before, step, label)) + "."
	_, effect, err := w.Effect(before, e)
	p, acted := step.Process.ID()
	if !acted || err != nil {
		return text
	}
	var effects []string
	was, out := node(p).Token, effect.Own.(*lease.Outcome)
	if was != 0 && out.Token != was {
		effects = append(effects, "stops leading")
	}
	if step.Output.Send != nil {
		effects = append(effects, "sends "+narrate.SendsAs(step.Output.Send, label))
	}
	if out.Token != 0 && out.Token != was {
		effects = append(effects, fmt.Sprintf("leads with token %d", out.Token))
	} else if out.Extend {
		effects = append(effects, "extends its lease")
	}
	if effects != nil {
		text += " It " + strings.Join(effects, ", and ") + "."
	}
	return text
}
