package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Rapid reads its environment once, so each seed needs a process of its own.
func TestTheSeedIsFixedUnlessOneIsGiven(t *testing.T) {
	if os.Getenv("ELECT_PRINT_DRAWS") != "" {
		Rapid(t, 5, func(t *rapid.T) { fmt.Print(rapid.Uint64().Draw(t, "n"), " ") })
		return
	}
	draws := func(seed string) string {
		cmd := exec.Command(os.Args[0], "-test.run", t.Name())
		cmd.Env = append(os.Environ(), "ELECT_PRINT_DRAWS=1", "RAPID_SEED="+seed)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		line, _, _ := strings.Cut(string(out), "\n")
		return line
	}
	if none, one, other := draws("0"), draws("1"), draws("12345"); none != one || one == other {
		t.Errorf("no seed: %s\nseed 1: %s\nseed 12345: %s", none, one, other)
	}
}
