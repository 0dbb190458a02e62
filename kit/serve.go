package kit

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/elect/elect/spec"
)

const (
	maxGoroutines = 3000            // that a child keeps of discarded members, or has had to look through
	patience      = 4 * time.Second // for one step
)

// A server is the child's end of the adapter protocol.
type server struct {
	requests *bufio.Reader
	replies  *bufio.Writer
	parsed   map[string]spec.Input // most requests come thousands of times
	halves   atomic.Int64          // of steps: it is odd during one
}

// serve answers requests until they end. It does not return.
func serve(t *testing.T, create creator, oneShot bool) {
	// Loggers may hold os.Stdout already, so the file itself is exchanged.
	stdout := *os.Stdout
	*os.Stdout = *os.Stderr
	_, _ = io.WriteString(&stdout, greeting) // the first reply would fail as well
	// Gob numbers types as it first meets them, and the program's bytes must be the same in every child.
	for _, value := range []any{rpc.Request{}, rpc.Response{}} {
		_ = gob.NewEncoder(io.Discard).Encode(value) // it can encode each
	}
	s := &server{requests: bufio.NewReader(os.Stdin), replies: bufio.NewWriter(&stdout), parsed: map[string]spec.Input{}}
	go s.watch()

	failed := t.Failed()
	p := &player{create: create, oneShot: oneShot, next: s.next, places: os.Getenv(placesVariable) != ""}
	p.seed, _ = strconv.ParseUint(os.Getenv(seedVariable), 10, 64) // startChild wrote it
	p.retire = func() { quit(retirement) }
	p.give = func(out spec.Output) {
		if t.Failed() && !failed {
			refuse("a member has called t.Error or t.Fatal, which the check cannot see. Let it panic, for a counterexample.")
		}
		s.give(out)
	}
	p.play(t)
	os.Exit(0)
}

func (s *server) next() (in spec.Input) {
	if s.requests.Buffered() == 0 {
		_ = s.replies.Flush() // if the checker is gone, the read ends the play
	}
	line, err := s.requests.ReadString('\n')
	if err != nil {
		return in
	}
	s.halves.Add(1)
	in, known := s.parsed[line]
	if !known {
		must(in.UnmarshalTimed([]byte(line)))
		s.parsed[line] = in
	}
	return in
}

func (s *server) give(out spec.Output) {
	s.halves.Add(1)
	line, err := out.MarshalTimed()
	must(err)
	_, _ = s.replies.Write(append(line, '\n')) // next would fail as well
}

// watch ends the child if one step goes on and on. It counts its own turns, so
// that the time for which a busy machine leaves the child waiting hardly counts.
func (s *server) watch() {
	const turns = 40
	for last, same := int64(0), 0; same < turns; {
		time.Sleep(patience / turns)
		if now := s.halves.Load(); now == last && now%2 == 1 {
			same++
		} else {
			last, same = now, 0
		}
	}
	refuse("a step did not end in %v.%s", patience, explainHang(allGoroutines()))
}

// quit ends the child with a last word. A panic would be taken for the program's own.
func quit(text string) {
	fmt.Fprintf(os.Stderr, "\n%s\n", text)
	os.Exit(2)
}

// refuse ends the check with an error.
func refuse(format string, args ...any) { quit(refusal + fmt.Sprintf(format, args...)) }

// misuse is refuse for a call that the kit cannot serve, with its place.
func misuse(format string, args ...any) {
	refuse("%s\n%s", fmt.Sprintf(format, args...), goroutine(debug.Stack()).place())
}

func must(err error) {
	if err != nil {
		refuse("%v", err)
	}
}
