package leasefile

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/spec"
)

// Nodes have files like this on their disks, so it must never be changed.
//
//go:embed testdata/version-1
var frozen string

var members = []spec.ID{100, 0, 9}

// open opens a folder whose file holds content, and checks that it still does.
func open(t *testing.T, content string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "term")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(filepath.Dir(path), 0, members)
	if err == nil {
		t.Cleanup(func() { f.Close() })
	}
	if after, _ := os.ReadFile(path); string(after) != content {
		t.Errorf("opening changed %.200q to %.200q", content, after)
	}
	return f, err
}

func sealed(line string) string { return fmt.Sprintf("%s\n%s\n", line, checksum([]byte(line))) }

func TestVersionOneIsReadAndWrittenAsEver(t *testing.T) {
	for _, content := range []string{frozen, "\ufeff\r\n" + strings.ReplaceAll(frozen, "\n", " \r\n\r\n")} {
		f, err := open(t, content)
		if err != nil || f.Term != 41 || f.TimeoutMS != 200 || f.New {
			t.Fatalf("%+v, %v", f, err)
		}
		if err := f.Save(); err != nil {
			t.Fatal(err)
		}
		if written, _ := os.ReadFile(f.path); string(written) != frozen {
			t.Errorf("wrote %q", written)
		}
	}
}

func TestATermOutlastsTheLock(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet made")
	f, err := Open(dir, 9, members)
	if err != nil || !f.New || f.Term != 0 {
		t.Fatalf("%+v, %v", f, err)
	}
	if _, err := Open(dir, 9, members); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second Open gives %v", err)
	}
	f.Term = MaxTerm
	if err := f.Save(); err != nil {
		t.Fatal(err)
	}
	f.Close()
	if f, err = Open(dir, 9, members); err != nil || f.New || f.Term != MaxTerm {
		t.Fatalf("%+v, %v", f, err)
	}
	f.Close()
}

func TestNoDamageGivesAnotherRecord(t *testing.T) {
	data := bytes.TrimSpace([]byte(frozen))
	for i := range data {
		if _, err := parse(data[:i]); err == nil {
			t.Errorf("the first %d bytes pass", i)
		}
		for bit := range 8 {
			flipped := bytes.Clone(data)
			flipped[i] ^= 1 << bit
			if r, err := parse(flipped); err == nil && string((&File{Record: r}).encode()) != frozen {
				t.Errorf("%q gives %v", flipped, r)
			}
		}
	}
}

func TestAFileThatCannotBeUsedIsRefusedByName(t *testing.T) {
	edited := func(old, new string) string {
		line, _, _ := strings.Cut(frozen, "\n")
		return sealed(strings.Replace(line, old, new, 1))
	}
	for _, c := range []struct{ content, want string }{
		{"", "is damaged: it is empty"},
		{strings.Repeat("\x00", 1<<20), "is damaged"},
		{strings.Replace(frozen, "41", "40", 1), "not the checksum"},
		{frozen + frozen, "not the checksum"},
		{sealed("term 41"), "is damaged"},
		{edited(`,"term":41`, ""), "is damaged"},
		{edited("41", "-1"), "is damaged"},
		{edited("41", "18446744073709551615"), "out of range"},
		{sealed(`{"version":3,"term":"of another type"}`), "is of version 3"},
		{edited(`"id":0`, `"id":9`), "belongs to node 9"},
		{edited("100", "101"), "is for the members [0 9 101], not [0 9 100]"},
	} {
		if _, err := open(t, c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200q: got %v, want %q", c.content, err, c.want)
		}
	}
}

func TestAFileThatCannotBeReadIsNotANewOne(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "term"), 0o700); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the first must not keep the lock
		if _, err := Open(dir, 0, members); err == nil || !strings.Contains(err.Error(), "cannot read") {
			t.Errorf("got %v", err)
		}
	}
}

func TestALinkToTheFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	target, _ := filepath.Abs("testdata/version-1")
	if err := os.Symlink(target, filepath.Join(dir, "term")); err != nil {
		t.Skip("needs symbolic links: ", err)
	}
	if _, err := Open(dir, 0, members); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
}
