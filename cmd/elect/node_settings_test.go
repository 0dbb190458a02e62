package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// settle returns the flags that a node has with this file, and then its command.
func settle(t *testing.T, file string, args ...string) string {
	path := filepath.Join(t.TempDir(), "node.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := nodeCommand()
	if err := cmd.ParseFlags(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	command, err := applySettings(cmd, cmd.Flags())
	if err != nil {
		return err.Error()
	}
	var set []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "config" {
			set = append(set, flag.Name+"="+flag.Value.String())
		}
	})
	return fmt.Sprintf("%s %q", strings.Join(set, " "), command)
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const plain = "id: 010\npeers:\n  10: a:1\n  2: '[::1]:2'\ncluster: no\nno-preempt: true\ncommand: [work, 'a b', 1.0]\n"
	const want = `id=010 peers=10=a:1,2=[::1]:2 cluster=no no-preempt=true ["work" "a b" "1.0"]`
	for _, file := range []string{
		plain,
		"\ufeff# ours\r\n---\r\n" + strings.ReplaceAll(plain, "\n", "  \r\n\r\n") + "log:\r\n---\r\n",
		"\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		strings.Replace(plain, "no-preempt: true", "NO_PREEMPT: Yes", 1),
		`{"id": "010", "peers": ["10=a:1", "2=[::1]:2"], "cluster": "no", "--no-preempt": true, "command": ["work", "a b", 1.0]}`,
	} {
		if got := settle(t, file); got != want {
			t.Errorf("%q gives %s", file, got)
		}
	}
}

func TestBadSettingsAreNamedWithTheirLine(t *testing.T) {
	for file, want := range map[string]string{
		"id: 1\nfence: true":               `node.yaml:2: "fence" is not a setting`,
		"id: 1\n\nID: 2":                   "node.yaml:3: id is set on line 1 too",
		"timeout: 200":                     `node.yaml:1: invalid argument "200" for "--timeout"`,
		"fenced: perhaps":                  `node.yaml:1: invalid argument "perhaps"`,
		"fenced: '#'":                      `node.yaml:1: invalid argument "#"`,
		"command: work --fast":             "node.yaml:1: command is a list",
		"health: [a, b]":                   "health takes one value",
		"peers: [{id: 1}]":                 "peers has a line",
		"peers:\n\t1: a:1":                 `line 2 has "\t"`,
		"id:\u00a01\nlog: x":               `line 1 has "\u00a0"`,
		"config: other.yaml":               "not a setting",
		"\nid=1\nfenced=true":              "node.yaml:2: a setting is a name, a colon",
		"id: 1\nlog: 'x":                   "line 2",
		strings.Repeat("#", maxSettings+1): "over the limit",
	} {
		if got := settle(t, file); !strings.Contains(got, want) {
			t.Errorf("%.40q gives %s, want %s", file, got, want)
		}
	}
}

func TestAFlagOverridesTheEnvironmentAndThatTheFile(t *testing.T) {
	t.Setenv("ELECT_ID", "2")
	t.Setenv("ELECT_TLS_CA", " from-env\r\n")
	t.Setenv("ELECT_LOG", "")
	if got := settle(t, "id: 1\ntls-ca: from-file\nlog: steps", "--id", "3"); got != "id=3 log=steps tls-ca=from-env []" {
		t.Error(got)
	}
	t.Setenv("ELECT_TIMEOUT", "soon")
	if got := settle(t, ""); !strings.HasPrefix(got, `ELECT_TIMEOUT: invalid argument "soon"`) {
		t.Error(got)
	}
	if got := withoutSettings([]string{"ELECT_TLS_CA=x", "ELECT_DEEP=1"}); !slices.Equal(got, []string{"ELECT_DEEP=1"}) {
		t.Error(got)
	}
}

func TestSetMembers(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"1,2 1=a --term 7", 0, "at term 7.\nStart node 1 with the new --peers.\n"},
		{"1,2 2=b --term 8 --force", 0, "at term 8"},
		{"1,3 1=a 2=b 3=c", 0, "The folders of [1 2 3] are now for the members [1 3], at term 8.\n"},
		{"1,3 2=b", 0, "Start node 2 with its old --peers."},
		{"1,4,5 1=a", 2, "the new nodes [4 5] alone are a majority"},
		{"1,4,5 1=a --prepared", 0, "Start node 1"},
		{"1,3 4=d", 2, "node 4 is not among the members [1 3], and has no data file"},
		{"1,3 1=c", 2, "belongs to node 3"},
		{"1,3 1=a 3=a", 2, "repeats"},
		{"1,1 1=a", 2, "given twice"},
		{"1,3 a", 2, "is not ID=DIR"},
	} {
		if stdout, stderr, status := elect(t.Context(), "", strings.Fields("node set-members "+c.args)...); status != c.status || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%s: status %d, want %d and %q in\n%s%s", c.args, status, c.status, c.want, stdout, stderr)
		}
	}
}
