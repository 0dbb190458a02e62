package verify

import (
	"math"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// policies is the one table of what a check does in its own way for each policy of time.
var policies = map[reflect.Type]policy{
	reflect.TypeFor[model.Oracle](): {ways: untimed{}, maxHistory: 200, forkFrom: math.MaxInt, maxDepth: 500, probeShare: 1, rounds: oneRound, needsState: true},
	reflect.TypeFor[timedmodel.Ticks](): {
		ways:       ticks{},
		maxHistory: 5000, // timers keep a process busy for as long as a run is watched
		forkFrom:   20,
		maxDepth:   math.MaxInt,
		probeShare: 8, // a step through a kit is slower, and there are more edges
		requests:   150_000,
		stretch:    4, // most steps only let time pass, or keep watch
		rounds:     rounds,
		ladderTime: 55 * time.Second,

		searchesStart: true, savesPasses: true,
	},
}

type policy struct {
	ways

	maxHistory int // the steps of one process that are followed
	forkFrom   int // from so many steps on, each process of a run has a subject of its own
	maxDepth   int // a search that is deeper, and ten times as deep as the reference's, is given up
	probeShare int // the state is probed this many times less
	requests   int // for one search, at least, if it can cover every run
	stretch    int // a random run is up to 2^stretch times as long

	rounds     []effort      // in which the ladder is climbed
	ladderTime time.Duration // for its searches, unless the options give a time; zero is no limit

	needsState    bool // without "state", a search finds no more than random runs do
	searchesStart bool // a world with no faults has every schedule of the cold start
	savesPasses   bool // a saved run may be the slowest of a pass, and is replayed as it is
}

// ways are a policy's ladder, requirements and horizon. The oracle's are
// in untimed.go, and those of the world with a clock in timing.go.
type ways interface {
	// admit refuses the options that mean nothing here.
	admit(Options) error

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

// words are what a report says in its own way for a policy.
type words struct {
	heading    string // of the table's first column
	assumption string // about the timers
	noElection string // why none ran
	tooLarge   string // what to do about a search that did not fit
	unsettled  string // what to do about a run that had not settled
	neverFired string // about the timers that did not fire
}

// A world can also leave a run to settle. That appends the steps to the trace, marks
// it if it fails, and gives model.ErrStepLimit if the run has done neither.
type world struct {
	explore.World
	settle func(model.State, *spec.Trace) error
}
