package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheBackoffDoublesUpToALimitAndIsForgotten(t *testing.T) {
	var f failures
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	expect := func(at time.Time, want time.Duration) {
		t.Helper()
		if got := f.backoff(at); got != want {
			t.Errorf("after %d failures it is %v, want %v", f.Count, got, want)
		}
	}
	expect(now, 0)
	for _, seconds := range []time.Duration{15, 30, 60, 120, 240, 480, 900, 900} {
		f = f.next(now)
		expect(now, seconds*time.Second)
	}
	f.Count = 1000
	expect(now.Add(time.Minute), 14*time.Minute)
	expect(now.Add(-24*time.Hour), 15*time.Minute)
	now = now.Add(2 * time.Hour)
	expect(now, 0)
	f = f.next(now)
	expect(now, 15*time.Second)
}

func TestAFileOfFailuresThatCannotBeReadCountsAsNone(t *testing.T) {
	dir := t.TempDir()
	for content, want := range map[string]string{
		"\ufeff{\"version\":1,\"count\":2}\r\n": "",
		`{"version":2,"count":2}`:               "version 2, not 1",
		`{"version":1,"cou`:                     "unexpected end",
		strings.Repeat(" ", 1<<20):              "limit",
	} {
		os.WriteFile(filepath.Join(dir, failuresFile), []byte(content), 0o600)
		var log strings.Builder
		f := loadFailures(dir, slog.New(slog.NewTextHandler(&log, nil)))
		if (f.Count == 2) != (want == "") || !strings.Contains(log.String(), want) {
			t.Errorf("%.40q gives %+v and %q, want %q", content, f, &log, want)
		}
	}
}
