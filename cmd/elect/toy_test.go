package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// An insertion puts text into a source file, after a marker.
type insertion struct{ file, after, text string }

// The toy algorithm is added as docs/internals/architecture.md says, and two faults as package model says.
var insertions = []insertion{
	{"../../model/algorithm.go", "return []Algorithm{\n", `{Name: "toy", Rules: toyRules, RuleNames: []string{"Defer"}},`},
	{"../../impl/core/core.go", "return []Algorithm{\n", `{Name: "toy", create: newToy},`},

	{"../../model/fault.go", "lists them.\nvar (\n", `
		Bursts = row(Fault{Name: "bursts", One: "burst", Many: "bursts", Usage: "allow K links to lose all their messages"})
		Resets = row(Fault{Name: "resets", One: "reset", Many: "resets", Usage: "allow K processes to start again at once"})`},
	{"../../model/kernel.go", "linkFaults = []*Kind{\n", `onLink(Kind{
		Name: "burst", Spends: Bursts, Says: "{message} from {p} to {q} is lost, with all that follows it",
		Apply: func(d *Draft, m Move) { d.ChangeLink(m.Link, KeepStreams, 0) },
	}),`},
	{"../../model/kernel.go", "upFaults = []*Kind{\n", `NewKind(Kind{
		Name: "reset", Spends: Resets, Says: "{p} is reset",
		Apply: func(d *Draft, m Move) { d.Give(m.P, Cause{By: ByStart, N: 1}) },
	}),`},
}

// extended builds elect from an overlay of its source, and returns a function that runs it and wants some output.
func extended(t *testing.T) (program string, wants func(t *testing.T, args string, output ...string)) {
	dir := t.TempDir()
	files := map[string]string{"../../model/toy.go": "testdata/toy/rules.go", "../../impl/core/toy.go": "testdata/toy/core.go"}
	for _, in := range insertions {
		source := in.file
		if files[in.file] != "" {
			source = files[in.file]
		}
		before, after, found := strings.Cut(mustRead(t, source), in.after)
		if !found {
			t.Fatalf("%s lacks %q", in.file, in.after)
		}
		files[in.file] = filepath.Join(dir, filepath.Base(in.file))
		overwrite(t, files[in.file], before+in.after+in.text+"\n"+after)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": files})
	overwrite(t, filepath.Join(dir, "overlay.json"), string(overlay))
	program = filepath.Join(dir, "elect.exe")
	output, err := exec.Command("go", "build", "-ldflags=-s", "-overlay", filepath.Join(dir, "overlay.json"), "-o", program, ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program, func(t *testing.T, args string, wanted ...string) {
		t.Helper()
		cmd := exec.Command(program, strings.Fields(args)...)
		cmd.Dir = dir
		output, _ := cmd.CombinedOutput()
		for _, want := range wanted {
			if !strings.Contains(string(output), want) {
				t.Errorf("%s lacks %q:\n%s", args, want, output)
			}
		}
	}
}

func TestExtending(t *testing.T) {
	startsProcesses(t)
	program, wants := extended(t)
	t.Run("an algorithm", func(t *testing.T) {
		wants(t, "check --help", "toy|bully")
		wants(t, "check toy --save f.jsonl --show f.svg", "converges           fails in 1 step")
		wants(t, "run f.jsonl", "The reference does just this")
		wants(t, "traces toy -n 3 --out suite", "Wrote")
		wants(t, "verify toy --strict --replay f.jsonl -- "+program+" adapter toy", "Holds")
	})
	t.Run("a fault of a process", func(t *testing.T) {
		wants(t, "check --help", "--resets")
		wants(t, "check ring-active --resets 1 --save g.jsonl --show g.svg", "1 crash", "1 reset", "is reset", "fails in")
		wants(t, "run g.jsonl", "is reset")
		wants(t, "check bully --resets 1 --diagrams", "there is no method")
		wants(t, "check bully --resets 1 --messages", "messages are counted")
		wants(t, "check bully-probe --resets 1", "1 reset", "Searched all 7,964 states")
		wants(t, "check lease --resets 1 --crashes 0", "1 reset", "Searched all")
	})
	t.Run("a fault of a link", func(t *testing.T) {
		wants(t, "check bully --bursts 1 --save h.jsonl --show h.svg", "with all that follows it")
		wants(t, "run h.jsonl", "with all that follows it")
		wants(t, "check bully-probe --bursts 1 --diagrams", "1 burst", "Decision diagrams")
		wants(t, "check lease --bursts 1", "1 burst", "Searched all")
	})
}
