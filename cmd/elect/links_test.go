package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode  = regexp.MustCompile("`[^`]*`")
	inlineLink  = regexp.MustCompile(`\]\(([^)\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func anchors(page []byte) (names []string) {
	for _, match := range heading.FindAllSubmatch(fencedCode.ReplaceAll(page, nil), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(string(match[1])), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func brokenLinks(t *testing.T, tree fs.FS) (broken []string, links int) {
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		page, err := fs.ReadFile(tree, name)
		prose := inlineCode.ReplaceAll(fencedCode.ReplaceAll(page, nil), nil)
		for _, match := range inlineLink.FindAllStringSubmatch(string(prose), -1) {
			if strings.Contains(match[1], ":") { // another site
				continue
			}
			links++
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			_, missing := fs.Stat(tree, target)
			text, _ := fs.ReadFile(tree, target) // a folder has no text, and so no anchors
			if missing != nil || anchor != "" && !slices.Contains(anchors(text), anchor) {
				broken = append(broken, name+": "+match[1])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken, links
}

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	if broken, links := brokenLinks(t, os.DirFS("../..")); broken != nil || links == 0 {
		t.Errorf("of %d links, these are broken:\n%s", links, strings.Join(broken, "\n"))
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	broken, _ := brokenLinks(t, fstest.MapFS{
		"a.md":   {Data: []byte("# The `--top`!\n```sh\n# comment\n```\n[ok](#the---top) [ok](d) `[code](x)` [`bad`](#comment)")},
		"d/b.md": {Data: []byte("[ok](../a.md#the---top) ![bad](a.md) [bad](../a.md#top)")},
	})
	if want := []string{"a.md: #comment", "d/b.md: a.md", "d/b.md: ../a.md#top"}; !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}
