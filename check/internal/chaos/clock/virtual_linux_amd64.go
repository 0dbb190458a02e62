package clock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/elect/elect/check/internal/chaos/namespace"
	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/router"
	"github.com/elect/elect/check/internal/chaos/tracer"
	"github.com/elect/elect/spec"
)

type virtual struct {
	*namespace.Hosts
	tracer  *tracer.Tracer
	epoch   time.Time
	seed    uint64
	starts  map[spec.ID]int
	groups  map[spec.ID][]*tracer.Group // on each host
	members map[spec.ID]*tracer.Group   // the last life of each
	timers  tracer.Timers               // of their earlier lives

	woken    bool // something may be able to run
	allQuiet bool // every group has been seen to wait since anything ran
}

// CPUs returns the CPUs on which virtual clocks can run. Runs of elect that
// share a machine begin with different ones.
func CPUs() (cpus []int) {
	var allowed unix.CPUSet
	unix.SchedGetaffinity(0, &allowed)
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	first := os.Getpid() % max(1, len(cpus))
	return slices.Concat(cpus[first:], cpus[:first])
}

// NewVirtual takes over this thread, which must be the one that made the network.
func NewVirtual(ctx context.Context, net network.Network, seed uint64, cpu int) (Virtual, error) {
	hosts, ok := net.(*namespace.Hosts)
	if !ok {
		return nil, errors.New("it needs namespaces")
	}
	v := &virtual{Hosts: hosts, seed: seed, starts: map[spec.ID]int{}, groups: map[spec.ID][]*tracer.Group{}, members: map[spec.ID]*tracer.Group{}}
	v.epoch = time.Unix(time.Now().Unix()+1, 0)
	var err error
	v.tracer, err = tracer.New(ctx, cpu, v.epoch)
	if err != nil {
		return nil, err
	}
	v.Router.Now = v.tracer.Now
	for _, h := range hosts.All {
		h.Binds = func() int { return v.tracer.Binds }
		h.Timeouts = func() router.TCPTimeouts { return v.timeouts(h.ID) }
		h.Woken = func(news bool) { v.touch(h.ID, news) }
	}
	return v, nil
}

func (v *virtual) timeouts(id spec.ID) router.TCPTimeouts {
	if v.members[id] == nil {
		return router.TCPTimeouts{}
	}
	o := v.members[id].TCP
	return router.TCPTimeouts{KeepAlive: o.KeepAlive, Count: int(o.Count), User: time.Duration(o.UserTimeout) * time.Millisecond,
		Idle: time.Duration(o.Idle) * time.Second, Interval: time.Duration(o.Interval) * time.Second}
}

func (v *virtual) touch(id spec.ID, news bool) {
	v.woken = true
	for _, g := range v.groups[id] {
		v.tracer.Touch(g, news)
	}
}

func (v *virtual) Now() time.Time     { return v.epoch.Add(v.tracer.Now()) }
func (v *virtual) Spins() bool        { return v.tracer.Spins() }
func (v *virtual) Written() []string  { return v.tracer.Written }
func (v *virtual) Unserved() []string { return v.tracer.Unserved() }

func (v *virtual) Start(id spec.ID, cmd *exec.Cmd, member bool) (Process, error) {
	if err := v.Enter(id); err != nil {
		return nil, err
	}
	if member {
		v.starts[id]++
		v.timers.Set, v.timers.Expired = v.Timers()
	}
	g, err := v.tracer.Start(cmd, sha256.Sum256(fmt.Append(nil, v.seed, id, v.starts[id], member)))
	if err != nil {
		return nil, err
	}
	if member {
		v.members[id] = g
	}
	v.groups[id] = append(slices.DeleteFunc(v.groups[id], (*tracer.Group).Gone), g)
	v.woken = true
	return virtualProcess{g, v}, nil
}

func (v *virtual) Timers() (set, expired time.Duration) {
	set, expired = v.timers.Set, v.timers.Expired
	for _, g := range v.members {
		set, expired = max(set, g.Timers.Set), max(expired, g.Timers.Expired)
	}
	return set, expired
}

// Step does one event, and waits until all is quiet again.
func (v *virtual) Step(limit time.Time) {
	end := limit.Sub(v.epoch)
	for !v.woken {
		packet, timer := v.Router.Next(), v.tracer.Next()
		next := min(packet, timer)
		switch {
		case !v.allQuiet && min(next, end)-v.tracer.Now() > time.Millisecond:
			v.tracer.SettleAll()
			v.Collect()
			v.allQuiet = true
			return // it may have woken another
		case next > end:
			v.tracer.MoveTo(end)
			return
		case packet <= timer:
			v.tracer.MoveTo(packet)
			v.Router.Fire()
		default:
			v.tracer.Fire()
			v.woken = true
		}
	}
	v.settle()
}

// settle takes several rounds if a host sends to itself, which takes no time.
func (v *virtual) settle() {
	v.allQuiet = false
	for range 100 {
		v.woken = false
		v.tracer.Settle()
		v.Collect()
		if !v.woken {
			return
		}
	}
	v.tracer.MoveTo(v.tracer.Now() + time.Millisecond) // it may go on for ever
	for v.Router.Next() <= v.tracer.Now() {
		v.Router.Fire()
	}
}

func (v *virtual) Ask(try func() bool) {
	v.tracer.BeginAsking()
	for range 5 { // to connect, to send, to read, and to free a server with one thread
		replied := try()
		v.Collect()
		if v.woken {
			v.settle()
		}
		if replied {
			break
		}
	}
	v.tracer.Asking = false
}

func (v *virtual) Await(match func(*network.Message) bool) {
	v.Router.Await(match)
	v.tracer.AfterSend = nil
	if match == nil {
		return
	}
	v.tracer.AfterSend = func(g *tracer.Group) (hold bool) {
		v.Collect()
		if m := v.Caught(); m != nil && v.members[m.From] == g {
			v.tracer.AfterSend = nil
			return true
		}
		return false
	}
}

func (v *virtual) Stall(d time.Duration) bool { return v.tracer.HoldSender(d) }

type virtualProcess struct {
	*tracer.Group
	clock *virtual
}

// Kill leaves the packets with which the kernel closes its sockets on their way.
func (p virtualProcess) Kill() {
	if !p.Gone() {
		p.Group.Kill()
		p.clock.Collect()
	}
}

func (p virtualProcess) Resume() {
	p.Group.Resume()
	p.clock.woken = true
}

func (p virtualProcess) News() (ran, printed bool) {
	ran, printed = p.Stirred, p.Wrote
	p.Stirred, p.Wrote = false, false
	return ran, printed
}

func (p virtualProcess) Ended() (bool, error) {
	switch status, ended := p.Group.Ended(); {
	case status.Signaled():
		return true, fmt.Errorf("signal: %v", status.Signal())
	case status.ExitStatus() != 0:
		return true, fmt.Errorf("exit status %d", status.ExitStatus())
	default:
		return ended, nil
	}
}
