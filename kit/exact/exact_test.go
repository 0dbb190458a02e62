// The kit reads the source of a test's package, so the line that it must refuse has a package of its own.
package exact

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/kit"
	"github.com/elect/elect/spec"
)

// sleeper names 2 if its sleep of a second is over.
func sleeper(isOver func(began time.Time) bool) kit.Program[*atomic.Int64] {
	return kit.Program[*atomic.Int64]{
		Create: func(*kit.Member) *atomic.Int64 { return new(atomic.Int64) },
		Start: func(leader *atomic.Int64) {
			began := time.Now()
			time.Sleep(time.Second)
			if isOver(began) {
				leader.Store(2)
			}
		},
		Leader: func(leader *atomic.Int64) int { return int(leader.Load()) },
	}
}

var pair = kit.Options{IDs: []spec.ID{1, 2}, Latency: 100 * time.Millisecond}

func TestAProgramThatNeedsALateTimerIsRefusedAndNotFailed(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	result, err := kit.Check(t, sleeper(func(began time.Time) bool { return time.Since(began) > time.Second }), pair)
	for _, want := range []string{"no verdict", "exact_test.go:", "Write them with >=", "this run breaks converges", "elect show"} {
		if result.Verdict == spec.Fails || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got the verdict %q and: %v", want, result.Verdict, err)
		}
	}
}

func TestTheAdviceMendsIt(t *testing.T) {
	kit.Verify(t, sleeper(func(began time.Time) bool { return time.Since(began) >= time.Second }), pair)
}
