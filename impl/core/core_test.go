package core

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/elect/elect/spec"
)

func start(id spec.ID, ids ...spec.ID) spec.Input {
	return spec.Input{Op: spec.OpStart, ID: id, IDs: ids}
}
func fire(t spec.Timer) spec.Input { return spec.Input{Op: spec.OpTimeout, Timer: t} }
func from(id spec.ID, m spec.Message) spec.Input {
	return spec.Input{Op: spec.OpReceive, From: id, Message: m}
}
func back(id spec.ID, m spec.Message) spec.Input {
	return spec.Input{Op: spec.OpUndeliverable, To: id, Message: m}
}
func election(list ...spec.ID) spec.Message { return spec.Message{Kind: spec.Election, List: list} }
func candidacy(id spec.ID) spec.Message {
	return spec.Message{Kind: spec.Election, Candidate: spec.Named(id)}
}
func announcement(winner spec.ID, list ...spec.ID) spec.Message {
	return spec.Message{Kind: spec.Coordinator, Winner: spec.Named(winner), List: list}
}

func TestSteps(t *testing.T) {
	for algorithm, steps := range map[string][]struct {
		in   spec.Input
		want string
	}{
		"bully": {
			{start(9, 10, 0, 9), "answer nobody [{10 ELECTION}]"},
			{from(10, spec.Message{Kind: spec.OK}), "result nobody []"},
			{fire(spec.Result), "answer nobody [{10 ELECTION}]"},
			{fire(spec.Answer), "heartbeat 9 [{0 COORDINATOR}]"},
			{from(0, election()), "heartbeat 9 [{0 OK} {0 COORDINATOR}]"},
			{from(10, spec.Message{Kind: spec.Coordinator}), "silence 10 []"},
			{from(10, spec.Message{Kind: spec.OK}), "silence 10 []"},
			{from(0, election()), "answer nobody [{0 OK} {10 ELECTION}]"},
			{start(0, 0), "heartbeat 0 []"},
		},
		"ring": {
			{start(9, 10, 0, 9), "result nobody [{10 ELECTION([9])}]"},
			{back(10, election(9)), "result nobody [{0 ELECTION([9])}]"},
			{from(0, election(10, 9, 0)), "heartbeat 9 [{10 COORDINATOR(9, [9])}]"},
			{from(0, announcement(10, 10, 0)), "silence 10 [{10 COORDINATOR(10, [10,0,9])}]"},
			{from(0, announcement(0, 0)), "result nobody [{10 ELECTION([9])}]"},
			{start(0, 0), "heartbeat 0 []"},
		},
		"ring-active": {
			{start(9, 10, 0, 9), "result nobody [9] [{10 ELECTION(9)}]"},
			{from(0, candidacy(10)), "result nobody [9 10] [{10 ELECTION(10)}]"},
			{back(10, candidacy(10)), "result nobody [9 10] []"},
			{from(0, candidacy(9)), "silence 10 [] []"},
			{from(0, candidacy(0)), "result nobody [0 9] [{10 ELECTION(9)} {10 ELECTION(0)}]"},
			{start(0, 0), "heartbeat 0 [] []"},
		},
	} {
		p, _ := New(algorithm)
		for i, step := range steps {
			out, err := p.Step(step.in)
			var sent []string
			for _, s := range out.Send {
				sent = append(sent, fmt.Sprintf("{%d %s}", s.To, s.Message))
			}
			if got := fmt.Sprint(out.State, " ", sent); err != nil || got != step.want {
				t.Errorf("%s, step %d: got %q, %v; want %q", algorithm, i, got, err, step.want)
			}
		}
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	if _, err := New("raft"); err == nil {
		t.Error("an unknown algorithm was accepted")
	}
	common := []spec.Input{
		{}, start(1), start(4, 1, 2), start(1, 1, 1), start(-1, -1), fire(0), fire(spec.Silence),
		from(7, election(1)), from(2, election(1)), back(7, election(2)),
	}
	for algorithm, bad := range map[string][]spec.Input{
		"bully":       {back(3, election()), {Op: spec.OpTimeout, TimerName: "answer"}},
		"bully-probe": {back(3, election()), fire(spec.Answer), {Op: spec.OpTimeout, TimerName: "pong"}},
		"ring":        {from(1, election()), from(1, election(1, 1)), from(1, election(7)), from(1, announcement(7, 1)), back(3, candidacy(2))},
		"ring-active": {from(1, election(1)), from(1, candidacy(7)), back(3, candidacy(7))},
	} {
		p, _ := New(algorithm)
		if _, err := p.Step(fire(spec.Silence)); err == nil {
			t.Errorf("%s took a step before its start", algorithm)
		}
		untouched, _ := New(algorithm)
		p.Step(start(2, 1, 2, 3))
		untouched.Step(start(2, 1, 2, 3))
		if algorithm != "bully-probe" { // which ignores what it does not know
			bad = append(bad, from(1, spec.Message{Kind: "ping"}))
		}
		for _, in := range append(bad, common...) {
			if _, err := p.Step(in); err == nil {
				t.Errorf("%s accepted %+v", algorithm, in)
			}
			if got, want := p.(*process).member, untouched.(*process).member; !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: %+v changed %+v to %+v", algorithm, in, want, got)
			}
		}
	}
}
