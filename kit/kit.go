// Package kit checks election code as it is written, with goroutines, channels
// and package time, from within go test:
//
//	func TestElection(t *testing.T) {
//		kit.Verify(t, kit.Program[*Node]{
//			Create: func(m *kit.Member) *Node { return NewNode(m.ID, m.IDs, m) },
//			Start:  (*Node).Run,
//			Leader: (*Node).Leader,
//		}, kit.Options{Within: 10 * time.Second})
//	}
//
// The program runs on the clock of testing/synctest, in copies of the test
// binary that end with the check, and all its goroutines with them. Their stacks
// cannot be compared, so a check can fail and is otherwise unknown: it never holds.
// docs/reference/kits.md is the manual.
package kit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/spec"
)

// A Program says how to run one member, which is a T.
type Program[T any] struct {
	// Create makes a member. It must also reset any global variables of the program.
	Create func(*Member) T

	// Start, if set, runs it. It may block for ever. If it returns, the member lives on, unless Options.OneShot is set.
	Start func(T)

	// Leader returns the id that it names, without waiting. Any number that is no member's id means nobody.
	Leader func(T) int

	// Address returns where a member listens, if the program uses connections.
	Address func(id int) string

	// Deprecated: Crashes has no effect. A panic or os.Exit is always a counterexample.
	Crashes bool
}

// create is a creator.
func (p Program[T]) create(m *Member) (start func(), leader func() int) {
	m.address = p.Address
	node := p.Create(m)
	if p.Start != nil {
		start = func() { p.Start(node) }
	}
	return start, func() int { return p.Leader(node) }
}

// Options say what is searched. With none it is a ladder of configurations.
type Options struct {
	// Kinds are the only faults that the ladder has, in the words of elect verify --faults,
	// such as "crash" and "restart". With IDs, each of its configurations has those ids.
	Kinds []string

	IDs      []spec.ID   // the one membership to search
	Faults   spec.Budget // the faults allowed to it
	Cuts     int         // how often a link may be cut
	Stalls   int         // how often a goroutine may be stalled just after a send, so that the reply comes first
	Framings int         // how often a write may be read in pieces, or together with the next

	Winner spec.Winner // who should lead; by default the highest id

	// OneShot is for a program that elects once. A member's process then ends when Start
	// returns, as it would when main does, and counts as naming its last leader.
	OneShot bool

	Latency time.Duration // the longest delay of a message; by default an eighth of the shortest timer

	// Within is how long all may take to agree after the last fault. Without
	// it, a run that never agrees fails only if it comes to a standstill.
	Within time.Duration

	Require []spec.Property // if set, the properties that must hold
	Seed    uint64          // for the schedules, and for the program's random numbers
	MaxTime time.Duration   // for the whole check; by default a ladder takes about a minute
}

// Verify is Check for an ordinary test. A counterexample or an error fails t.
// Otherwise it logs what was searched, which is no proof.
func Verify[T any](t *testing.T, p Program[T], o Options) {
	t.Helper()
	if result, err := Check(t, p, o); err != nil {
		t.Fatal(err)
	} else if result.Verdict == spec.Fails {
		t.Fatal("\n" + result.Text)
	} else {
		t.Log("\n" + result.Text)
	}
}

func (o Options) forVerify() check.VerifyOptions {
	timing := spec.Timing{Latency: o.Latency, Cuts: o.Cuts, Within: o.Within, Punctual: true, Clock: true}
	timing.Offers = spec.Offers{Stalls: o.Stalls, Framings: o.Framings}
	config := spec.Config{IDs: o.IDs, Budget: o.Faults, Winner: o.Winner, Timing: timing}
	options := check.VerifyOptions{Config: config, Faults: o.Kinds, OneShot: o.OneShot, Require: o.Require, Seed: o.Seed}
	options.Time = o.MaxTime
	return options
}

// optionNames turns the advice of a report, which is for the command, into advice for a test.
var optionNames = strings.NewReplacer(
	"use --faults crash,restart", `use Kinds: []string{"crash", "restart"}`,
	"with --winner lowest", "with Winner: spec.Lowest",
	"with --winner any", "with Winner: spec.Any",
	"as in --within 10s", "as in Within: 10 * time.Second",
	"with --max-time", "with MaxTime",
	"--max-time gives", "MaxTime gives",
	"(--seed ", "(seed ",
)

var checked sync.Map // the tests that have called Check

// Check searches for a counterexample, and saves any in a temporary file.
// Each test or subtest may call it once, since it runs that test again to reach
// the program. If ELECT_DEBUG is FILE:ID, it only plays that member's part in
// a saved run, within this process, and skips the rest of the test.
func Check[T any](t *testing.T, p Program[T], o Options) (check.Result, error) {
	if p.Create == nil || p.Leader == nil {
		return check.Result{}, errors.New("a kit.Program needs Create and Leader")
	}
	if slices.ContainsFunc(o.Kinds, func(kind string) bool { return strings.EqualFold(strings.TrimSpace(kind), "pause") }) {
		return check.Result{}, fmt.Errorf("the kit cannot pause a member, whose own clock fires its timers. To pause real processes:\n  %s", chaosCommand)
	}
	if name := os.Getenv(childVariable); name == t.Name() {
		serve(t, p.create, o.OneShot)
	} else if name != "" { // this test only encloses the one that was meant
		return check.Result{Verdict: spec.Unknown}, nil
	} else if run := os.Getenv("ELECT_DEBUG"); run != "" {
		if err := stepThrough(t, p.create, o, run); err != nil {
			return check.Result{}, fmt.Errorf("ELECT_DEBUG takes a saved run and an id, as FILE:ID: %w", err)
		}
		t.Skip("ELECT_DEBUG is set, so nothing was searched")
	}
	if _, again := checked.LoadOrStore(t, true); again {
		return check.Result{}, errors.New("a test can check only one program: give each its own t.Run")
	}

	s := &session{ctx: t.Context(), test: t.Name(), dir: t.TempDir(), seed: o.Seed}
	defer s.close()
	result, err := check.VerifyTimed(t.Context(), func() spec.Process { return s.process() }, o.forVerify())
	result.Text = optionNames.Replace(result.Text)
	if s.err != nil || err != nil {
		return result, cmp.Or(s.err, err)
	}
	if result.Verdict != spec.Fails {
		return result, nil
	}
	result.Text += s.locate(result.Trace) + save(t, *result.Trace)
	if err := needsLateTimers(result); err != nil {
		return check.Result{}, err
	}
	return result, nil
}
