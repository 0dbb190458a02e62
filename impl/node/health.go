package node

import (
	"context"
	"fmt"
	"time"
)

// DefaultHealthFailures is the HealthFailures of a Config that gives none.
const DefaultHealthFailures = 3

// checkHealth calls Config.Health once in each interval, and waits for the last call.
func (n *Node) checkHealth(ctx context.Context) {
	late := fmt.Errorf("it took longer than %v", n.config.HealthInterval)
	var running chan error              // gets the result of the call under way
	failures := n.config.HealthFailures // in a row; a node that has never passed has none to spare
	for ctx.Err() == nil {
		interval, cancel := context.WithTimeout(ctx, n.config.HealthInterval)
		onTime := running == nil // or else the call is one of an earlier interval
		if onTime {
			result := make(chan error, 1)
			go func() { result <- n.config.Health(interval) }()
			running = result
		}
		err := late
		select {
		case result := <-running:
			running = nil
			if !onTime {
				cancel()
				continue
			}
			if deadline, _ := interval.Deadline(); time.Now().Before(deadline) {
				err = result
			}
		case <-interval.Done():
		}
		if ctx.Err() == nil {
			failures = n.countHealth(err, failures)
		}
		<-interval.Done()
		cancel()
	}
	if running != nil {
		<-running
	}
}

// countHealth takes the result of one interval, and returns the new count of failures in a row.
func (n *Node) countHealth(err error, failures int) int {
	defer n.wake()
	if err == nil {
		n.controls.health.Store(nil)
		return 0
	}
	n.metrics.healthFailures.Add(1)
	failures++
	if failures < n.config.HealthFailures {
		n.config.Logger.Warn("a health check failed", "reason", err, "in_a_row", failures, "limit", n.config.HealthFailures)
	} else {
		n.controls.health.Store(new(fmt.Sprint("its health check fails: ", err)))
	}
	return failures
}
