// Package steplog appends a node's steps to a file that "elect audit" reads.
package steplog

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/elect/elect/spec"
)

// maxRecent is how many bytes of steps a header repeats after a rotation.
const maxRecent = 64 << 10

// A Log is an open log. Each step is one write, so it survives a kill of the
// process, though not a loss of power. It is safe for concurrent use.
type Log struct {
	path   string
	header spec.LogHeader
	file   atomic.Pointer[os.File] // not under mu, since Close must interrupt a write

	mu         sync.Mutex
	size       int64 // of the file after the last write
	resume     resume
	recentSize int
}

// A resume is what a header says when it falls in the middle of a run. To copy a
// file and truncate it loses the steps in between, so it repeats the latest.
type resume struct {
	IDs    []spec.ID         `json:"ids"`
	Steps  int64             `json:"steps"` // since the start
	Recent []json.RawMessage `json:"recent"`
}

// Open creates the log at path, or continues it, and writes the header.
func Open(path, algorithm string) (*Log, error) {
	l := &Log{path: path, header: spec.LogHeader{Format: spec.LogFormat, Version: spec.LogVersion, Algorithm: algorithm}}
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	l.file.Store(file)
	return l, nil
}

func (l *Log) open() (*os.File, error) {
	if info, err := os.Stat(l.path); err == nil && info.Mode().IsRegular() {
		if err := repair(l.path, info.Size(), l.header); err != nil {
			return nil, fmt.Errorf("cannot append to %s: %w", l.path, err)
		}
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	if err := l.write(file, l.headerLine()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Reopen moves on to the file that is now at the path, if that is another. After
// an error, the steps go where they went before.
func (l *Log) Reopen() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.file.Load()
	ours, err := old.Stat()
	if err != nil {
		return err
	} else if there, err := os.Stat(l.path); err == nil && os.SameFile(ours, there) {
		return nil
	}
	file, err := l.open()
	if err != nil {
		return err
	}
	swapped := l.file.CompareAndSwap(old, file)
	if !swapped {
		return file.Close() // the log was closed meanwhile
	}
	return old.Close()
}

// Append writes one step, after a header if the file has been truncated.
func (l *Log) Append(entry spec.LogEntry) error {
	step, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.remember(entry.Input, step)
	file, line := l.file.Load(), append(step, '\n')
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() >= l.size {
		// If the line ends up alone, the truncation came between the look and the write.
		if err := l.write(file, line); err != nil || l.size != int64(len(line)) || file.Truncate(0) != nil {
			return err
		}
	}
	return l.write(file, append(l.headerLine(), line...))
}

func (l *Log) write(file *os.File, data []byte) error {
	_, err := file.Write(data)
	if err == nil {
		l.size, _ = file.Seek(0, io.SeekCurrent) // 0 for a pipe
	}
	return err
}

func (l *Log) remember(in spec.Input, step []byte) {
	if in.Op == spec.OpStart {
		l.resume, l.recentSize = resume{IDs: in.IDs}, 0
	}
	r := &l.resume
	r.Steps, r.Recent = r.Steps+1, append(r.Recent, step)
	for l.recentSize += len(step); l.recentSize > maxRecent && len(r.Recent) > 1; r.Recent = r.Recent[1:] {
		l.recentSize -= len(r.Recent[0])
	}
}

func (l *Log) headerLine() []byte {
	line, _ := json.Marshal(struct {
		spec.LogHeader
		Resume resume `json:"resume,omitzero"`
	}{l.header, l.resume})
	return append(line, '\n')
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Swap(nil).Close() }
