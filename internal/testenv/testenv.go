// Package testenv says which tests run here. There are three tiers: the plain
// one, the deep one (ELECT_DEEP=1), and the long one (ELECT_LONG=1), which
// includes the deep one. Only tests import it.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Deep reports whether the deep tier runs.
func Deep() bool { return os.Getenv("ELECT_DEEP") != "" || Long() }

// Long reports whether the long tier runs.
func Long() bool { return os.Getenv("ELECT_LONG") != "" }

// ByTier returns the size of a sweep of seeds or cases in the tier that runs.
func ByTier[T any](plain, deep, long T) T {
	if Long() {
		return long
	} else if Deep() {
		return deep
	}
	return plain
}

// NeedsDeep skips a test that is too slow for the plain tier, or starts real processes.
func NeedsDeep(t testing.TB) {
	t.Helper()
	if !Deep() {
		t.Skip("it is in the deep tier: set ELECT_DEEP=1")
	}
}

// NeedsLong skips a test that is too slow for the deep tier.
func NeedsLong(t testing.TB) {
	t.Helper()
	if !Long() {
		t.Skip("it is in the long tier: set ELECT_LONG=1")
	}
}

// NeedsProgram returns the path of a program, or ends the test as Missing does.
func NeedsProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s on the PATH", name)
	}
	return path
}

// Missing skips a test because the machine lacks what the arguments describe.
// With ELECT_STRICT=1, which .ci/run sets, the test fails instead.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := "it needs " + fmt.Sprintf(format, args...)
	if os.Getenv("ELECT_STRICT") != "" {
		t.Fatal(reason + " (ELECT_STRICT is set, so it may not be skipped)")
	}
	t.Skip(reason)
}
