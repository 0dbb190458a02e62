//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// A contender is a cluster of five, with what it has shown.
type contender struct {
	system  string
	timeout time.Duration

	freezes         []float64 // the times of the failovers, in milliseconds
	inCalm, inPause int       // how often its leader's status changed, with no fault and in a short pause
	err             error
}

// compare runs all contenders at the same time, so that they bear the same load.
// No follower of theirs suspects its leader before a silence of the timeout.
func compare(out io.Writer, span time.Duration) error {
	var contenders []*contender
	var group sync.WaitGroup
	for _, timeout := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond} {
		for _, system := range []string{"raft", "bully", "fenced-bully"} {
			c, err := newCluster(system, 5, timeout)
			if err != nil {
				group.Wait()
				return err
			}
			// The ports were free a moment ago, so take them before the next cluster looks.
			c.boot()
			k := &contender{system: system, timeout: timeout}
			contenders = append(contenders, k)
			group.Go(func() { k.run(c, span) })
		}
	}
	group.Wait()
	fmt.Fprintln(out, "| timeout | system | rounds | median | worst | of raft's | changes in calm | in a pause of T/2 |")
	fmt.Fprintln(out, "|---|---|--:|--:|--:|--:|--:|--:|")
	raft := map[time.Duration]float64{}
	var failures []error
	for _, k := range contenders {
		if k.err != nil {
			failures = append(failures, fmt.Errorf("%s at %v, after %d rounds: %w", k.system, k.timeout, len(k.freezes), k.err))
			continue
		}
		if k.system == "raft" {
			raft[k.timeout] = median(k.freezes)
		}
		fmt.Fprintf(out, "| %v | %s | %d | %.0f ms | %.0f ms | %.2f | %d | %d |\n",
			k.timeout, k.system, len(k.freezes), median(k.freezes), slices.Max(k.freezes), median(k.freezes)/raft[k.timeout], k.inCalm, k.inPause)
	}
	return errors.Join(failures...)
}

// run goes in rounds: a calm, a pause that the cluster should bear, and a freeze.
func (k *contender) run(c *cluster, span time.Duration) {
	defer c.close()
	for end := time.Now().Add(span); c.err == nil && (k.freezes == nil || time.Now().Before(end)); {
		k.inCalm += c.breaks(0)
		k.inPause += c.breaks(c.timeout / 2)
		k.freezes = append(k.freezes, c.freeze().took.Seconds()*1000)
	}
	k.err = c.err
}

// breaks pauses the leader, if at all, and returns 1 unless it leads on as it was.
func (c *cluster) breaks(pause time.Duration) int {
	leader := c.victim()
	changes := c.changes(leader)
	if pause > 0 && c.err == nil {
		c.pause(leader)
		time.Sleep(pause)
		c.resume(leader)
	}
	time.Sleep(c.calm())
	if c.leader() == leader && c.changes(leader) == changes {
		return 0
	}
	return 1
}
