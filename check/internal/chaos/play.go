package chaos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/spec"
)

// perform takes one step of a schedule. An error is the schedule's, and not the program's.
func perform(c *cluster.Cluster, step schedule.Step) error {
	switch step.Verb {
	case "heal":
		return c.Heal()
	case "recover":
		return c.Recover()
	case "sleep":
		began := c.Elapsed()
		c.Sleep(step.Time)
		if step.Alone {
			c.ForbidOverlapSince(began)
		}
		return nil
	case "stall":
		return c.Stall(step.Time, step.Alone)
	case "drop", "duplicate", "overtake", "split", "join":
		return c.Tamper(network.Tampering(step.Verb), step.Time)
	}
	who, whom := members(c, step.Who, step.Whom), members(c, step.Whom, step.Who)
	switch {
	case step.OnMajority():
		return c.SettleMajority()
	case step.Verb == "settle" && len(step.Who) == 0:
		return c.Settle()
	case len(who) == 0:
		return fmt.Errorf("%q is no process now", strings.Join(step.Who, " "))
	case step.Verb == "settle":
		return c.SettleAmong(who)
	case step.Verb == "await":
		return c.Await(who, whom, step.Words, step.Time)
	case step.Fault.Kind != "":
		step.Fault.From, step.Fault.To = who, whom
		return c.Apply(step.Fault)
	case step.Verb == "restart":
		if err := c.Do("kill", who); err != nil {
			return err
		}
		return c.Do("start", who)
	}
	return c.Do(step.Verb, who)
}

// members returns the processes for which words now stand. opposite is the other side of a fault.
func members(c *cluster.Cluster, words, opposite []string) (ids []spec.ID) {
	for _, word := range words {
		for _, id := range role(c, word, opposite) {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func role(c *cluster.Cluster, word string, opposite []string) []spec.ID {
	ranked, caught := c.Ranked(), c.Caught()
	switch word {
	case "all":
		return c.IDs
	case "leader":
		return ranked[:1]
	case "successor":
		running := slices.DeleteFunc(ranked[1:], func(id spec.ID) bool { return c.State(id) != cluster.Running })
		return running[:min(1, len(running))]
	case "last":
		return ranked[len(ranked)-1:]
	case "minority":
		return ranked[:(len(ranked)-1)/2]
	case "all-but-last":
		return ranked[:len(ranked)-1]
	case "down":
		return c.In(cluster.Down)
	case "paused":
		return c.In(cluster.Paused)
	case "others":
		except := slices.Clone(ranked[:1])
		if opposite != nil {
			except = members(c, opposite, nil)
		}
		return slices.DeleteFunc(ranked, func(id spec.ID) bool { return slices.Contains(except, id) })
	case "sender", "receiver":
		if caught == nil {
			return nil
		}
		return []spec.ID{map[string]spec.ID{"sender": caught.From, "receiver": caught.To}[word]}
	}
	id, _ := schedule.ID(word)
	return []spec.ID{id}
}
