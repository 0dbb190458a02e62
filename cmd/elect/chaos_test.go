//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestChaosRefusesBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-n 2":                          "from 3 to 16",
		"--ids 1,2,2":                   "given twice",
		"--scenario flood":              `unknown scenario "flood"`,
		"--pattern (.) python3 -u a.py": `such as "python3", goes after --`,
		"--deadline 30":                 "as 30s",
		"--pattern (.) -- A=1 true":     "variables with --env",
		"--faults flood":                "the kinds are crash, restart",
		"--clock atomic":                "virtual or real",
		"--clock virtual --direct":      "it needs namespaces",
		"--max-time 0s":                 "above zero",
		"--pattern (.) --starts-agreed --winner any -- true": "the first leader",
		"--pattern (.) -- true {ip+1}":                       "{ip+1} is no placeholder",
		"--repeat 0":                                         "above zero",
		"--winner any":                                       "--winner needs a command",
		"--network cloud":                                    "namespaces or proxies",
		"--setup absent.toml":                                "absent.toml: no such file",
		"--schedule absent":                                  "absent: no such file",
		"--pattern (.) --winner best -- true":                "highest, lowest or any",
		"--pattern (.) --env A -- true":                      "NAME=VALUE",
		"--pattern (.) --name boss -- true":                  `--name gives "boss" for each of [1 2 3]`,
		"--status {addr} --ask true -- true":                 "not both",
		"--hold 0":                                           "above zero",
		"--deadline 2h":                                      "at most an hour",
		"--rounds -1":                                        "from 1 to 10000",
		"random":                                             "after --scenario",
		"--algorithm paxos":                                  "bully or ring",
		"--pattern (.)":                                      "--pattern needs a command",
		"--algorithm ring -- true":                           "not both",
		"-- true":                                            "--status",
		"--pattern ( -- true":                                "missing closing )",
		"--pattern leader -- true":                           "needs a group",
		"--pattern (.) --field a -- true":                    "do not go with a pattern",
		"--pattern (.) --fenced -- true":                     "a group for the token",
		"--status {addr} -- true":                            "is not like http://",
		"--status {addr} --token term -- true":               "--token needs --fenced",
		"--pattern (.) -- true {prot}":                       "{prot} is no placeholder",
		"--pattern (.) --peer {dir} -- {peers}":              "{dir} is no placeholder",
	} {
		if stdout, stderr, status := elect(t.Context(), "", strings.Fields("chaos "+args)...); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, and %q lacks %q", args, status, stderr, want)
		}
	}
}

func TestThereIsNoKitForJavaScript(t *testing.T) {
	if stdout, stderr, status := elect(t.Context(), "", "kit", "JavaScript"); status != 2 || stdout != "" || !strings.Contains(stderr, "elect chaos --pattern") {
		t.Errorf("status %d: %s", status, stderr)
	}
}

func TestChaosCopiesABinaryFileUnharmed(t *testing.T) {
	t.Chdir(t.TempDir())
	const binary = "\xff\xfe{id}\r\n\x00{nothing}"
	os.WriteFile("data.bin", []byte(binary), 0o600)
	os.WriteFile("notes.txt", []byte("\ufeffport {id+4999}\r\n"), 0o600)
	_, stderr, status := elect(t.Context(), "", "chaos", "--direct", "--scenario", "cold-start", "--hold", "20ms", "--deadline", "1m", "--keep", "kept",
		"--file", "data.bin", "--file", "notes.txt", "--stdin", "3", "--pattern", `boss=(\d+)`, "--", "sh", "-c", "read -r top; echo boss=$top; read -r _")
	copied, _ := os.ReadFile("kept/cold-start/2/data.bin")
	filled, _ := os.ReadFile("kept/cold-start/2/notes.txt")
	if status != 0 || string(copied) != binary || string(filled) != "port 5001\n" {
		t.Errorf("status %d, %q and %q: %s", status, copied, filled, stderr)
	}
}

func TestChaosDrawsASingleRunThatPasses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.svg")
	stdout, stderr, status := elect(t.Context(), "", "chaos", "--ids", "0,10,9", "--scenario", "quick-restart", "--show", path,
		"--direct", "--hold", "20ms", "--deadline", "1m", "--pattern", `boss=(\d+)`, "--", "sh", "-c", "echo boss=10; read -r _")
	if status != 0 || !strings.Contains(mustRead(t, path), "quick-restart: passed") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

// Its program has no timeout to miss.
func TestChaosPrintsJSON(t *testing.T) {
	stdout, stderr, status := elect(t.Context(), "", "chaos", "--json", "--ids", "0,10,9", "--scenario", "quick-restart,split-and-heal",
		"--direct", "--hold", "20ms", "--deadline", "1m", "--pattern", `boss=(\d+)`, "--", "sh", "-c", "echo boss=10; read -r _")
	var report struct {
		Version        int
		Verdict, Clock string
		Scenarios      []struct {
			Result string
			Phases []struct {
				Faults    []string
				Leader    int
				Converged bool
			}
		}
	}
	err := json.Unmarshal([]byte(stdout), &report)
	if err != nil || status != 3 || report.Version != 1 || report.Clock != "real" || report.Verdict != "unknown" || !strings.Contains(stderr, "quick-restart: passed") {
		t.Fatalf("status %d, %v\n%s%s", status, err, stdout, stderr)
	}
	phase := report.Scenarios[0].Phases[1]
	if !phase.Converged || phase.Leader != 10 || strings.Join(phase.Faults, ",") != "kill 10,start 10" || report.Scenarios[1].Result != "skipped" {
		t.Error(stdout)
	}
}
