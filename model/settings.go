package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/elect/elect/spec"
)

// Refuse returns an error if c has a setting that is not among those that a world
// searches. They go by the names of their fields in lower case. So a setting that is
// added to spec.Config is refused everywhere until some world lists it.
func Refuse(c spec.Config, searched string) error {
	names := append(strings.Fields(searched), "algorithm", "ids")
	for _, name := range given(reflect.ValueOf(c)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("the world of %s has no setting %q, so it cannot be searched with one", c.Algorithm, name)
		}
	}
	return nil
}

// given returns the names of the fields that are set.
func given(settings reflect.Value) (names []string) {
	for field, value := range settings.Fields() {
		switch {
		case value.Kind() == reflect.Struct:
			names = append(names, given(value)...)
		case !value.IsZero():
			names = append(names, strings.ToLower(field.Name))
		}
	}
	return names
}

// Searched is the settings of the untimed world, for Refuse.
const Searched = "crashes recoveries early drops heartbeats keephighest variants winner calm restartlower blind refusals"
