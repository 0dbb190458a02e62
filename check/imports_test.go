package check_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// mayImport keeps the implementation apart from what judges it. Were it to
// share code with the model, their agreement would prove nothing.
var mayImport = map[string][]string{"spec": {"spec"}, "model": {"spec", "model"}, "impl": {"spec", "impl", "internal"}, "internal": {"spec", "internal"}}

// forbiddenImports reads every Go file, tests and other platforms' included.
func forbiddenImports(t *testing.T, tree fs.FS) (forbidden []string, files int) {
	err := fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(path, "/")
		if err != nil || mayImport[top] == nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := fs.ReadFile(tree, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ImportsOnly)
		files++
		if err != nil {
			return err
		}
		for _, imported := range file.Imports {
			inside, ours := strings.CutPrefix(strings.Trim(imported.Path.Value, "\"`"), "github.com/elect/elect/")
			if folder, _, _ := strings.Cut(inside, "/"); ours && !slices.Contains(mayImport[top], folder) {
				forbidden = append(forbidden, path+" imports "+inside)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return forbidden, files
}

func TestImportRule(t *testing.T) {
	if forbidden, files := forbiddenImports(t, os.DirFS("..")); forbidden != nil || files == 0 {
		t.Errorf("in %d files: %v", files, forbidden)
	}
	cheat := fstest.MapFS{"impl/x/x.go": {Data: []byte(`package x; import _ "github.com/elect/elect/model"`)}}
	if forbidden, _ := forbiddenImports(t, cheat); len(forbidden) != 1 {
		t.Errorf("a core that imports the model gives %v", forbidden)
	}
}
