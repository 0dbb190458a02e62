package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	commandWord = regexp.MustCompile(`^[a-z][a-z-]*$`)
	longFlag    = regexp.MustCompile(`(?:^| )(--[a-z-]+)`)
	listedName  = regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`)
)

// manualPages returns the pages' paths from the top of the repository.
func manualPages(t *testing.T) (pages []string) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "tla/*.md", "tla/*/*.md"} {
		found, _ := fs.Glob(os.DirFS("../.."), pattern)
		if found == nil {
			t.Fatalf("no page is at %s", pattern)
		}
		pages = append(pages, found...)
	}
	return pages
}

// codeInText returns what a page has between backquotes, in its sentences and tables.
func codeInText(page string) (code []string) {
	for _, quoted := range inlineCode.FindAllString(fencedCode.ReplaceAllString(page, ""), -1) {
		code = append(code, strings.Join(strings.Fields(strings.Trim(quoted, "`")), " "))
	}
	return code
}

// allHelp returns the help of a command, and of all the commands under it.
func allHelp(ctx context.Context, command ...string) string {
	help, _, _ := elect(ctx, "", slices.Concat(command, []string{"--help"})...)
	_, list, _ := strings.Cut(help, "Available Commands:")
	for _, match := range listedName.FindAllStringSubmatch(list, -1) {
		help += allHelp(ctx, slices.Concat(command, match[1:])...)
	}
	return help
}

// parse gives elect the arguments of a command line, and lets it do no work. A check is
// interrupted once it has accepted its configuration, and any other command prints its help.
func parse(ctx context.Context, line string) error {
	for _, end := range []string{" -- ", " > ", " <<"} {
		line, _, _ = strings.Cut(line, end)
	}
	args := strings.Fields(line)[1:]
	if args[0] == "help" {
		args = args[1:]
	}
	if len(args) > 1 && args[0] == "check" && commandWord.MatchString(args[1]) {
		interrupted, cancel := context.WithCancel(ctx)
		cancel()
		if _, stderr, status := elect(interrupted, "", args...); status == int(exitUsage) {
			return fmt.Errorf("%s: %s", line, stderr)
		}
		return nil
	}
	help, stderr, status := elect(ctx, "", append(args, "--help")...)
	if status != 0 {
		return fmt.Errorf("%s: %s", line, stderr)
	}
	if len(args) > 1 && commandWord.MatchString(args[1]) && !strings.Contains(help, args[1]) {
		return fmt.Errorf("%s: the help knows no %q", line, args[1])
	}
	return nil
}

func TestCommandsAndFlagsInTheTextExist(t *testing.T) {
	help := allHelp(t.Context())
	var code []string
	for _, page := range manualPages(t) {
		code = append(code, codeInText(mustRead(t, filepath.Join("../..", page)))...)
	}
	t.Chdir(t.TempDir())
	for _, text := range code {
		if strings.HasPrefix(text, "elect ") {
			if err := parse(t.Context(), text); err != nil {
				t.Error(err)
			}
		} else if strings.HasPrefix(text, "--") {
			for _, match := range longFlag.FindAllStringSubmatch(text, -1) {
				if !strings.Contains(help, " "+match[1]+" ") {
					t.Errorf("no command has the flag %s", match[1])
				}
			}
		}
	}
}

func TestTheHelpsExamplesAreParsed(t *testing.T) {
	t.Chdir(t.TempDir())
	parsed := 0
	for _, examples := range strings.Split(allHelp(t.Context()), "\nExamples:\n")[1:] {
		examples, _, _ = strings.Cut(examples, "\nFlags:")
		for line := range strings.Lines(strings.ReplaceAll(examples, "\\\n", "")) {
			if !strings.HasPrefix(line, "  elect ") {
				continue
			}
			parsed++
			if err := parse(t.Context(), line); err != nil {
				t.Error(err)
			}
		}
	}
	if parsed == 0 {
		t.Error("the help has no example")
	}
}

func TestAWrongCommandIsNotParsed(t *testing.T) {
	for _, line := range []string{"elect vote", "elect help vote", "elect node abdicate", "elect chaos --fast", "elect check paxos", "elect check ring --cuts 1"} {
		if parse(t.Context(), line) == nil {
			t.Errorf("%q passes", line)
		}
	}
}
