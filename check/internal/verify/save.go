package verify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/explore/timed"
	"github.com/elect/elect/check/internal/format/tracefile"
)

// Save writes the report's trace into dir, and notes the command that replays
// it: the words of elect, then the algorithm and the file, then those of command.
func (r *Report) Save(dir string, elect, command []string) error {
	var data bytes.Buffer
	if err := tracefile.Write(&data, *r.Trace); err != nil {
		return err
	}
	path, err := create(dir, r.Trace.Config.Algorithm+"-"+cmp.Or(r.told, "failure"), data.Bytes())
	if err != nil {
		return err
	}
	flags := []string{r.Algorithm, "--replay", path, "--"}
	if r.Trace.Config.Algorithm == timed.Name {
		flags[0] = "--timed"
	}
	if r.options.OneShot {
		flags = slices.Insert(flags, 1, "--one-shot")
	}
	if r.Mismatch != nil {
		flags = slices.Insert(flags, 1, "--strict")
	}
	r.Saved, r.Replay = path, shellescape.QuoteCommand(slices.Concat(elect, flags, command))
	return nil
}

// create takes the first of name.jsonl, name-2.jsonl and so on that is free or
// has this very data. It never changes a file that exists.
func create(dir, name string, data []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name+".jsonl")
	for next := 2; ; next++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			_, err = file.Write(data)
			return path, errors.Join(err, file.Close())
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if info, err := os.Stat(path); err == nil && info.Size() == int64(len(data)) {
			if old, _ := os.ReadFile(path); bytes.Equal(old, data) {
				return path, nil
			}
		}
		path = filepath.Join(dir, fmt.Sprintf("%s-%d.jsonl", name, next))
	}
}
