package linear

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// A step records one operation. The steps given to it happen while it runs.
type step func(*History)

func play(h *History, steps []step) *History {
	for _, s := range steps {
		s(h)
	}
	return h
}

func write(value string, outcome Outcome, during ...step) step {
	return func(h *History) { h.Write(0, 1, value, func() Outcome { play(h, during); return outcome }) }
}

func read(value string, during ...step) step {
	return func(h *History) { h.Read(1, 1, func() (string, error) { play(h, during); return value, nil }) }
}

func leads(node spec.ID, token uint64, during ...step) step {
	return func(h *History) { h.Sight(node, func() (uint64, bool) { play(h, during); return token, token > 0 }) }
}

func TestJudges(t *testing.T) {
	a, b := write("a", Acknowledged), write("b", Acknowledged)
	failedRead := func(h *History) { h.Read(1, 1, func() (string, error) { return "", errors.New("down") }) }
	register, lock := (*History).Register, (*History).Lock
	for _, c := range []struct {
		name  string
		of    func(*History) Case
		want  error
		steps []step
	}{
		{"reads follow writes", register, nil, []step{read(""), a, read("a"), b, failedRead, read("b")}},
		{"a read overlaps a write", register, nil, []step{a, read("a", b)}},
		{"a stale read", register, ErrIllegal, []step{a, b, read("a")}},
		{"a lost write", register, ErrIllegal, []step{a, read("")}},
		{"new and then old", register, ErrIllegal, []step{a, write("b", Acknowledged, read("b"), read("a"))}},
		{"a refused write shows", register, ErrIllegal, []step{write("x", Refused), read("x")}},
		{"an unknown write never shows", register, nil, []step{a, write("x", Unknown), read("a")}},
		{"an unknown write shows late", register, nil, []step{write("x", Unknown), a, read("a"), read("x")}},
		{"an unknown write shows twice", register, ErrIllegal, []step{write("x", Unknown), read("x"), a, read("x")}},
		{"an unknown write shows early", register, ErrIllegal, []step{read("x"), write("x", Unknown)}},

		{"tokens rise", lock, nil, []step{leads(3, 1), leads(2, 0), leads(3, 1), leads(2, 4), leads(2, 5), leads(3, 6)}},
		{"an answer is slow", lock, nil, []step{leads(3, 1), leads(3, 1, leads(2, 2), leads(2, 2))}},
		{"two lead at once", lock, ErrIllegal, []step{leads(3, 1), leads(2, 2), leads(3, 1)}},
		{"two lead behind a slow answer", lock, ErrIllegal, []step{leads(3, 1, leads(2, 2), leads(3, 1))}},
		{"a token falls", lock, ErrIllegal, []step{leads(3, 2), leads(3, 1)}},
		{"a token is used again", lock, ErrIllegal, []step{leads(3, 1), leads(2, 1)}},
	} {
		if got := c.of(play(new(History), c.steps)).Judge(time.Minute); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestTimeoutIsNoPass(t *testing.T) {
	impossible := read("never written")
	for i := range 40 { // all concurrent, so each subset has to be tried
		impossible = write(fmt.Sprint(i), Acknowledged, impossible)
	}
	if got := play(new(History), []step{impossible}).Register().Judge(10 * time.Millisecond); got != ErrNoVerdict {
		t.Errorf("got %v, want %v", got, ErrNoVerdict)
	}
}

func TestUnseenWritesChangeNoVerdict(t *testing.T) {
	verdicts := map[error]int{}
	testenv.Rapid(t, 300, func(t *rapid.T) {
		var steps []step
		for range rapid.IntRange(1, 8).Draw(t, "length") {
			inside := max(0, len(steps)-rapid.IntRange(0, 2).Draw(t, "overlapped"))
			during, value := slices.Clone(steps[inside:]), rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "value")
			kinds := []step{write(value, Unknown, during...), write(value, Acknowledged, during...), read(value, during...)}
			steps = append(steps[:inside], kinds[rapid.IntRange(0, 2).Draw(t, "kind")])
		}
		h := play(new(History), steps)
		whole := Case{model: registerModel, operations: slices.Clone(h.completed)}
		for _, op := range h.unknown {
			op.Return = h.clock.Add(1)
			whole.operations = append(whole.operations, op)
		}
		got, want := h.Register().Judge(time.Minute), whole.Judge(time.Minute)
		verdicts[got]++
		if got != want {
			t.Fatalf("got %v, but %v with every write", got, want)
		}
	})
	if verdicts[nil] == 0 || verdicts[ErrIllegal] == 0 {
		t.Errorf("the verdicts were %v", verdicts)
	}
}
