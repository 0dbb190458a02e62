package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestASetUpFileGivesWhatTheCommandLineDoesNot(t *testing.T) {
	f := chaosFlags{setup: filepath.Join(t.TempDir(), "s.toml")}
	f.Env, f.Files = map[string]string{}, map[string]string{}
	os.WriteFile(f.setup, []byte("\ufeffcommand = ['./a', 7]\r\nWinner = 'any'\r\nids = [9, 2]\r\nsave_dir = 'out'\r\n[env]\r\nN = 1\r\n[files]\r\n'a.yml' = '''\r\nid: {id}\r\n'''"), 0o600)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	winner, ids, saveDir := flags.String("winner", "", ""), flags.String("ids", "", ""), flags.String("save-dir", "", "")
	flags.Set("winner", "lowest")
	err := f.readSetup(flags)
	got := []any{err, f.Command, *winner, *ids, *saveDir, f.Env["N"], f.Files["a.yml"]}
	if want := []any{nil, []string{"./a", "7"}, "lowest", "9,2", filepath.Join(f.WorkDir, "out"), "1", "id: {id}\n"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABadSetUpFileIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	const program = "command = ['true']\npattern = '(.)'\n"
	for text, want := range map[string]string{
		"":                                  "the file is empty",
		"version = 2":                       "a later elect",
		"\nhold = 2s":                       "s.toml:2: ",
		"hold = 2":                          "missing unit",
		"hold = ['1s']":                     "no list",
		"winer = 'any'":                     "winer: there is no such setting",
		"command = './server --id 1'":       "a list of words",
		"env = ['A=1']":                     "must be a table",
		"[env]\nmajority = true":            "must stand above the first table",
		"[files]\na.conf = ''":              "needs quotes",
		program + "[files]\n'../a' = ''":    "outside {dir}",
		program + "[schedules]\n'a/b' = ''": "no name for a schedule",
		program + "[schedules]\nmine = '''\nstart all\nkill 9\nsettle'''": "mine:2: 9 is not among the ids",
	} {
		os.WriteFile("s.toml", []byte(text), 0o600)
		if stdout, stderr, status := elect(t.Context(), "", "chaos", "--setup", "s.toml"); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%q: status %d, and %q lacks %q", text, status, stderr, want)
		}
	}
}
