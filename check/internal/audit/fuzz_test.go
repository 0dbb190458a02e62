package audit

import (
	"reflect"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/spec"
)

func FuzzTheTwoParsersAgree(f *testing.F) {
	for _, line := range []string{oneStarts, twoReminds, twoBeats, ringOneAlone, entry(1, receive(2, `{"kind":"election","candidate":2}`), 0, "result")} {
		if _, ok := new(parser).plain([]byte(line)); !ok {
			f.Errorf("the fast parser refuses %s", line)
		}
		f.Add(line)
		for _, odd := range []string{"01", "1.0", "1e0", "-0", "null", `"1"`, "4294967297", `1,"PROCESS":2`, `1,"proce\u0073s":2`} {
			f.Add(strings.Replace(line, "1", odd, 1))
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		slow, err := parseEntry([]byte(line))
		if fast, ok := new(parser).plain([]byte(line)); ok && (err != nil || !reflect.DeepEqual(fast, slow)) {
			t.Errorf("fast: %+v\nslow: %+v, %v", fast, slow, err)
		}
	})
}

func FuzzAudit(f *testing.F) {
	f.Add(bully+oneStarts+oneYields+oneFollows+"{", bully+twoStarts+twoReminds+twoBeats[:50]+bully+twoStarts)
	f.Add(ring+ringOneStarts+ringOneAlone+ringOneJoins, ring+ringTwoStarts)
	f.Fuzz(func(t *testing.T, first, second string) {
		report, err := auditFiles("", first, second)
		if err != nil {
			if text := err.Error(); !strings.Contains(text, ".log:") && !strings.Contains(text, "no steps") {
				t.Errorf("an error without its place: %v", err)
			}
			return
		}
		if (report.Verdict == spec.Fails) != (report.Fault != nil) || report.Text() == "" {
			t.Errorf("%+v", report)
		}
		if report.Trace != nil {
			if _, _, err := explore.Playback(*report.Trace); err != nil {
				t.Error(err)
			}
		}
	})
}
