package settings

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

func show(v *Value) string {
	var items []string
	for _, item := range v.Items {
		items = append(items, show(item))
	}
	joined := strings.Join(items, " ")
	shown := map[Kind]string{Null: "null", Text: v.Text, List: "[" + joined + "]", Table: "{" + joined + "}"}[v.Kind]
	return strings.TrimPrefix(v.Key+"="+shown, "=")
}

// read returns the settings of a file with their lines, or else the error.
func read(t *testing.T, format Format, source string) string {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("f", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	var shown []string
	err := Read("f", format, 1<<20, func(v *Value) error {
		shown = append(shown, fmt.Sprint(v.Line, ":", show(v)))
		if v.Name() == "bad" {
			return errors.New("refused")
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(shown, " ")
}

type example struct {
	format       Format
	source, want string
}

func TestValuesKeepTheirTextAndLine(t *testing.T) {
	const want = "2:a=3.10 3:b=[x 16] 4:c={d=true}"
	const inJSON = "{\n\t\"a\": 3.10,\n\t\"b\": [\"x\", 16],\n\t\"c\": {\"d\": true}}"
	for _, c := range []example{
		{YAML, "\ufeff# ours\r\na: 3.10\r\nb: [x, 16]\r\nc:\r\n  d: true", want},
		{TOML, "\ufeff# ours\r\na = 3.10\r\nb = ['x', 0x1_0]\r\n[c]\r\nd = true", want},
		{TOML, "\na = 3.10\nb = ['x', 16]\nc.d = true", want},
		{TOML, "\na = 3.10\nb = ['x', 16]\nc = {d = true}", want},
		{YAML, inJSON, want},
		{TOML, "\xff\xfe" + strings.Join(strings.Split(inJSON, ""), "\x00") + "\x00", want},
		{YAML, `{"a": "\/\ud83d\ude00\u00e9\\\"\t", "b": null}`, "1:a=/😀é\\\"\t 1:b=null"},
		{YAML, "a: &x 010\n---\nb: *x\nc:", "1:a=010 3:b=010 4:c=null"},
		{TOML, "a = '''\r\nx\r\n'''", "1:a=x\n"},
		{TOML, "", ""},
	} {
		if got := read(t, c.format, c.source); got != c.want {
			t.Errorf("%q gives %q, want %q", c.source, got, c.want)
		}
	}
}

func TestAnErrorHasItsPlace(t *testing.T) {
	for _, c := range []example{
		{YAML, "a: 1\nbad: 2", "f:2: refused"},
		{YAML, "a_b: 1\n--A-B: 2", "f:2: a-b is set on line 1 too"},
		{YAML, "{\"a\": 1,\n\"a\": 2}", "f:2: a is set on line 1 too"},
		{YAML, "\n[1]", "f:2: settings in JSON are one object"},
		{YAML, "{\"a\": \"\xe9\"}", "f: yaml: "},
		{YAML, "{\n// ours\n\"a\": \"\\/\": 1}", "f:2: it is not valid JSON"},
		{TOML, "{\n\"a\": 1,\n}", "f:3: it is not valid JSON"},
		{TOML, "a =\u00a01", `f:1: unexpected character U+00C2 'Â' at start of value (line 1 has "\u00a0"`},
		{TOML, "a = 1\na = 2", "f:2: key a is already defined"},
		{TOML, "\na = 2s", "f:2: "},
		{TOML, "\na = 99999999999999999999", "f:2: "},
		{TOML, "\n[[env]]", "f:2: a table has one pair"},
	} {
		if got := read(t, c.format, c.source); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q gives %q, want %q", c.source, got, c.want)
		}
	}
}

func TestAFilePastALimitIsRefusedCheaply(t *testing.T) {
	nested := func(open, end string, n int) string { return strings.Repeat(open, n) + "1" + strings.Repeat(end, n) }
	for _, c := range []example{
		{TOML, "a = " + nested("{a=", "}", 9000), "limit of 8 levels"},
		{TOML, "a = " + nested("[", "]", 9000), "limit of 8 levels"},
		{TOML, "a = " + nested("[", "]", 400_000), "nest"},
		{TOML, strings.Repeat("a.", 20_000) + "a = 1", "limit of 8 levels"},
		{TOML, "[" + strings.Repeat("a.", 20_000) + "a]", "limit of 8 levels"},
		{TOML, "a = [" + strings.Repeat("1,", maxValues) + "]", "limit of 10000 values"},
		{YAML, `{"a": ` + nested("[", "]", 9000) + "}", "limit of 8 levels"},
		{YAML, "a: " + nested("[", "]", 9000), "limit of 8 levels"},
		{YAML, "a: &a [*a]", "limit of 8 levels"},
		{YAML, strings.Repeat("#", 1<<20+1), "over the limit of 1.0 MiB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := read(t, c.format, c.source)
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(got, c.want) || used > 64 {
			t.Errorf("%.20q gives %.200q after allocating %d MiB, want %q", c.source, got, used, c.want)
		}
	}
}
