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

// compared begins with the system by which the others are measured.
var compared = []string{"raft", "bully", "fenced-bully"}

// A contender is a cluster of five, with what it has shown.
type contender struct {
	system  string
	timeout time.Duration

	freezes         []float64 // the times of the failovers, in milliseconds
	inCalm, inPause int       // the rounds with a change of leader, with no fault and in a short pause
	err             error
}

// compare prints a row for each contender at each load, and returns their failures.
func compare(out io.Writer, span time.Duration, loads []int) error {
	fmt.Fprintln(out, "| busy | timeout | system | rounds | median | worst | of raft's | changes in calm | in a pause |")
	fmt.Fprintln(out, "|--:|---|---|--:|--:|--:|--:|--:|--:|")
	var failures []error
	for _, busy := range loads {
		var contenders []*contender
		err := underLoad(busy, func() { contenders = runAll(span) })
		if err != nil {
			return err
		}
		for group := range slices.Chunk(contenders, len(compared)) {
			for _, k := range group {
				fmt.Fprintln(out, "|", busy, k.row(group[0]))
				if k.err != nil {
					failures = append(failures, fmt.Errorf("%s at %v, with %d busy processes for each core: %w", k.system, k.timeout, busy, k.err))
				}
			}
		}
	}
	return errors.Join(failures...)
}

// runAll runs the contenders at the same time, so that they bear the same load.
func runAll(span time.Duration) (contenders []*contender) {
	var group sync.WaitGroup
	defer group.Wait()
	for _, timeout := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond} {
		for _, system := range compared {
			c, err := newCluster(system, 5, timeout)
			k := &contender{system: system, timeout: timeout, err: err}
			contenders = append(contenders, k)
			if err == nil {
				c.boot() // the ports were free a moment ago, so take them before the next cluster looks
				group.Go(func() { k.run(c, span) })
			}
		}
	}
	return contenders
}

// row has no figure that rests on a cluster that failed.
func (k *contender) row(raft *contender) string {
	if k.err != nil {
		return fmt.Sprintf("| %v | %s | failed | – | – | – | – | – |", k.timeout, k.system)
	}
	ratio := "–"
	if raft.err == nil {
		ratio = fmt.Sprintf("%.2f", median(k.freezes)/median(raft.freezes))
	}
	return fmt.Sprintf("| %v | %s | %d | %.0f ms | %.0f ms | %s | %d | %d |",
		k.timeout, k.system, len(k.freezes), median(k.freezes), slices.Max(k.freezes), ratio, k.inCalm, k.inPause)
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

// breaks pauses the leader, if at all, and returns 1 if any process sees a change of leader.
// Under load this process can be late to end the pause. It then tries again, whatever
// came of that pause.
func (c *cluster) breaks(pause time.Duration) int {
	for range 20 {
		leader := c.victim()
		if c.err != nil {
			return 0
		}
		before := changes(c.processes...)
		lasted := c.pauseFor(leader, pause)
		time.Sleep(c.calm())
		c.leader()
		if lasted <= pause+pause/10 {
			return min(1, changes(c.processes...)-before)
		}
	}
	c.err = fmt.Errorf("the load is too high to time a pause of %v", pause)
	return 0
}

// pauseFor counts from before the signal, since sending that often costs this process its core.
func (c *cluster) pauseFor(id int, pause time.Duration) (lasted time.Duration) {
	if pause == 0 {
		return 0
	}
	began := time.Now()
	c.pause(id)
	time.Sleep(pause - time.Since(began))
	lasted = time.Since(began)
	c.resume(id)
	return lasted
}
