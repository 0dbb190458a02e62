package election

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// A Cost is how many messages an election sends. An election lasts from the
// step that unsettles the world, or from a leaderless start, until it is settled again.
type Cost struct {
	spec.Config            // with the ids in the order of Trace
	Orders      int        `json:"orders"`
	States      int64      `json:"states"`        // in all orders together
	Cut         search.Cut `json:"cut,omitempty"` // what ended a search early, and left all below empty

	Least     *int `json:"least"`     // nil if no election ends
	Most      *int `json:"most"`      // nil if there is no election, or no bound
	Unbounded bool `json:"unbounded"` // the last Repeat steps of Trace can be taken again and again
	Endless   bool `json:"endless"`   // converges fails

	// WithoutRetry is Most among the elections in which no Result timer fires, if only they have a bound.
	WithoutRetry *int `json:"most_without_retry,omitempty"`

	Events []string       `json:"events,omitempty"` // those of Trace, as a script spells them
	Repeat int            `json:"repeat,omitempty"`
	Rules  map[string]int `json:"rules,omitempty"` // what each sends in the election, or in the steps that repeat
	Trace  *spec.Trace    `json:"-"`
	First  int            `json:"-"` // how many of Events come before those that are counted
}

// Count searches every state of w, in each of some orders of its ids.
func Count(ctx context.Context, w model.World, orders [][]spec.ID, options explore.Options) (*Cost, error) {
	if w.Config.Heartbeats {
		return nil, errors.New("messages cannot be counted with heartbeats, which never end")
	}
	if options.Time > 0 { // one limit for all the searches
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Time)
		defer cancel()
	}
	cost, err := count(ctx, w, orders, options, true)
	if err != nil || !cost.Unbounded {
		return cost, err
	}
	patient, err := count(ctx, w, orders, options, false)
	if err != nil {
		return nil, err
	}
	cost.WithoutRetry = patient.Most
	return cost, nil
}

func count(ctx context.Context, w model.World, orders [][]spec.ID, options explore.Options, retries bool) (*Cost, error) {
	cost := &Cost{Config: w.Config, Orders: len(orders)}
	for _, w.Config.IDs = range orders {
		initial, boot, err := w.Boot()
		if err != nil {
			return nil, err
		} else if boot.Fails != "" {
			return nil, errors.New("the cold start does not converge")
		}
		t := newTables(w, initial, new(atomic.Bool))
		result, err := search.Run(ctx, t, search.Options{
			Limits: options.Limits, Progress: options.Progress, Liveness: retries,
			Cost: func(e search.Edge) int {
				if !retries && t.Event(e).Timer == spec.Result {
					return -1
				}
				return int(e.Sent)
			},
		})
		if err != nil {
			return nil, err
		}
		cost.States += result.States
		if result.Cut != "" {
			return &Cost{Config: cost.Config, Orders: len(orders), States: cost.States, Cut: result.Cut}, nil
		}
		found := result.Cost
		cost.Endless = cost.Endless || result.Lasso != nil
		if found.Stretches && found.Least >= 0 && (cost.Least == nil || found.Least < *cost.Least) {
			cost.Least = &found.Least
		}
		if !found.Stretches || cost.Unbounded || found.Most >= 0 && cost.Most != nil && found.Most <= *cost.Most {
			continue
		}
		for _, e := range slices.Concat(found.Prefix, found.Path) {
			boot.Steps = append(boot.Steps, spec.Step{Event: t.Event(e)})
		}
		if err := cost.confirm(w, boot, found); err != nil {
			return nil, fmt.Errorf("the plain model does not confirm the costliest run: %w", err)
		}
	}
	return cost, nil
}

// confirm makes a run the costliest, once the plain model has counted the same.
func (c *Cost) confirm(w model.World, trace spec.Trace, found *search.Cost) error {
	trace, states, err := w.Replay(trace)
	if err != nil {
		return err
	}
	c.Config, c.Trace, c.Events, c.First, c.Rules = w.Config, &trace, explore.Failure(trace).Events, len(found.Prefix), map[string]int{}
	first, sent := trace.Boot+c.First, 0
	for i := first; i < len(trace.Steps); i++ {
		if n := len(trace.Steps[i].Output.Send); n > 0 {
			c.Rules[trace.Steps[i].Rule] += n
			sent += n
		}
		if (i > first || found.Most < 0) && w.Settled(states[i]) {
			return errors.New("it settles on the way")
		}
	}
	c.Most, c.Unbounded = &found.Most, found.Most < 0
	if c.Unbounded {
		c.Most, c.Repeat = nil, len(found.Path)
		if sent == 0 || states[first].Key() != states[len(states)-1].Key() {
			return errors.New("it has no loop that sends")
		}
	} else if sent != found.Most {
		return fmt.Errorf("it sends %d messages, not %d", sent, found.Most)
	}
	return nil
}
