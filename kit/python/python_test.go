package python_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/kit/python"
	"github.com/elect/elect/spec"
)

func TestMain(m *testing.M) {
	os.Unsetenv("PYTHONDONTWRITEBYTECODE") // or each instance compiles the kit again
	os.Exit(m.Run())
}

// install returns a folder with the kit and the examples.
func install(t *testing.T, deep bool) string {
	if deep {
		testenv.NeedsDeep(t)
	}
	if err := exec.Command("python3", "-c", "import sys; sys.orig_argv").Run(); err != nil {
		testenv.Missing(t, "Python 3.10 or later: %v", err)
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("examples")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(folder, "elect_kit.py"), python.Source())
	return folder
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expect(t *testing.T, wrapper string, options check.VerifyOptions, verdict spec.Verdict, words ...string) {
	t.Helper()
	program := check.Program{Command: []string{"python3", wrapper}, ReplyTimeout: time.Minute}
	result, err := check.VerifyProgram(t.Context(), check.Timed, program, options)
	if err != nil || result.Verdict != verdict {
		t.Fatalf("want %v, got %v\n%s", verdict, err, result.Text)
	}
	for _, word := range words {
		if !strings.Contains(result.Text, word) {
			t.Errorf("no %q in:\n%s", word, result.Text)
		}
	}
}

func crashes(k int, ids ...spec.ID) check.VerifyOptions {
	return check.VerifyOptions{Config: spec.Config{IDs: ids, Budget: spec.Budget{Crashes: k}}}
}

func TestTheFileHasEachModuleAndEachNameOnce(t *testing.T) {
	source, seen := python.Source(), map[string]bool{}
	for _, match := range regexp.MustCompile(`(?m)^(?:(?:async )?def |class )?(\w+)(?:\(|:| = )`).FindAllStringSubmatch(source, -1) {
		if seen[match[1]] {
			t.Errorf("two modules define %s", match[1])
		}
		seen[match[1]] = true
	}
	modules, _ := filepath.Glob("elect_kit/[a-z]*.py")
	for _, module := range modules {
		if about, _, _ := strings.Cut(read(t, module)[3:], "."); !strings.Contains(source, "# "+about) {
			t.Errorf("%s is missing", module)
		}
	}
	if len(seen) < 100 || strings.Contains(source, "from .") {
		t.Errorf("the modules are not joined: the file has %d names", len(seen))
	}
}

// small writes a program in which 2 leads while it answers, and returns its path.
func small(t *testing.T, deep bool, each, otherwise string) string {
	path := filepath.Join(install(t, deep), "small.py")
	write(t, path, `import time, elect_kit
class Node:
    leader, count = None, 0
    def ping(self): pass
    def elect(self): self.leader = 1
    def run(self):
        self.leader = 2
        for peer in [p for i, p in elect_kit.peers(2).items() if i == 2]:
            try:
                while True: peer.ping(); time.sleep(1); `+each+`
            except OSError: `+otherwise+`
elect_kit.serve(lambda me, ids: Node(), Node.run, leader=lambda node: node.leader)
`)
	return path
}

func TestAnExceptionIsACounterexample(t *testing.T) {
	expect(t, small(t, false, "pass", "self.elect(1)"), crashes(1, 1, 2), spec.Fails,
		"breaks no-error", `"small.py", line 11, in run`, "TypeError: Node.elect() takes 1 positional argument")
}

func TestAPassSaysThatAProcessOutlivedItsStart(t *testing.T) {
	expect(t, small(t, true, "pass", "self.elect()"), crashes(1, 1, 2), spec.Holds, "lived on when `start` returned")
}

func TestAnUnknownSaysWhatIsInTheWay(t *testing.T) {
	t.Parallel()
	options := crashes(1, 1, 2)
	options.States = 500
	for each, reason := range map[string]string{
		"self.count += 1":             `say ignore=["count"]`,
		"self.count = time.time()":    "small.py:10 reads the clock",
		"self.count = open(__file__)": "cannot see the inside of a TextIOWrapper (node.count)",
	} {
		expect(t, small(t, true, each, "self.elect()"), options, spec.Unknown, reason)
	}
}

func TestEachExampleHoldsAndItsMistakeIsFound(t *testing.T) {
	t.Parallel()
	for _, example := range []struct {
		name, right, wrong string
		crashes            int
		breaks             string
	}{
		{"rpc_bully", "self.announced.wait(RESULT_SECONDS)", "self.announced.wait()", 2, "converges"},
		{"udp_bully", `event == "election":`, `event == "election" and leader is not None:`, 0, "highest-wins"},
		{"asyncio_bully", `return line == b"alive\n"`, `return line == b"alive"`, 1, "highest-wins"},
	} {
		t.Run(example.name, func(t *testing.T) {
			folder := install(t, true)
			wrapper, program := filepath.Join(folder, "check_"+example.name+".py"), filepath.Join(folder, example.name+".py")
			if lines := strings.Count(read(t, wrapper), "\n"); lines > 15 {
				t.Errorf("the wrapper has %d lines", lines)
			}
			expect(t, wrapper, crashes(1, 1, 2, 3), spec.Holds, "No run of the imitation failed")
			write(t, program, strings.Replace(read(t, program), example.right, example.wrong, 1))
			expect(t, wrapper, crashes(example.crashes, 1, 2, 3), spec.Fails, "breaks "+example.breaks)
		})
	}
}

// Each mistake is found by the one kind of fault that it needs.
func TestEachFaultFindsAMistake(t *testing.T) {
	t.Parallel()
	for _, m := range []struct{ name, program, right, wrong, faults, words string }{
		{"ends after a failover", "udp", "follow(me)", "follow(me); sys.exit()", "none", "It ended by itself"},
		{"clears after it sends", "udp", "answered.clear(); send('election', higher)", "send('election', higher); answered.clear()", "stall", "stalled after a send"},
		{"counts on one copy", "udp", "asked.discard(", "asked.remove(", "duplicate", "KeyError"},
		{"counts on the order", "udp", "asked.discard(", "asked.remove(", "reorder", "KeyError"},
		{"counts on each datagram", "udp", "asked.discard(", "asked.remove(", "restart,loss", "KeyError"},
		{"takes a read for a line", "tcp", "reader.readline()", "connection.recv(99)", "framing", "joined or split"},
		{"ignores the end of file", "tcp", "if not line: break", "if not line: continue", "crash", "A thread spins"},
		{"lacks SO_REUSEADDR", "tcp", "socket.SO_REUSEADDR, 1", "socket.SO_REUSEADDR, 0", "restart", "Address already in use"},
	} {
		t.Run(m.name, func(t *testing.T) {
			wrapper := planted(t, m.program, m.right, m.wrong)
			expect(t, wrapper, ladder(m.faults), spec.Fails, m.words)
		})
	}
}

func TestTheProgramsWithoutTheMistakesPass(t *testing.T) {
	t.Parallel()
	expect(t, planted(t, "udp", "", ""), ladder("all"), spec.Holds, "1 duplicate", "1 reordering", "1 stall", "1 drop", "1 pause", "elect chaos")
	expect(t, planted(t, "tcp", "", ""), ladder("restart,framing,stall,cut"), spec.Holds, "1 join or split", "1 cut")
}

func TestAProgramThatNeverReplacesAFrozenLeaderDoesNotPass(t *testing.T) {
	expect(t, planted(t, "tcp", "", ""), ladder("pause"), spec.Unknown, "no process took over")
}

func ladder(faults string) check.VerifyOptions {
	options := crashes(0, 1, 2)
	options.Faults, options.Time = strings.Split(faults, ","), time.Hour
	return options
}

// planted returns the wrapper of a program in testdata, with one change.
func planted(t *testing.T, name, right, wrong string) string {
	folder, text := install(t, true), read(t, "testdata/"+name+".txt")
	if !strings.Contains(text, right) {
		t.Fatalf("%s lacks %q", name, right)
	}
	write(t, filepath.Join(folder, "udp_bully.py"), strings.Replace(text, right, wrong, 1))
	return filepath.Join(folder, "check_udp_bully.py")
}

func TestPytest(t *testing.T) {
	t.Parallel()
	folder := install(t, true)
	pytest := exec.CommandContext(t.Context(), testenv.NeedsProgram(t, "pytest"), "-q", "-p", "no:cacheprovider", "tests")
	pytest.Env = append(os.Environ(), "PYTHONPATH="+folder, "PYTHONPYCACHEPREFIX="+t.TempDir())
	if output, err := pytest.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
