package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/spec/traces"
)

const (
	manifestName = "manifest.json"
	schemaName   = "trace.schema.json"
)

type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Files   []File `json:"files"`
}

// A Folder is the content of each file, by its path with slashes.
type Folder map[string][]byte

// Render returns a suite as JSON Lines, with its manifest and the schema.
func Render(files []File) (Folder, error) {
	schema, err := traces.Files.ReadFile(schemaName)
	if err != nil {
		return nil, err
	}
	folder := Folder{schemaName: schema}
	for _, f := range files {
		var data bytes.Buffer
		for _, trace := range f.Traces {
			if err := tracefile.Write(&data, trace); err != nil {
				return nil, err
			}
		}
		folder[f.Path] = data.Bytes()
	}
	return folder, folder.addManifest(files)
}

// RenderITF returns a suite as ITF, which has one trace a file, with its manifest.
func RenderITF(files []File) (Folder, error) {
	folder, parts := Folder{}, []File{}
	for _, f := range files {
		stem := strings.TrimSuffix(f.Path, ".jsonl")
		for i, trace := range f.Traces {
			f.Path = stem + ".itf.json"
			if len(f.Traces) > 1 {
				f.Path = fmt.Sprintf("%s-%03d.itf.json", stem, i+1)
			}
			var data bytes.Buffer
			if err := tracefile.WriteITF(&data, trace); err != nil {
				return nil, err
			}
			folder[f.Path], parts = data.Bytes(), append(parts, f)
		}
	}
	return folder, folder.addManifest(parts)
}

func (f Folder) addManifest(files []File) error {
	data, err := json.MarshalIndent(manifest{"elect-manifest", 1, files}, "", "  ")
	f[manifestName] = append(data, '\n')
	return err
}

// Save writes the folder under dir. It never changes or removes a file: if one
// is there with other content, it writes nothing at all.
func (f Folder) Save(dir string) error {
	fresh := fstest.MapFS{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			fresh[name] = &fstest.MapFile{Data: f[name]}
		} else if old, err := os.ReadFile(path); err != nil {
			return err
		} else if !bytes.Equal(old, f[name]) {
			return fmt.Errorf("%s is there already with other content, so nothing was written: choose another folder", path)
		}
	}
	return os.CopyFS(filepath.Clean(dir), fresh) // cleaned, so that "" is the current folder
}
