package register

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/moby/sys/atomicwriter"

	"github.com/elect/elect/internal/text"
)

// A record is one write. No two have the same token and count, since no two
// leaders have the same token. Without fencing every token is 0.
type record struct {
	Token uint64 `json:"token"`
	Count uint64 `json:"count"`
	Value string `json:"value"`
}

func compare(a, b record) int {
	return cmp.Or(cmp.Compare(a.Token, b.Token), cmp.Compare(a.Count, b.Count))
}

func newest(records []record) record { return slices.MaxFunc(records, compare) }

// A request offers a record, or comes from a replica that recovers.
type request struct {
	record
	Recovers bool `json:"recovers,omitempty"`
}

var (
	errStopped = errors.New("this node is not running")
	errBlank   = errors.New("this node has no file yet, and waits for every member's copy")
)

// A replica holds the newest record that it has seen. It is the fenced resource.
type replica struct {
	path    string          // empty without fencing, when nothing is stored
	healthy context.Context // ends if the file cannot be written
	fail    context.CancelCauseFunc
	opened  chan struct{}

	mu      sync.Mutex
	held    record
	running bool
	blank   bool // it has no file, so it may have forgotten what it acknowledged
}

// answer lets even a blank replica tell one that recovers what it has.
func (r *replica) answer(q request) (record, error) {
	if q.Recovers && r.isBlank() {
		return record{}, nil
	}
	return r.offer(q.record)
}

func (r *replica) isBlank() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.blank
}

// fill gives a blank replica its first record.
func (r *replica) fill(first record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running {
		r.blank = r.store(first) != nil
	}
}

// offer keeps a record if it is newer, and returns what the replica then holds.
// An answer with a higher token than the offer's is a refusal.
func (r *replica) offer(offered record) (record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.keep(offered)
	return r.held, err
}

// next makes and keeps the record of a leader's next write.
func (r *replica) next(token uint64, value string) (record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if token < r.held.Token {
		return record{}, ErrNotLeader
	}
	written := record{token, r.held.Count + 1, value}
	return written, r.keep(written)
}

func (r *replica) keep(offered record) error {
	if !r.running {
		return errStopped
	}
	if r.blank {
		return errBlank
	}
	if compare(offered, r.held) <= 0 {
		return nil
	}
	return r.store(offered)
}

func (r *replica) store(offered record) error {
	if r.path != "" {
		if err := save(r.path, offered); err != nil {
			r.running = false
			r.fail(err)
			return err
		}
	}
	r.held = offered
	return nil
}

func (r *replica) open() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.path != "" {
		r.held, err = load(r.path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		r.blank, err = true, nil
	}
	r.running = err == nil
	close(r.opened)
	return err
}

func (r *replica) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = false
}

const fileVersion = 1

type file struct {
	Version int `json:"version"`
	record
	Checksum uint32 `json:"crc32"`
}

func (r record) checksum() uint32 {
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%d %d %s", r.Token, r.Count, r.Value))
}

func load(path string) (record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return record{}, err
	}
	var f file
	switch err := json.Unmarshal(text.Decode(data), &f); {
	case err != nil:
		return record{}, fmt.Errorf("%s is damaged: %w", path, err)
	case f.Version != fileVersion:
		return record{}, fmt.Errorf("%s has version %d, and this program reads version %d", path, f.Version, fileVersion)
	case f.Checksum != f.checksum():
		return record{}, fmt.Errorf("%s is damaged: its checksum is wrong", path)
	}
	return f.record, nil
}

// save leaves the old record or the new one, whenever the power fails.
func save(path string, r record) error {
	data, _ := json.Marshal(file{fileVersion, r, r.checksum()})
	if err := atomicwriter.WriteFile(path, data, 0o600); err != nil || runtime.GOOS == "windows" { // which cannot sync a folder
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
