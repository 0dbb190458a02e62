package fenced

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPlannedHandoverWaitsForTheWork(t *testing.T) {
	handovers := map[string]func(*testing.T, *cluster){
		"stop":                  func(_ *testing.T, c *cluster) { c.stop(2) },
		"resign":                func(t *testing.T, c *cluster) { must(t, c.members[2].Resign(t.Context())) },
		"drain":                 func(t *testing.T, c *cluster) { must(t, c.members[2].Drain(t.Context())) },
		"a higher node returns": func(_ *testing.T, c *cluster) { c.members[3].Undrain() },
	}
	for name, handOver := range handovers {
		t.Run(name, func(t *testing.T) {
			tell(t, func(t *testing.T, c *cluster) { // whose judge looks for an overlap
				must(t, c.members[3].Drain(t.Context()))
				c.await(t, 2, timeout/8)
				c.linger.Store(int64(4 * timeout))
				handOver(t, c)
				time.Sleep(5 * timeout)
				c.linger.Store(0)
				if last := c.history()[1:]; len(last) != 2 || last[1].from.Sub(last[0].to) > timeout/8 {
					t.Errorf("the leaders were %v", last)
				}
			})
		})
	}
}

func TestWorkThatOutlastsTheGraceIsNotWaitedFor(t *testing.T) {
	wantError(t, judge(simulate(t, "bully", three, func(t *testing.T, c *cluster) {
		c.config.Grace = 2 * timeout
		c.start(three...)
		c.await(t, 3, 2*timeout)
		c.linger.Store(int64(10 * timeout))
		began := time.Now()
		must(t, c.members[3].Drain(t.Context()))
		left, _ := node.LeaseLeft(c.history()[0].ctx)
		graceOver := time.Now()
		c.await(t, 2, 3*timeout/2)
		if took := graceOver.Sub(began); took < 2*timeout || took > 5*timeout/2 {
			t.Errorf("the grace lasted for %v", took)
		}
		if left < timeout/2 || time.Since(graceOver) < left {
			t.Errorf("the lease had %v left, and the next began after %v", left, time.Since(graceOver))
		}
	})), "two leaders")
}

func TestNoPreemptionKeepsAHealthyHolder(t *testing.T) {
	noPreempt := func(config *node.Config) { config.NoPreempt = true }
	for _, onHolder := range []bool{false, true} {
		tell(t, func(t *testing.T, c *cluster) {
			c.stop(3)
			if onHolder {
				c.restart(2, noPreempt)
			}
			token := c.await(t, 2, 3*timeout)
			for range 3 {
				c.restart(3, func(config *node.Config) { config.NoPreempt = !onHolder })
				time.Sleep(3 * timeout)
			}
			if c.holders()[2] != token || !c.members[3].Status().Leader.Is(2) {
				t.Errorf("the leaders were %v, and 3 has %+v", c.history(), c.members[3].Status())
			}
			c.stop(2)
			c.await(t, 3, timeout/2)
		})
	}
}

func TestNoPreemptionLetsTheHighestWinAColdStart(t *testing.T) {
	for _, algorithm := range algorithms() {
		leaderships := simulate(t, algorithm, three, func(t *testing.T, c *cluster) {
			c.config.NoPreempt = true
			for _, id := range three {
				c.start(id)
				time.Sleep(timeout / 2)
			}
			c.await(t, 3, 2*timeout)
		})
		if len(leaderships) != 1 {
			t.Errorf("%s: the leaders were %v", algorithm, leaderships)
		}
	}
}

func TestANodeThatResignsStandsAgainWhenItsSuccessorGoes(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		if err := c.members[2].Resign(t.Context()); err != node.ErrNotLeading {
			t.Errorf("a follower's Resign gives %v", err)
		}
		must(t, c.members[3].Resign(t.Context()))
		token := c.await(t, 2, timeout/8)
		time.Sleep(10 * timeout)
		if c.holders()[2] != token {
			t.Errorf("the leaders were %v", c.history())
		}
		c.stop(2)
		c.await(t, 3, timeout)
		must(t, c.members[1].Drain(t.Context()))
		must(t, c.members[3].Resign(t.Context()))
		c.await(t, 3, 6*timeout) // for want of any other
	})
}

func TestADrainedNodeVotesAndNeverLeads(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(2)
		must(t, c.members[3].Drain(t.Context()))
		c.await(t, 1, timeout)
		must(t, c.members[1].Drain(t.Context()))
		time.Sleep(10 * timeout)
		if details := c.members[3].Details(); len(c.holders()) > 0 || !details.Drained || details.Unfit != "it is drained" || !details.Ready {
			t.Errorf("the holders are %v, and 3 has %+v", c.holders(), details)
		}
		c.members[3].Undrain()
		c.await(t, 3, timeout)
	})
}

func TestANodeLeadsOnlyWhileItsHealthCheckPasses(t *testing.T) {
	for want, failure := range map[string]func(context.Context) error{
		"its health check fails: no database":               func(context.Context) error { return errors.New("no database") },
		"its health check fails: it took longer than 200ms": func(context.Context) error { time.Sleep(5 * timeout); return nil },
	} {
		tell(t, func(t *testing.T, c *cluster) {
			var sick atomic.Bool
			sick.Store(true)
			c.restart(3, func(config *node.Config) {
				config.HealthInterval, config.Health = timeout, func(ctx context.Context) error {
					if sick.Load() {
						return failure(ctx)
					}
					return nil
				}
			})
			time.Sleep(7 * timeout)
			if len(c.history()) != 2 || c.holders()[2] == 0 {
				t.Errorf("the leaders were %v", c.history())
			}
			sick.Store(false)
			c.await(t, 3, 5*timeout)
			sick.Store(true)
			c.await(t, 2, 5*timeout)
			c.expectLogged(t, want)
		})
	}
}

func TestWithoutPreemptionAFailedCheckCostsTheLeaseThoughItPassesAgain(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		var failures atomic.Int64
		c.restart(3, func(config *node.Config) {
			config.HealthFailures = 1
			config.NoPreempt, config.HealthInterval, config.Health = true, timeout, func(context.Context) error {
				if failures.Swap(0) > 0 {
					return errors.New("it hangs")
				}
				return nil
			}
		})
		must(t, c.members[2].Drain(t.Context()))
		must(t, c.members[1].Drain(t.Context()))
		c.await(t, 3, 3*timeout)
		c.members[2].Undrain()
		c.linger.Store(int64(3 * timeout))
		failures.Store(1)
		c.await(t, 2, 5*timeout)
	})
}

func TestARollingRestartThatWaitsForReadinessKeepsTheLease(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		token := c.holders()[3]
		for range 2 {
			for _, id := range three[:2] {
				c.stop(id)
				c.start(id)
				for began := time.Now(); !c.members[id].Details().Ready; time.Sleep(latency) {
					if time.Since(began) > 2*timeout {
						t.Fatalf("%d is not ready: %+v", id, c.members[id].Details())
					}
				}
			}
		}
		time.Sleep(2 * timeout)
		details := c.members[3].Details()
		if c.holders()[3] != token || details.Term != token || details.LeaseLeft < timeout/2 || details.Peers[1] != (node.PeerDetails{ID: 2, Reachable: true, Connected: true}) {
			t.Errorf("the leaders were %v, and 3 has %+v", c.history(), details)
		}
		c.stop(2, 3)
		time.Sleep(2 * timeout)
		if c.members[1].Details().Ready {
			t.Error("a node that is alone is ready")
		}
	})
}
