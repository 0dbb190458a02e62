package kit

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

// The examples' tests are behind a build tag, since each takes seconds. An overlay plants the mistake.
func TestEachExampleFailsOnlyWithItsMistake(t *testing.T) {
	testenv.NeedsDeep(t)
	for _, c := range []struct{ mistake, file, right, wrong, breaks string }{
		{"a candidate waits for the result for ever", "calls/bully.go", "case <-time.After(resultWait):", "", "converges"},
		{"a candidate sends no OK", "channels/bully.go", `m.Kind == "election":`, `m.Kind == "election" && !candidate:`, "single-coordinator"},
		{"a dead successor is not skipped", "tcp/ring.go", "continue", "return", "converges-in-time"},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			dir, file := t.TempDir(), filepath.Join(startDir, "examples", c.file)
			test := func(flags ...string) (string, error) {
				command := exec.Command("go", append([]string{"test", "-v", "-count=1", "-vet=off", "-tags=example"}, flags...)...)
				command.Dir, command.Env = filepath.Dir(file), append(os.Environ(), "TMPDIR="+dir)
				text, err := command.CombinedOutput()
				return string(text), err
			}
			if text, err := test(); err != nil || !strings.Contains(text, "Unknown: ") {
				t.Errorf("as it is written: %v\n%s", err, text)
			}

			if c.breaks == "converges-in-time" && !testenv.Long() { // its run is long, and slow to shorten
				t.Skip("it passes as it is written, and its mistake is in the long tier: set ELECT_LONG=1")
			}
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
			replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{file: planted}})
			if os.WriteFile(planted, []byte(strings.Replace(string(source), c.right, c.wrong, 1)), 0o666) != nil || os.WriteFile(overlay, replace, 0o666) != nil {
				t.Fatal("the overlay could not be written")
			}
			text, _ := test("-overlay", overlay)
			contains(t, text, "--- FAIL", "ELECT_DEBUG=", "breaks "+c.breaks+".")
		})
	}
}
