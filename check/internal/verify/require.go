package verify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

// require fills in what a configuration requires. It returns the policy's search of the reference.
func (v *verifier) require(row *Row, about explore.About) (reference *explore.Report, err error) {
	for _, property := range v.Require {
		if _, checked := row.Properties[property]; !checked {
			return nil, fmt.Errorf("the property %.40q cannot be required here: the properties are %v", property, slices.Sorted(maps.Keys(row.Properties)))
		}
	}
	c := row.Config
	reference, err = v.cache.policy.reference(v, c)
	if err != nil {
		return nil, err
	} else if reference.Ended() != "" {
		row.Cut = reference.Ended() + " in the reference's search"
	}
	safe := v.cache.policy.safe(c)
	for _, property := range about.Properties() {
		required := (safe || property == spec.Converges) && reference.Properties[property].Verdict != spec.Fails
		if v.Require != nil {
			// A run that never converges is late too, but only converges can show one.
			required = slices.Contains(v.Require, property) || property == spec.Converges && c.Timing.Within > 0
		}
		if _, checked := row.Properties[property]; !checked {
			continue
		} else if required || property == spec.NoError || property == spec.ConvergesInTime {
			row.Required = append(row.Required, property)
		} else {
			row.Waived = append(row.Waived, property)
		}
	}
	return reference, nil
}
