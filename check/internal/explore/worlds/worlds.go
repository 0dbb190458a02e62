// Package worlds is the one list of elect's algorithms, and the one place that tells the policies of time apart.
package worlds

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/lease"
	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/model"
	leasemodel "github.com/elect/elect/model/lease"
	timedmodel "github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// Algorithms returns the reference algorithms of all the worlds.
func Algorithms() []model.Algorithm {
	return append(model.Algorithms(), timedmodel.BullyProbe(), leasemodel.Algorithm())
}

// Lookup returns the algorithm with the given name, in any letter case. It also knows
// timed.Program, which has no rules.
func Lookup(name string) (model.Algorithm, error) {
	var names []string
	for _, a := range Algorithms() {
		if strings.EqualFold(a.Name, strings.TrimSpace(name)) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	if name == timed.Name {
		return timed.Program(), nil
	}
	return model.Algorithm{}, fmt.Errorf("unknown algorithm %.40q: the algorithms are %s", name, strings.Join(names, ", "))
}

// Wrap returns a model's world as one to explore. It has no Checker if its policy is none of elect's.
func Wrap(w model.World) explore.World {
	switch w.Policy().(type) {
	case model.Oracle:
		return election.Of(w)
	case timedmodel.Ticks:
		return timed.Of(w)
	case leasemodel.Order:
		return lease.Of(w)
	}
	return explore.World{World: w}
}

// New returns an algorithm's world in a configuration. If the algorithm is not one of
// elect's, the configuration records what a trace needs to be read without it.
func New(a model.Algorithm, c spec.Config) (explore.World, error) {
	if err := admit(a); err != nil {
		return explore.World{}, err
	}
	c.Own = nil
	if _, unknown := Lookup(a.Name); unknown != nil || a.Properties != nil {
		c.Own = &spec.Own{Ring: a.Ring, Halts: a.Halts, Leaderless: a.Leaderless}
		for _, property := range a.Properties {
			c.Own.Properties = append(c.Own.Properties, property.Name)
		}
	}
	w, err := a.World(c)
	return Wrap(w), err
}

func admit(a model.Algorithm) error {
	w := Wrap(model.World{Algorithm: a})
	if w.Checker == nil {
		return errors.New("the policy of time must be nil, timed.Ticks or lease.Order")
	}
	if room := w.About().Room; len(a.Properties) > room {
		return fmt.Errorf("%s has %d properties of its own, and its world takes at most %d", a.Name, len(a.Properties), room)
	}
	if !printable(a.Name) {
		return fmt.Errorf("%.40q cannot name an algorithm", a.Name)
	}
	taken := []spec.Property{"", spec.Converges, spec.NoError, spec.ConvergesInTime}
	for _, property := range a.Properties {
		if slices.Contains(taken, property.Name) || !printable(string(property.Name)) || property.Check == nil {
			return fmt.Errorf("the property %q needs a Check, and a Name of its own", property.Name)
		}
		taken = append(taken, property.Name)
	}
	return nil
}

// printable keeps a name from a trace from steering the terminal.
func printable(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) })
}

// Of returns the world of the algorithm that a configuration names, among those given and
// elect's. That of any other has no rules, and its own properties never fail: it can only
// follow what a trace has recorded.
func Of(c spec.Config, given ...model.Algorithm) (explore.World, error) {
	if i := slices.IndexFunc(given, func(a model.Algorithm) bool { return a.Name == c.Algorithm }); i >= 0 {
		return New(given[i], c)
	}
	if c.Own == nil {
		a, err := Lookup(c.Algorithm)
		if err != nil {
			return explore.World{}, err
		}
		return New(a, c)
	}
	a := model.Algorithm{Name: c.Algorithm, Heartbeats: true, Ring: c.Own.Ring, Halts: c.Own.Halts, Leaderless: c.Own.Leaderless}
	if c.Timing.Latency != 0 {
		a.Time, a.Faults = timedmodel.Ticks{}, timedmodel.Ticks{}.Faults()
	}
	for _, name := range c.Own.Properties {
		a.Properties = append(a.Properties, model.Property{Name: name, Check: func(model.State) error { return nil }})
	}
	return New(a, c)
}

// Playback follows a trace in its own world.
func Playback(trace spec.Trace) (explore.World, []model.State, error) {
	w, err := Of(trace.Config)
	if err != nil {
		return w, nil, err
	}
	states, err := w.Playback(trace)
	return w, states, err
}
