package testenv

import (
	"errors"
	"flag"
	"strconv"

	"pgregory.net/rapid"
)

// Rapid is rapid.Check with the given number of cases, more in the deep and the
// long tier, and a fixed seed unless RAPID_SEED or -rapid.seed gives one. It sets
// rapid's flags, so t must not be parallel.
func Rapid(t rapid.TB, cases int, property func(*rapid.T)) {
	t.Helper()
	cases *= ByTier(1, 3, 10)
	seed := flag.Lookup("rapid.seed").Value.String()
	if seed == "0" {
		seed = "1"
	}
	err := errors.Join(
		flag.Set("rapid.seed", seed),
		flag.Set("rapid.nofailfile", "true"),
		flag.Set("rapid.checks", strconv.Itoa(cases)),
	)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
