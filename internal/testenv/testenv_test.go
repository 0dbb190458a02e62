package testenv

import (
	"fmt"
	"strings"
	"testing"
)

// A recorder keeps the first way in which a test would have ended.
type recorder struct {
	testing.TB
	ended string
}

func (r *recorder) Skip(args ...any)  { r.end("skipped: ", args) }
func (r *recorder) Fatal(args ...any) { r.end("failed: ", args) }

func (r *recorder) end(how string, args []any) {
	if r.ended == "" {
		r.ended = how + fmt.Sprint(args...)
	}
}

func TestATestThatCannotRunSaysWhy(t *testing.T) {
	absent := func(t testing.TB) { NeedsProgram(t, "no-such-program") }
	for _, c := range []struct {
		variable string
		need     func(testing.TB)
		want     string
	}{
		{"", NeedsDeep, "skipped: it is in the deep tier"},
		{"ELECT_STRICT", NeedsDeep, "skipped: it is in the deep tier"},
		{"ELECT_DEEP", NeedsDeep, ""},
		{"ELECT_LONG", NeedsDeep, ""},
		{"ELECT_DEEP", NeedsLong, "skipped: it is in the long tier"},
		{"ELECT_LONG", NeedsLong, ""},
		{"", absent, "skipped: it needs no-such-program on the PATH"},
		{"ELECT_STRICT", absent, "failed: it needs no-such-program on the PATH"},
	} {
		for _, name := range []string{"ELECT_DEEP", "ELECT_LONG", "ELECT_STRICT"} {
			t.Setenv(name, "")
		}
		if c.variable != "" {
			t.Setenv(c.variable, "1")
		}
		r := &recorder{TB: t}
		c.need(r)
		if !strings.HasPrefix(r.ended, c.want) || (r.ended == "") != (c.want == "") {
			t.Errorf("with %q: got %q, want %q", c.variable, r.ended, c.want)
		}
	}
}
