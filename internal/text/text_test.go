package text

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAByteOrderMarkSelectsTheEncoding(t *testing.T) {
	for data, want := range map[string]string{
		"":                      "",
		"é":                     "é",
		"\ufeffé":               "é",
		"\xff\xfe\xe9\x00":      "é",
		"\xfe\xff\x00\xe9":      "é",
		"\xff\xfe\xe9\x00\x41":  "é\ufffd",
		"\xe9 is left as it is": "\xe9 is left as it is",
	} {
		if got := string(Decode([]byte(data))); got != want {
			t.Errorf("%q gives %q, want %q", data, got, want)
		}
	}
}

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	if err := os.WriteFile(path, []byte("\ufeffone\r\ntwo\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadFile(path, 13); got != "one\ntwo\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := ReadFile(path, 12); err == nil || !strings.Contains(err.Error(), "over the limit of 12 B") {
		t.Errorf("past the limit: %v", err)
	}
	for _, path := range []string{dir, filepath.Join(dir, "absent")} {
		if _, err := ReadFile(path, 10); err == nil || strings.Contains(err.Error(), dir) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
