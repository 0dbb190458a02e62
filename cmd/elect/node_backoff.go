package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/elect/elect/internal/text"
)

// failures is the file of that name in the data folder. It counts the recent
// failures of the command, since each one ends the node's process.
type failures struct {
	Version int       `json:"version"`
	Count   int       `json:"count"`
	Last    time.Time `json:"last"`
}

const (
	failuresFile    = "failures"
	failuresVersion = 1

	firstBackoff   = 15 * time.Second
	longestBackoff = 15 * time.Minute
	forgetFailures = time.Hour // after this long without one
)

// backoff returns what is left of a wait that doubles with each failure.
func (f failures) backoff(now time.Time) time.Duration {
	if f.Count < 1 {
		return 0
	}
	wait := min(firstBackoff<<min(f.Count-1, 16), longestBackoff)
	passed := max(0, now.Sub(f.Last)) // the clock may have been set back
	return max(0, wait-passed)
}

func (f failures) next(now time.Time) failures {
	if now.Sub(f.Last) > forgetFailures {
		f.Count = 0
	}
	return failures{Version: failuresVersion, Count: f.Count + 1, Last: now}
}

// loadFailures takes a file that it cannot read for none, since no promise rests on it.
func loadFailures(dir string, logger *slog.Logger) failures {
	path := filepath.Join(dir, failuresFile)
	f, err := readFailures(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		logger.Warn("cannot read how often the command has failed, so the node does not back off", "file", path, "reason", err)
	}
	return f
}

func readFailures(path string) (failures, error) {
	data, err := text.ReadFile(path, 1<<10)
	if err != nil {
		return failures{}, err
	}
	var f failures
	if err := json.Unmarshal([]byte(data), &f); err != nil {
		return failures{}, err
	}
	if f.Version != failuresVersion {
		return failures{}, fmt.Errorf("it is of version %d, not %d", f.Version, failuresVersion)
	}
	return f, nil
}

func recordFailure(dir string, logger *slog.Logger) {
	now := time.Now()
	f := loadFailures(dir, logger).next(now)
	data, _ := json.Marshal(f)
	err := atomicwriter.WriteFile(filepath.Join(dir, failuresFile), append(data, '\n'), 0o600)
	if err != nil {
		logger.Warn("cannot record the failure, so the node will not back off", "reason", err)
		return
	}
	logger.Info("after a restart, this node will not unseat a leader for a while", "for", f.backoff(now), "failures", f.Count)
}
