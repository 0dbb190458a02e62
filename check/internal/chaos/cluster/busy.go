package cluster

import (
	"errors"
	"time"
)

// BusyLag is a delay of the harness that shows a busy machine. The processes and their packets
// may then have been delayed too. That is a fault which no schedule has, so it must fail no program.
const BusyLag = 100 * time.Millisecond

// ErrBusy ends a scenario whose failure may be the machine's.
var ErrBusy = errors.New("the machine was too busy to tell: elect itself was delayed, so the processes and their packets may have been too")

// maxRestarts is how often the deadline begins again on a busy machine.
const maxRestarts = 3

func (c *Cluster) noteLag(lag time.Duration) {
	c.found.Lag = max(c.found.Lag, lag)
	if lag >= BusyLag {
		c.busy = c.clock.Now()
	}
}
