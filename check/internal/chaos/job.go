package chaos

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/check/internal/chaos/host"
	"github.com/elect/elect/check/internal/chaos/namespace"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/proxy"
	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/check/internal/chaos/search"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/spec"
)

// A job is one schedule on a fresh cluster. Its Options have the seed, hold, deadline, network and clock that it is to use.
type job struct {
	Options
	Name, Text   string // of the schedule
	Dir, Scratch string
	CPU          int
	Alone        bool // it is the only run that was asked for, so its timeline is kept for a picture
	Stretch      bool // the deadline grows with the program's timers

	// A step of the search that cannot be taken is left out, and its run ends at the first violation.
	Searching bool
}

// An observation is what a job saw.
type observation struct {
	cluster.Findings
	Failure     *cluster.Failure
	Doubt       string // why it shows nothing, if it does not
	Error       string // that is not the program's
	Misfit      string
	UseProxies  bool
	SharedFile  string
	Timeline    []timeline.Entry // if anything looks wrong, or the job is Alone
	Line        int              // of the last step that was begun
	LeftOut     []int            // lines
	Points      map[int][]search.Point
	Interrupted bool
}

func (j job) steps() ([]schedule.Step, error) {
	steps, _, err := schedule.Parse(j.Name, j.Text, j.IDs, j.Hold)
	return steps, err
}

func (j job) connect(config cluster.Config) (network.Network, error) {
	switch j.Network {
	case namespaces:
		return namespace.New(j.IDs, j.Scratch, j.Seed, j.Clock == virtualClock)
	case proxies:
		return proxy.NewNetwork(j.IDs, config.Shared())
	}
	return proxy.NewNetwork(j.IDs, nil)
}

// play runs the job in this process.
func (j job) play(ctx context.Context, clients func(context.Context, string, map[spec.ID]Addresses)) (seen observation) {
	err := j.observe(ctx, clients, &seen)
	switch {
	case seen.Failure != nil:
	case errors.Is(err, cluster.ErrNoEffect), errors.Is(err, cluster.ErrMissed), errors.Is(err, cluster.ErrBusy):
		seen.Doubt = err.Error()
	case err != nil && ctx.Err() != nil:
		seen.Interrupted = true
	case err != nil:
		seen.Error = err.Error()
	}
	return seen
}

func (j job) observe(ctx context.Context, clients func(context.Context, string, map[spec.ID]Addresses), seen *observation) error {
	config, err := j.program()
	if err != nil {
		return err
	}
	config.Dir, config.Stretch, config.Sparing = j.Dir, j.Stretch, j.Searching && !j.overlapFails()
	steps, err := j.steps()
	if err != nil {
		return err
	}
	net, err := j.connect(config)
	if err != nil {
		return err
	}
	defer net.Close()
	var virtual func() (clock.Virtual, error)
	if j.Clock == virtualClock {
		virtual = func() (clock.Virtual, error) { return clock.NewVirtual(ctx, net, j.Seed, j.CPU) }
	}
	c, err := cluster.New(ctx, config, net, virtual)
	if err != nil {
		return err
	}
	stopClients := j.startClients(ctx, clients, net)
	err = j.performAll(c, steps, seen)
	stopClients()
	if c.Over() && ctx.Err() == nil {
		seen.Misfit, seen.UseProxies = net.Misfit()
	}
	findings, cause := c.Close()
	seen.Findings, seen.SharedFile = findings, sharedFile(findings.Written, j.Dir)
	err = cmp.Or(cause, err)
	seen.Failure, _ = errors.AsType[*cluster.Failure](err)
	if j.Alone || j.failures(*seen) != nil {
		seen.Timeline = c.Timeline()
	}
	return err
}

func (j job) startClients(ctx context.Context, clients func(context.Context, string, map[spec.ID]Addresses), net network.Network) (stop func()) {
	if clients == nil {
		return func() {}
	}
	members := map[spec.ID]Addresses{}
	for _, id := range j.IDs {
		ports := net.Peer(id, id).Ports
		members[id] = Addresses{host.Address(ports[0]), host.Address(ports[1]), host.Address(ports[2])}
	}
	var running sync.WaitGroup
	playing, end := context.WithCancel(ctx)
	running.Go(func() { clients(playing, j.Name, members) })
	return func() {
		end()
		running.Wait()
	}
}

// A mark is the end of the last step before a settle.
type mark struct {
	line, messages int
	at             time.Duration
}

func (j job) performAll(c *cluster.Cluster, steps []schedule.Step, seen *observation) error {
	var last *mark
	missed := false // and so the steps up to the next settle have lost their purpose
	seen.Points = map[int][]search.Point{}
	for _, step := range steps {
		if c.Over() {
			break
		}
		seen.Line = step.Line
		missed = missed && step.Verb != "settle"
		err := cluster.ErrMissed
		if !missed {
			err = perform(c, step)
		}
		switch {
		case err != nil && !j.Searching:
			return &lines.Error{File: j.Name, Line: step.Line, Err: err}
		case err != nil:
			seen.LeftOut = append(seen.LeftOut, step.Line)
			missed = errors.Is(err, cluster.ErrMissed)
		case !j.Searching:
		case step.Verb != "settle":
			_, count := c.Messages()
			last = &mark{step.Line, count, c.Elapsed()}
		default:
			if failure := c.Violation(j.overlapFails()); failure != nil {
				return failure
			}
			last.notePoints(c, seen.Points)
			last = nil
		}
	}
	return nil
}

func (m *mark) notePoints(c *cluster.Cluster, points map[int][]search.Point) {
	if m != nil {
		last, count := c.Messages()
		points[m.line] = search.Points(last[max(0, len(last)-(count-m.messages)):], m.at, c.In(cluster.Down))
	}
}
