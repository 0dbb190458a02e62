package soak

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

// A mistake is a statement that is put at the start of one of the node's functions.
type mistake struct {
	name            string
	file, function  string
	statement, want string
	long            bool // it takes too many faults for the deep tier
}

var mistakes = []mistake{
	{"the guard does not know when the lease ends", "internal/child/job_unix.go", "func (j Job) deadline(", "return never, nil", twoCommands, false},
	{"the guard sees only the command's own group", "internal/child/process_linux.go", "func descendants(", "return nil", twoCommands, false},
	{"nothing wakes a guard that is stopped", "internal/child/guard_linux.go", "func (w waker) set(", "return", twoCommands, true},
	{"the command's child outlives a guard that is killed", "internal/child/death_linux.go", "func (d *deathSignals) add(", "return nil", twoCommands, false},
	{"a handover does not wait for the command", "cmd/elect/node_command.go", "func (c *leaderCommand) lead(", "go c.job(ctx, config).Run(ctx); return", twoCommands, false},
	{"tokens have no floor", "impl/node/fence.go", "func floorAt(", "return 0", tokenFalls, true},
	{"new members do not wait for the old", "impl/node/members.go", "func setMembers(", "promise = leasefile.Stopped", twoCommands + "|" + tokenFalls, true},
}

// buildPlanted builds elect with all the mistakes, of which the variable MISTAKE
// turns one on. The source files stay as they are.
func buildPlanted(t *testing.T) string {
	root, _ := filepath.Abs("../../..")
	sources := map[string]string{}
	for _, m := range mistakes {
		path := filepath.Join(root, m.file)
		if sources[path] == "" {
			source, _ := os.ReadFile(path)
			sources[path] = strings.Replace(string(source), "import (", `import (plantedOS "os";`, 1)
		}
		before, after, found := strings.Cut(sources[path], "\n"+m.function)
		if !found {
			t.Fatalf("%s has no %s", m.file, m.function)
		}
		planted := fmt.Sprintf("{\nif plantedOS.Getenv(%q) == %q { %s }\n", "MISTAKE", m.name, m.statement)
		sources[path] = before + "\n" + m.function + strings.Replace(after, "{\n", planted, 1)
	}
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replaced := map[string]string{}
	for path, source := range sources {
		replaced[path] = write(filepath.Base(path), source)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
	return build(t, "-overlay", write("overlay.json", string(overlay)))
}

func TestPlantedMistakesFailTheSoak(t *testing.T) {
	testenv.NeedsDeep(t)
	elect := buildPlanted(t)
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			if m.long {
				testenv.NeedsLong(t)
			}
			t.Parallel()
			r := plan{Elect: elect, Seed: 1, Faults: 5000, Mistake: m.name}.run(t)
			t.Logf("after %d faults, %s", r.Counts["faults"], r.Failure)
			if !regexp.MustCompile(m.want).MatchString(r.Failure) {
				t.Errorf("want the failure %q\n%s", m.want, r.Story)
			}
		})
	}
}
