package verify

import (
	"fmt"
	"math/rand/v2"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// A policy is all that a check does in its own way for one policy of time. The oracle's
// is in untimed.go, and that of the world with a clock in timing.go.
type policy interface {
	traits() traits

	// ladder returns the default configurations, and what they share with one that the options choose.
	ladder(v *verifier) (base spec.Config, rungs []spec.Config, err error)

	// safe reports whether safety can be asked for under a configuration's faults.
	safe(spec.Config) bool

	// reference returns a search that says what else cannot be asked for, and by whose size the subject's is limited.
	reference(*verifier, spec.Config) (*explore.Report, error)

	// world returns the world of a configuration around the subject, with only runs that can really happen.
	world(*cache, spec.Config) (world, error)

	// reply returns a subject's output without what this world does not read.
	reply(spec.Output) spec.Output

	// schedules returns the ways to draw a run, where a search cannot end.
	schedules(runner) []func(*rand.Rand) (run, error)

	// deadline returns a configuration in which a run that had not settled may be a failure, if there is one.
	deadline(*verifier, spec.Config) (spec.Config, bool)

	// provide gives a configuration what the subject has turned out to ask of the world,
	// and reports whether that was anything. err is how the check ended without it.
	provide(c *cache, config *spec.Config, err error) bool

	// conclude adds to a report that has its verdict. The row is the one that fails, if any does.
	conclude(v *verifier, failed *Row)

	words(*Report) words
}

// traits are the numbers and switches of a policy.
type traits struct {
	maxHistory int // the steps of one process that are followed
	forkFrom   int // from so many steps on, each process of a run has a subject of its own
	maxDepth   int // a search that is deeper, and ten times as deep as the reference's, is given up
	probeShare int // the state is probed this many times less
	requests   int // for one search, at least, if it can cover every run
	stretch    int // a random run is up to 2^stretch times as long

	inRounds      bool // the ladder is climbed several times, with growing effort, and has a time limit
	needsState    bool // without "state", a search finds no more than random runs do
	searchesStart bool // a world with no faults has every schedule of the cold start
	savesPasses   bool // a saved run may be the slowest of a pass, and is replayed as it is
}

// words are what a report says in its own way for a policy.
type words struct {
	heading    string // of the table's first column
	assumption string // about the timers
	noElection string // why none ran
	tooLarge   string // what to do about a search that did not fit
	unsettled  string // what to do about a run that had not settled
	neverFired string // about the timers that did not fire
}

func policyOf(a model.Algorithm) (policy, error) {
	switch a.Policy().(type) {
	case model.Oracle:
		return untimed{}, nil
	case timedmodel.Ticks:
		return ticks{}, nil
	}
	return nil, fmt.Errorf("%s is no election, so no process can be checked against it", a.Name)
}

// A world can also leave a run to settle. That appends the steps to the trace, marks
// it if it fails, and gives model.ErrStepLimit if the run has done neither.
type world struct {
	explore.World
	settle func(model.State, *spec.Trace) error
}
