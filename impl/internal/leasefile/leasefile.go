package leasefile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/elect/elect/impl/core"
	"github.com/elect/elect/impl/internal/mesh"
	"github.com/elect/elect/internal/text"
	"github.com/elect/elect/spec"
	"github.com/elect/elect/spec/lease"
)

// MaxTerm is the highest term that a node takes from a peer or from its disk.
const MaxTerm = 1 << 53

const (
	// version 2 adds Change. A file keeps version 1 until its members change, so
	// that it opens in the releases which know nothing of that, and only until then.
	version = 2
	maxSize = 64 << 10
)

// A Record is what the file holds.
type Record struct {
	Version   int        `json:"version"`
	ID        spec.ID    `json:"id"`
	Members   []spec.ID  `json:"members"`
	TimeoutMS int64      `json:"timeout_ms"` // the longest under which a grant may still be running
	Term      lease.Term `json:"term"`

	// Identity tells this folder from another with the same id, and Peers has
	// that of each member that was met. A record without them starts afresh.
	Identity string                 `json:"identity,omitempty"`
	Peers    map[spec.ID]mesh.Known `json:"peers,omitempty"`

	Drained bool        `json:"drained,omitempty"`
	Change  core.Change `json:"change,omitzero"`
}

// A File is one node's data file, which no other node can open until Close.
type File struct {
	Record      // as read; Save writes it
	New    bool // there was no file, so the term is 0

	path string
	lock *flock.Flock
}

// Open locks the folder dir, which it makes if need be, and reads the file of
// the node id in it. It never changes that file. A node that leaves need not
// have the file's members.
func Open(dir string, id spec.ID, members []spec.ID) (*File, error) {
	f, err := lockAndRead(dir, id)
	if err != nil {
		return nil, err
	}
	switch leaves := !slices.Contains(f.Members, id); {
	case f.New:
		f.Members = sorted(members)
	case leaves && !f.Roster().Pending():
		err = Left(id, f.Members)
	case !leaves && !slices.Equal(sorted(f.Members), sorted(members)):
		err = fmt.Errorf(`the data file %s is for the members %v, not %v: see docs/guide/members.md`, f.path, f.Members, sorted(members))
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Left is the error of a node that is no longer a member.
func Left(id spec.ID, members []spec.ID) error {
	return fmt.Errorf("node %d has left the cluster, whose members are now %v: it need not run again", id, members)
}

func lockAndRead(dir string, id spec.ID) (*File, error) {
	if err := makeDir(filepath.Clean(dir)); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	f := &File{path: filepath.Join(dir, "term"), lock: flock.New(filepath.Join(dir, "lock"))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another node: stop that, or give each node its own", dir)
	}
	if err := f.load(Record{ID: id}); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close unlocks the folder.
func (f *File) Close() error { return f.lock.Close() }

// Save replaces the file with the Record, and returns once that is durable.
func (f *File) Save() error {
	if err := replace(f.path, f.encode()); err != nil {
		return fmt.Errorf("cannot write the data file %s: %w", f.path, err)
	}
	return nil
}

// Try reports whether there is room for a Save. It changes and syncs nothing.
func (f *File) Try() error {
	defer os.Remove(f.path + ".new")
	return os.WriteFile(f.path+".new", f.encode(), 0o600)
}

func (f *File) encode() []byte {
	record := f.Record
	record.Version = 1
	if f.Change.Epoch > 0 {
		record.Version = 2
	}
	line, _ := json.Marshal(record) // it is plain data
	return fmt.Appendf(nil, "%s\n%s\n", line, checksum(line))
}

func (f *File) load(ours Record) error {
	if info, err := os.Lstat(f.path); errors.Is(err, fs.ErrNotExist) {
		f.Record, f.New = ours, true
		return nil
	} else if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("the data file %s is a symbolic link, which a write would replace: link the folder instead", f.path)
	}
	data, err := readStart(f.path)
	if err != nil {
		return fmt.Errorf("cannot read the data file: %w", err)
	}
	f.Record, err = parse(data)
	switch {
	case err != nil:
		return fmt.Errorf(`the data file %s is damaged: %w. It is left as it is, since a node that forgets its term can repeat a token: see "Replacing a node" in docs/guide/fencing.md`, f.path, err)
	case f.Version < 1 || f.Version > version:
		return fmt.Errorf("the data file %s is of version %d, and this program reads versions 1 to %d", f.path, f.Version, version)
	case f.ID != ours.ID:
		return fmt.Errorf("the data file %s belongs to node %d, and this is node %d", f.path, f.ID, ours.ID)
	}
	return nil
}

// parse reads no more than the Version of a file of another version.
func parse(data []byte) (r Record, err error) {
	line, sum, _ := bytes.Cut(bytes.TrimSpace(text.Decode(data)), []byte("\n"))
	line = bytes.TrimSpace(line)
	switch {
	case len(line) == 0:
		return r, errors.New("it is empty")
	case !bytes.EqualFold(bytes.TrimSpace(sum), checksum(line)):
		return r, errors.New("its second line is not the checksum of its first")
	}
	r.Term = MaxTerm + 1 // a missing term must not pass for 0
	switch err := json.Unmarshal(line, &r); {
	case r.Version > version:
		return r, nil
	case err != nil:
		return r, err
	case r.Term > MaxTerm:
		return r, errors.New("its term is missing or out of range")
	}
	return r, nil
}

func checksum(line []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(line)) }

func sorted(ids []spec.ID) []spec.ID { return slices.Sorted(slices.Values(ids)) }

func readStart(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize))
}

// makeDir is os.MkdirAll, but what it makes survives a loss of power.
func makeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil { // another node may be making the same parent
		return err
	}
	return syncDir(parent)
}

// replace gives the file new contents, or keeps the old, whenever the power fails.
// The folder's lock makes the temporary name this process's alone.
func replace(path string, data []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return rename(file.Name(), path)
}
