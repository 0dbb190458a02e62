package kit

import (
	"context"
	"fmt"
	"maps"
	"math/rand"
	"net"
	"net/http"
	"net/rpc"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/spec"
)

const (
	// maxTimers is how many of a member's timers, the earliest, the checker is told of.
	maxTimers = 16

	// releaseTimer ends a stall or a join. It takes no time, so that no deadline is missed
	// because of it, and the checker may still deliver any messages before it.
	releaseTimer = "release"
)

// A creator is a Program without its type. Its start may be nil.
type creator func(*Member) (start func(), leader func() int)

// A player runs members one after another, as the requests of the adapter protocol say.
type player struct {
	create  creator
	seed    uint64
	oneShot bool              // a member's process ends when Start returns
	next    func() spec.Input // the zero Input ends the play
	give    func(spec.Output)

	places bool   // each reply says where the goroutines wait
	retire func() // if set, it has a new process take over, and does not return

	view   *bubbleView
	lives  int
	dumped int // how many goroutines' stacks have been looked at
}

// play gives each life of a member a bubble of its own.
func (p *player) play(t *testing.T) {
	// With one thread, goroutines nearly always run in the same order.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",randseednop=0") // or math/rand ignores its seed
	p.view = viewBubbles(t)
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt) // its first use starts goroutines, which no bubble may own
	stop()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		refuseRealNetwork(allGoroutines())
		return nil, net.ErrClosed
	}}
	// What an init function has registered with a default server cannot be copied, and must stay.
	newMux := reflect.ValueOf(http.DefaultServeMux).Elem().IsZero()
	newServer := reflect.ValueOf(rpc.DefaultServer).Elem().IsZero()
	for in := p.next(); in.Op == spec.OpStart; {
		if p.retire != nil && runtime.NumGoroutine()+p.dumped > maxGoroutines && p.lives > 0 {
			p.retire()
		}
		if newMux {
			http.DefaultServeMux = http.NewServeMux()
		}
		if newServer {
			rpc.DefaultServer = rpc.NewServer()
		}
		p.lives++
		inBubble(t, func() { in = p.live(in) })
	}
}

// A life is one member from its start to its crash.
type life struct {
	*player
	member    *Member
	leader    func() int // nil until Create has returned, and while it is being called; under member.mu
	named     spec.Name
	epoch     time.Time
	timers    map[string]time.Duration // those that the checker knows, and when each is due
	steps     int
	early     bool        // a timer of this step was due before its tick
	releasing bool        // the checker knows releaseTimer
	exited    atomic.Bool // its process has ended
}

// An ending is the request that ends a life. It may come in the middle of a step, so it travels as a panic.
type ending spec.Input

// live returns the request that follows the life.
func (p *player) live(start spec.Input) (following spec.Input) {
	defer func() {
		cause := recover()
		request, ended := cause.(ending)
		if !ended {
			refuse("the kit has failed: %v", cause)
		}
		following = spec.Input(request)
	}()
	// No two processes read the same time, or seeds taken from it would be equal.
	time.Sleep(time.Duration(start.Life*len(start.IDs)+slices.Index(start.IDs, start.ID)) * time.Microsecond)
	l := &life{player: p, member: newMember(start, p.seed), epoch: time.Now(), timers: map[string]time.Duration{}}
	for in := start; ; {
		in = l.exchange(l.step(in))
	}
}

func (l *life) exchange(out spec.Output) spec.Input {
	l.give(out)
	in := l.next()
	if in.Op == spec.OpStart || in.Op == "" {
		panic(ending(in))
	}
	return in
}

// ask interrupts a step with a question, and returns the answer.
func (l *life) ask(question spec.Op) spec.Input {
	return l.exchange(spec.Output{Timed: spec.Timed{Ask: question}})
}

// offer reports whether the checker wants a fault to happen here.
func (l *life) offer(fault spec.EventKind) bool {
	return slices.Contains(l.member.faults, fault) && l.ask(spec.Op(fault)).Choice == 1
}

func (l *life) step(in spec.Input) spec.Output {
	now := l.ask(spec.OpTime).Now // nobody can tell whether the program will read its clock
	var arriving packet
	if in.Op == spec.OpReceive {
		arriving = packetOf(int(in.From), in.Message)
	}
	if l.exited.Load() {
		return spec.Output{Leader: l.named, Send: sendsOf(arriving.rejection())}
	}
	l.early = false
	for _, due := range l.timers {
		l.early = l.early || time.Since(l.epoch) < due && due < now
	}
	// Go fires timers that are due together in a random order. A nanosecond for each step parts most of them.
	l.advance(max(now+time.Duration(l.steps), l.timers[in.TimerName]))
	l.steps++
	switch m := l.member; {
	case l.exited.Load(): // a timer has ended it just now
		m.change(func() { m.outbox = append(m.outbox, arriving.rejection()...) })
	case in.Op == spec.OpStart:
		l.start()
	case in.Op == spec.OpReceive:
		m.change(func() { m.receive(arriving) })
	case in.Op == spec.OpUndeliverable:
		m.change(func() { m.refused(packetOf(int(in.To), in.Message)) })
	case in.TimerName == releaseTimer:
		l.releasing = false
		m.change(m.release)
	default:
		delete(l.timers, in.TimerName)
	}
	l.settle()
	out := l.output()
	if in.Op == spec.OpStart {
		out.Timed.Kit = &spec.Kit{Chaos: chaosCommand}
		out.Timed.Assumes = append(out.Timed.Assumes,
			"Go cannot show its goroutines' stacks, so the kit gives no state.",
			"Races inside one process were searched only by stalls: of the orders of its goroutines, cases and map keys, each step took one.",
			"No timer fired late, but for rounding up to a tick, and no write had to wait.",
			fmt.Sprintf("Random numbers came from the seed %d.", l.seed),
		)
	}
	return out
}

func (l *life) start() {
	m := l.member
	//lint:ignore SA1019 Programs use the global generator, and this is the only way to seed it.
	rand.Seed(m.Rand.Int64())
	http.DefaultTransport = &http.Transport{DialContext: m.DialContext}
	go func() {
		start, leader := l.create(m)
		m.change(func() { l.leader = leader })
		if start != nil {
			start()
			l.exited.Store(l.oneShot)
		}
	}()
}

// advance moves the clock from timer to timer, so that what each one wakes is watched.
func (l *life) advance(to time.Duration) {
	for time.Since(l.epoch) < to && !l.exited.Load() {
		next := to
		if dues := l.view.dues(l.epoch); len(dues) > 0 {
			next = min(to, dues[0])
		}
		time.Sleep(max(1, next-time.Since(l.epoch)))
		l.settle()
	}
}

// settle returns once every goroutine is blocked, and it is decided which of those that have sent are stalled.
func (l *life) settle() {
	m := l.member
	for l.quiesce(); len(m.undecided) > 0; l.quiesce() {
		stall := l.offer(spec.Stall)
		m.change(func() { m.decide(stall) })
	}
}

// quiesce is synctest.Wait, which also looks at whatever blocks and is not durably blocked.
// It sees a goroutine that waits for a real socket, but a dial that is refused at once
// does not always wait.
func (l *life) quiesce() {
	defer synctest.Wait()
	for yields := 1; !l.view.quiet(); yields++ {
		runtime.Gosched()
		if yields%64 != 0 {
			continue
		}
		goroutines := allGoroutines()
		l.dumped += len(goroutines)
		if slices.ContainsFunc(goroutines, goroutine.usesRealNetwork) {
			refuseRealNetwork(goroutines)
		}
		if !waitForMutexes(goroutines) {
			continue
		}
		m := l.member
		if m.delays() { // a stalled goroutine may have the mutex
			m.change(m.release)
			continue
		}
		if l.retire != nil && l.lives > 1 { // so may one of an earlier life, if the mutex is global
			l.retire()
		}
		return
	}
}

// output returns what the goroutines have done.
func (l *life) output() (out spec.Output) {
	m := l.member
	if !l.askLeader() {
		out.Timed.Assumes = []string{"Leader sometimes had to wait, and its last answer stood meanwhile. It should only read a variable."}
	}
	out.Leader = l.named
	if m.hasSent {
		out.Timed.Offers = append(out.Timed.Offers, spec.Stall)
	}
	if l.frame() {
		out.Timed.Offers = append(out.Timed.Offers, spec.Split, spec.Join)
	}
	m.change(func() {
		out.Send, out.Timed.OnCrash = sendsOf(m.outbox), sendsOf(m.closings())
		m.outbox, m.hasSent = nil, false
	})
	if l.exited.Load() {
		out.Send, out.Timed.OnCrash = append(out.Send, out.Timed.OnCrash...), nil
		out.Timed.Crash = true
	}
	out.Timed.Refusals = out.Send != nil
	out.Timed.Early = out.Send != nil && l.early
	if out.Timed.Early {
		out.Timed.Assumes = append(out.Timed.Assumes, "What a timer sent between two ticks was not tried with every delay. A smaller Latency tries others.")
	}
	out.Timed.Cancel, out.Timed.Set = l.changedTimers()
	if l.places && !l.exited.Load() {
		out.Timed.At = waitingLines(allGoroutines())
	}
	return out
}

// askLeader reports whether Leader could answer. It may have to wait for a goroutine that is busy.
func (l *life) askLeader() (answered bool) {
	m, leader := l.member, l.leader
	if leader == nil {
		return true
	}
	l.leader = nil
	go func() {
		id := leader()
		m.mu.Lock()
		defer m.mu.Unlock()
		l.leader, l.named = leader, spec.Name{}
		if slices.Contains(m.ids, id) {
			l.named = spec.Named(spec.ID(id))
		}
	}()
	l.settle()
	return l.leader != nil
}

// frame offers to split or join each write that is about to leave, and reports whether there is one.
func (l *life) frame() (written bool) {
	outbox := l.member.outbox
	slices.SortStableFunc(outbox, byPeer)
	for i := range outbox {
		p := &outbox[i]
		if p.kind != kindData {
			continue
		}
		written = true
		if l.offer(spec.Split) {
			p.Split = (len(p.Bytes) + 1) / 2
		} else {
			p.Join = l.offer(spec.Join)
		}
	}
	return written
}

// changedTimers returns what the checker must hear of the member's timers.
func (l *life) changedTimers() (cancel []string, set map[string]time.Duration) {
	dues := l.view.dues(l.epoch)
	dues = dues[:min(len(dues), maxTimers)]
	if l.exited.Load() {
		dues = nil
	}
	for _, name := range slices.Sorted(maps.Keys(l.timers)) {
		if i := slices.Index(dues, l.timers[name]); i >= 0 {
			dues = slices.Delete(dues, i, i+1)
		} else {
			cancel = append(cancel, name)
			delete(l.timers, name)
		}
	}
	set = map[string]time.Duration{}
	for _, due := range dues {
		wait := (due - time.Since(l.epoch)).Round(100 * time.Microsecond) // without the nanoseconds of the steps
		name := wait.String()
		for n := 2; l.timers[name] != 0; n++ {
			name = fmt.Sprintf("%v #%d", wait, n)
		}
		l.timers[name], set[name] = due, wait
	}
	delays := l.member.delays() && !l.exited.Load()
	if delays && !l.releasing {
		set[releaseTimer] = 0
	} else if l.releasing && !delays {
		cancel = append(cancel, releaseTimer)
	}
	l.releasing = delays
	return cancel, set
}
