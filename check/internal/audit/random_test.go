package audit

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

func TestEveryRunOfTheModelPasses(t *testing.T) {
	var shown, wanted int
	testenv.Rapid(t, 100, func(t *rapid.T) {
		r := drawRun(t, 6, rapid.SampledFrom([]int{40, 100, 250}).Draw(t, "steps"))
		report := must(auditFiles(r.Config.Algorithm, r.files(t)...))
		if report.Verdict != spec.Holds || report.Steps != len(r.entries) || report.Warnings != nil {
			t.Fatal(report.Text())
		}
		shown, wanted = shown+checkWindow(t, r, report), wanted+min(len(r.entries), windowSteps)
	})
	t.Logf("the windows have %d of %d steps", shown, wanted)
	if shown < wanted*4/5 {
		t.Error("too many begin late")
	}
}

// checkWindow requires a trace that can be played, whose steps are a stretch of
// each process's log. It returns how many those are.
func checkWindow(t *rapid.T, r run, report *Report) (steps int) {
	if _, _, err := worlds.Playback(*report.Trace); err != nil {
		t.Fatal(err)
	}
	window, lines := run{World: r.World}, func(r run, p spec.ID) []byte { return r.text(r.of(p))[len(r.text(nil)):] }
	for _, step := range report.Trace.Steps[report.Trace.Boot:] {
		if p, acted := step.Process.ID(); acted {
			window.entries = append(window.entries, spec.LogEntry{Process: p, Input: step.Input, Output: step.Output})
		}
	}
	for _, p := range r.Config.IDs {
		if all, part := lines(r, p), lines(window, p); !bytes.Contains(all, part) || report.Fault == nil && !bytes.HasSuffix(all, part) {
			t.Fatalf("the window has\n%s\nand the log has\n%s", part, all)
		}
	}
	return len(window.entries)
}

// A kill can truncation any line, after its messages were sent or before.
func TestATruncatedLogNeverFails(t *testing.T) {
	testenv.Rapid(t, 150, func(t *rapid.T) {
		r := drawRun(t, 4, 40)
		victim := rapid.SampledFrom(r.Config.IDs).Draw(t, "victim")
		lost := rapid.SampledFrom([]int{1, 1, 2, 5}).Draw(t, "lines lost")
		var files [][]byte
		var rest []spec.LogEntry
		for _, p := range r.Config.IDs {
			entries := r.of(p)
			file := r.text(entries)
			if p == victim {
				end := len(entries) // of its first life, or of its last
				if k := slices.IndexFunc(entries[1:], func(e spec.LogEntry) bool { return e.Input.Op == spec.OpStart }); k >= 0 && rapid.Bool().Draw(t, "restarts") {
					end, rest = k+1, entries[k+1:]
				}
				if end <= lost {
					t.Skip()
				}
				whole, truncated := r.text(entries[:end-lost]), r.text(entries[:end-lost+1])
				file = truncated[:rapid.IntRange(len(whole)+1, len(truncated)-2).Draw(t, "length")]
				if rest != nil {
					file = append(file, r.text(rest)...)
				}
			}
			files = append(files, file)
		}
		report := must(auditFiles(r.Config.Algorithm, files...))
		if len(report.Warnings) != 1 || report.Verdict == spec.Fails || lost == 1 && rest == nil && report.Verdict != spec.Holds {
			t.Fatal(report.Text())
		}
		if _, _, err := worlds.Playback(*report.Trace); err != nil {
			t.Fatal(err)
		}
	})
}

// Some changes give the logs of another possible run, so a plain search says which.
func TestAChangedRunPassesJustIfItIsPossible(t *testing.T) {
	outcomes := map[string]int{}
	testenv.Rapid(t, 600, func(t *rapid.T) {
		r := drawRun(t, 4, 22)
		r.mutate(t)
		report := must(auditFiles(r.Config.Algorithm, r.files(t)...))
		follows := r.followsRules()
		possible := follows && r.hasSchedule()
		if want := map[bool]spec.Verdict{true: spec.Holds, false: spec.Fails}[possible]; report.Verdict != want {
			t.Fatalf("want %s, and got\n%s%s", want, report.Text(), r.text(r.entries))
		}
		checkWindow(t, r, report)
		outcomes[fmt.Sprintf("rules %t, messages %t", follows, possible)]++
	})
	t.Log(outcomes)
	if len(outcomes) != 3 {
		t.Error("some outcome never arose")
	}
}

func TestAWrongOutputIsBlamedOnItsLine(t *testing.T) {
	testenv.Rapid(t, 150, func(t *rapid.T) {
		r := drawRun(t, 5, 40)
		e := &r.entries[rapid.IntRange(0, len(r.entries)-1).Draw(t, "entry")]
		want := e.Output
		spoil(t, &e.Output, r.Config.IDs)
		files := r.files(t)
		report := must(auditFiles(r.Config.Algorithm, files...))
		f := report.Fault
		if f == nil || f.Expected == nil || !f.Expected.Matches(want) || !f.Got.Matches(e.Output) {
			t.Fatal(report.Text())
		}
		line := bytes.Split(files[f.File[0]-'1'], []byte("\n"))[f.Line-1]
		if !bytes.Contains(r.text([]spec.LogEntry{*e}), line) {
			t.Fatalf("%v is %s", f.Place, line)
		}
		if steps := report.Trace.Steps; !report.AtFault || !steps[len(steps)-1].Output.Matches(e.Output) {
			t.Fatal("the window does not end with the fault")
		}
	})
}

// spoil changes an output in a way that its peers could notice.
func spoil(t *rapid.T, out *spec.Output, ids []spec.ID) {
	p := rapid.SampledFrom(ids).Draw(t, "id")
	out.Send = slices.Clone(out.Send)
	switch how := rapid.IntRange(0, 4).Draw(t, "spoil"); {
	case how == 0 && !out.Leader.Is(p):
		out.Leader = spec.Named(p)
	case how == 1:
		out.Timers ^= spec.Armed(spec.Result)
	case how == 2 && len(out.Send) > 0:
		out.Send = out.Send[1:]
	case how == 3 && len(out.Send) > 0 && out.Send[0].To != p:
		out.Send[0].To = p
	default:
		out.Send = append(out.Send, spec.Send{To: p, Message: spec.Message{Kind: spec.OK}})
	}
}

// mutate changes what follows the first starts. Mostly it then lets each process
// follow the rules again, so that only the messages can give the change away.
func (r *run) mutate(t *rapid.T) {
	first := len(r.Config.IDs)
	pick := seeded(rapid.Uint64().Draw(t, "places"))
	i, j := first+pick(len(r.entries)-first), first+pick(len(r.entries)-first)
	switch e := r.entries[i]; pick(5) {
	case 0:
		r.entries = slices.Delete(r.entries, i, i+1)
	case 1:
		r.entries = slices.Insert(r.entries, j, e)
	case 2:
		r.entries[i], r.entries[j] = r.entries[j], e
	case 3:
		r.entries[i].Input = r.entries[j].Input
		r.entries[i].Input.ID = e.Process
	case 4:
		r.entries[i].Input.From, r.entries[i].Input.To = r.Config.IDs[pick(first)], r.Config.IDs[pick(first)]
	}
	if pick(4) > 0 {
		r.replay(func(e *spec.LogEntry, out spec.Output, _ bool) { e.Output = out })
	}
}

// replay gives visit what the rules make of each entry, and whether its input can come.
func (r run) replay(visit func(e *spec.LogEntry, out spec.Output, fits bool)) {
	for _, p := range r.Config.IDs {
		process, armed := r.Rules.Process(), spec.Armed()
		for i := range r.entries {
			if e := &r.entries[i]; e.Process == p {
				out, err := process.Step(e.Input)
				out.State = ""
				visit(e, out, err == nil && (e.Input.Op != spec.OpTimeout || armed.Has(e.Input.Timer)))
				armed = out.Timers
			}
		}
	}
}

func (r run) followsRules() bool {
	follows := true
	r.replay(func(e *spec.LogEntry, out spec.Output, fits bool) { follows = follows && fits && out.Matches(e.Output) })
	return follows
}

// hasSchedule tries every interleaving of the logs, and every send that a message can be.
func (r run) hasSchedule() bool {
	type point struct {
		taken             [4]int
		arrived, returned [4][4]int
	}
	ids := r.Config.IDs
	var logs [][]spec.LogEntry
	for _, p := range ids {
		logs = append(logs, r.of(p))
	}
	seen := map[point]bool{}
	var search func(at point, left int) bool
	search = func(at point, left int) bool {
		if left == 0 || seen[at] {
			return left == 0
		}
		seen[at] = true
		for p, log := range logs {
			if at.taken[p] == len(log) {
				continue
			}
			in, next := log[at.taken[p]].Input, at
			next.taken[p]++
			var from, to, used int
			var cursor *int
			switch in.Op {
			case spec.OpReceive:
				from, to, used = slices.Index(ids, in.From), p, 1
				cursor = &next.arrived[from][to]
			case spec.OpUndeliverable:
				from, to = p, slices.Index(ids, in.To)
				cursor = &next.returned[from][to]
			default:
				if search(next, left-1) {
					return true
				}
				continue
			}
			var sent []spec.Send
			for _, e := range logs[from][:at.taken[from]] {
				sent = append(sent, e.Output.Send...)
			}
			sent = slices.DeleteFunc(sent, func(s spec.Send) bool { return s.To != ids[to] })
			for k := *cursor; k < len(sent); k++ {
				*cursor = k + used
				if sent[k].Message.Equal(in.Message) && search(next, left-1) {
					return true
				}
			}
		}
		return false
	}
	return search(point{}, len(r.entries))
}
