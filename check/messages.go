package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// maxRing is the largest ring whose (N-1)! orders are searched.
const maxRing = 8

// CountMessages is Checker.CountMessages for the reference algorithm that the configuration names.
func CountMessages(ctx context.Context, config spec.Config, everyOrder bool, options Options) (Result, error) {
	return named(config.Algorithm, func(c Checker) (Result, error) { return c.CountMessages(ctx, config, everyOrder, options) })
}

// CountMessages finds the least and the most messages that one election sends, from
// the fault that begins it until all agree. On a ring, everyOrder searches each
// order of the ids. The Trace is a run that sends the most, or shows that there is no
// bound. The Verdict is Holds in either case, and Unknown if a search was cut off.
func (c Checker) CountMessages(ctx context.Context, config spec.Config, everyOrder bool, options Options) (Result, error) {
	if options.SafetyOnly || options.Method != "" && options.Method != "plain" {
		return Result{}, errors.New("a count of messages lists every state and follows every run: it takes no Method, and no SafetyOnly")
	}
	world, err := c.world(config)
	if err != nil {
		return Result{}, err
	} else if !world.About().Scripted {
		return Result{}, fmt.Errorf("messages are counted in the untimed elections, and %s is none", world.Name)
	}
	w := world.World
	orders := [][]spec.ID{config.IDs}
	if everyOrder && w.Ring && len(config.IDs) > maxRing {
		return Result{}, fmt.Errorf("a ring of %d has too many orders to search: the limit is %d processes, so give the ids in one order", len(config.IDs), maxRing)
	} else if everyOrder && w.Ring {
		orders = election.Rings(config.IDs)
	}
	cost, err := election.Count(ctx, w, orders, options.forSearch())
	if err != nil {
		return Result{}, err
	}
	title := narrate.Config(w.Config)
	if cost.Cut != "" {
		text := fmt.Sprintf("%s\nThe %s ended the search, so the cost is unknown.\n", title, cost.Cut)
		return Result{Verdict: spec.Unknown, Text: text, Data: cost}, nil
	}
	text, err := costText(w, cost)
	return Result{Verdict: spec.Holds, Text: title + "\n" + text, Data: cost, Trace: cost.Trace, checker: &c}, err
}

func costText(w model.World, cost *election.Cost) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "Searched all %s %s", humanize.Comma(cost.States), english.PluralWord(int(cost.States), "state", ""))
	if cost.Orders > 1 {
		fmt.Fprintf(&text, ", in all %s orders of the ring", humanize.Comma(int64(cost.Orders)))
	}
	if cost.Trace == nil {
		return text.String() + ".\nNo run calls an election.\n", nil
	}
	figure := func(n *int, otherwise string) string {
		if n == nil {
			return otherwise
		}
		return humanize.Comma(int64(*n))
	}
	fmt.Fprintf(&text, ".\n\nMessages in one election:\n  least  %s\n  most   %s", figure(cost.Least, "no election ends"), figure(cost.Most, "no bound"))
	if cost.WithoutRetry != nil {
		fmt.Fprintf(&text, "; %s if no result timer fires", figure(cost.WithoutRetry, ""))
	}
	if cost.Endless {
		text.WriteString("\nSome elections never end: converges fails.")
	}

	w.Config = cost.Config
	world := election.Of(w)
	story, err := narrate.Trace(world, *cost.Trace)
	var rules []string
	for _, rule := range w.RuleNames {
		if n := cost.Rules[rule]; n > 0 {
			rules = append(rules, fmt.Sprint(rule, " ", n))
		}
	}
	heading, ending := "A run that sends the most", fmt.Sprintf("Messages by rule, from step %d on", cost.First+1)
	if cost.Unbounded {
		heading, ending = "A run with no bound", fmt.Sprintf("The steps from %d on can repeat any number of times. Messages by rule, each time", cost.First+1)
	}
	if cost.Orders > 1 {
		heading += ", on the ring " + strings.ReplaceAll(strings.Trim(fmt.Sprint(cost.IDs), "[]"), " ", ",")
	}
	fmt.Fprintf(&text, "\n\n%s:\n%s  %s: %s.\n", heading, story, ending, cmp.Or(strings.Join(rules, ", "), "none"))
	return text.String(), err
}
