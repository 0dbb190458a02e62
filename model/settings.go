package model

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// The largest membership, and the largest budget of any one fault.
const (
	maxProcesses = 64
	maxBudget    = 1_000_000
)

// Takes reports whether the algorithm can be searched under a fault.
func (a Algorithm) Takes(f *Fault) bool {
	listed := a.Faults == nil && !f.Offered || slices.Contains(a.Faults, f)
	return listed && slices.Contains(a.Policy().Faults(), f)
}

// Settings returns the names of all that a search of the algorithm heeds: its faults, and then its switches.
func (a Algorithm) Settings() (names []string) {
	for _, f := range table {
		if a.Takes(f) {
			names = append(names, f.Name)
		}
	}
	return append(names, a.Policy().Switches(a)...)
}

// admit refuses a configuration that is out of range, or that sets anything which a
// search would not heed. So a new field of spec.Config is refused until a policy lists it.
func (a Algorithm) admit(c spec.Config) error {
	refuse := func(name string) error {
		return fmt.Errorf("%s has no %s: its settings are %s", a.Name, name, strings.Join(a.Settings(), ", "))
	}
	switches := c
	switches.Algorithm, switches.IDs, switches.Own = "", nil, nil
	Budgets{}.Allow(&switches)
	for _, name := range given(reflect.ValueOf(switches)) {
		if !slices.Contains(a.Policy().Switches(a), name) {
			return refuse(name)
		}
	}
	if len(c.IDs) > maxProcesses {
		return fmt.Errorf("%d processes are too many: the limit is %d", len(c.IDs), maxProcesses)
	}
	for _, f := range table {
		if n := f.In(c); n < 0 || n > maxBudget {
			return fmt.Errorf("%s is %d: a budget must be from 0 to %d", f.Name, n, maxBudget)
		} else if n > 0 && !a.Takes(f) {
			return refuse(f.Name)
		}
	}
	if !slices.Contains([]spec.Winner{"", spec.Highest, spec.Lowest, spec.Any}, c.Winner) {
		return fmt.Errorf("unknown winner %.40q: the winners are highest, lowest, any", c.Winner)
	}
	return spec.CheckIDs(c.IDs)
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// given returns the fields that are set, spelt as flags are: KeepHighest is keep-highest.
func given(settings reflect.Value) (names []string) {
	for field, value := range settings.Fields() {
		switch {
		case value.Kind() == reflect.Struct:
			names = append(names, given(value)...)
		case value.Kind() == reflect.Map:
			for name := range value.Seq() {
				names = append(names, fmt.Sprintf("%.40q", name))
			}
		case !value.IsZero():
			names = append(names, strings.ToLower(wordBoundary.ReplaceAllString(field.Name, "$1-$2")))
		}
	}
	return names
}
