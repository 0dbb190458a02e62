package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/check"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

var (
	two, three = []spec.ID{1, 2}, []spec.ID{1, 2, 3}
	restart    = spec.Config{IDs: two, Budget: spec.Budget{Crashes: 1, Recoveries: 1}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func TestVerdictsUnderEachFault(t *testing.T) {
	const allHold = "single-coordinator holds highest-wins holds converges holds"
	for _, c := range []struct {
		config spec.Config
		method check.Method
		want   string
	}{
		{spec.Config{IDs: []spec.ID{2, 4, 1, 3}}, "", allHold},
		{spec.Config{IDs: three}, "diagrams", "Decision diagrams cover all"},
		{spec.Config{IDs: three}, "partial-order", allHold},
		{spec.Config{IDs: two, Budget: spec.Budget{Crashes: 1}}, "", allHold},
		{spec.Config{IDs: three, Budget: spec.Budget{Drops: 1}}, "", allHold},
		{spec.Config{IDs: two, Budget: spec.Budget{Early: 1}}, "", "single-coordinator fails"},
		{restart, "", "highest-wins fails in 4 steps converges fails in 7 steps"},
	} {
		wantAll(t, must(checker.Explore(t.Context(), c.config, check.Options{Method: c.method})).Text, c.want)
	}
	wantAll(t, must(checker.CountMessages(t.Context(), spec.Config{IDs: two}, true, check.Options{})).Text, "Messages in one election: least")
}

func TestAFaultThatIsNotListedIsRefused(t *testing.T) {
	a := hirschbergSinclair
	a.Faults = []*model.Fault{model.Crashes}
	if _, err := check.For(a).Explore(t.Context(), restart, check.Options{}); err == nil || !strings.Contains(err.Error(), "has no recoveries") {
		t.Error(err)
	}
}

func TestAFailureIsSavedReplayedAndDrawn(t *testing.T) {
	humble := hirschbergSinclair
	humble.Properties = []model.Property{{Name: "one-never-leads", Check: func(s model.State) error {
		if s.Processes[0].Leader.Is(1) {
			return errors.New("1 leads")
		}
		return nil
	}}}
	for property, a := range map[string]model.Algorithm{"single-coordinator": hirschbergSinclair, "one-never-leads": humble} {
		path := filepath.Join(t.TempDir(), "failure.jsonl")
		if err := check.SaveTrace(path, *must(check.For(a).Explore(t.Context(), restart, check.Options{})).Trace); err != nil {
			t.Fatal(err)
		}
		saved := must(os.ReadFile(path))
		wantAll(t, must(check.For(a).Run(path, bytes.NewReader(saved))).Text, "does just this, so it breaks "+property)

		// As elect run and elect show do, which have not got the rules.
		loaded := must(check.Load(t.Context(), 1, check.Log{Name: path, Reader: bytes.NewReader(saved)}))
		var picture strings.Builder
		if err := check.Show(&picture, loaded, check.ShowOptions{Format: "svg"}); err != nil || loaded.Verdict != spec.Fails {
			t.Fatal(loaded.Verdict, err)
		}
		wantAll(t, loaded.Text, "told as recorded", "[Suspect]")
		wantAll(t, picture.String(), property, "PROBE")
	}
	script := "algorithm hirschberg-sinclair\nids 3 1 2\ntimeout 3\nsettle\nexpect 3\n"
	if result := must(checker.Run("script", strings.NewReader(script))); result.Verdict != spec.Holds {
		t.Error(result.Text)
	}
}

func TestItCanBePlayed(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	addresses, ended := make(chan string, 1), make(chan error, 1)
	go func() { ended <- checker.Play(ctx, 0, func(address string) { addresses <- address }) }()
	reply := must(http.Get(<-addresses + "&ids=1,2&do=timeout+2+silence&search="))
	defer reply.Body.Close()
	wantAll(t, string(must(io.ReadAll(reply.Body))), "2 has heard from no leader", "From here it fails")
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

// swallowsAnnouncements never passes on who has won.
func swallowsAnnouncements(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
	out, rule, err := rules(self, ids, from, in)
	if rule == "Follow" {
		out.Send = nil
	}
	return out, rule, err
}

func TestItIsAReferenceForOtherProcesses(t *testing.T) {
	options := check.VerifyOptions{Config: spec.Config{IDs: three}}
	if result := must(checker.Verify(t.Context(), model.Rules(rules).Process, options)); result.Verdict != spec.Holds {
		t.Error(result.Text)
	}
	wantAll(t, must(checker.Verify(t.Context(), model.Rules(swallowsAnnouncements).Process, options)).Text, "this run breaks converges")

	dir := t.TempDir()
	must(checker.WriteSuite(t.Context(), dir, check.SuiteOptions{Config: &options.Config}))
	strict := check.VerifyOptions{Strict: true, Replay: filepath.Join(dir, "hirschberg-sinclair", "coverage-1_2_3.jsonl")}
	wantAll(t, must(checker.Verify(t.Context(), model.Rules(rules).Process, strict)).Text, "Holds")
	wantAll(t, must(checker.Verify(t.Context(), model.Rules(swallowsAnnouncements).Process, strict)).Text, "a reply differs")
}

func TestItRunsInAModuleOfItsOwn(t *testing.T) {
	testenv.NeedsDeep(t)
	const elect = "github.com/elect/elect"
	dir, root := t.TempDir(), must(filepath.Abs("../../.."))
	mod := strings.Replace(string(must(os.ReadFile(filepath.Join(root, "go.mod")))), elect, "example.org/hirschberg", 1)
	for name, content := range map[string][]byte{
		"go.mod":   fmt.Appendf(nil, "%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", mod, elect, root),
		"go.sum":   must(os.ReadFile(filepath.Join(root, "go.sum"))),
		"main.go":  must(os.ReadFile("main.go")),
		"rules.go": must(os.ReadFile("rules.go")),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.Command("go", "run", ".")
	run.Dir = dir
	output, _ := run.CombinedOutput()
	wantAll(t, string(output), "converges holds", "elect show hirschberg-failure.jsonl")
}
