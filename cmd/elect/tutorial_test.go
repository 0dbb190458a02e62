//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

var fencedBlock = regexp.MustCompile("(?s)```(console|diff|python)\n(.*?)```")

// TestQuotedVerifySessionsAreCurrent follows each page as a reader would: it
// runs the commands, and applies each diff to bully.py.
func TestQuotedVerifySessionsAreCurrent(t *testing.T) {
	startsProcesses(t)
	docs, _ := filepath.Abs("../../docs")
	for _, page := range manualPages(t) {
		if others := quotedCommand.ReplaceAllString(mustRead(t, "../../"+page), ""); !strings.Contains(others, "```console") {
			continue // TestQuotedOutputIsCurrent runs all its sessions
		}
		t.Run(page, func(t *testing.T) {
			terminal(t)
			t.Setenv("PYTHONUNBUFFERED", "")
			if err := os.Symlink(docs, "docs"); err != nil {
				t.Fatal(err)
			}
			text := mustRead(t, page)
			current := fencedBlock.ReplaceAllStringFunc(text, func(block string) string {
				parts := fencedBlock.FindStringSubmatch(block)
				switch kind, body := parts[1], parts[2]; kind {
				case "console":
					return "```console\n" + retype(t, body) + "```"
				case "python":
					if !strings.Contains(mustRead(t, "bully.py")+mustRead(t, "check_bully.py"), body) {
						t.Errorf("this is in neither file:\n%s", body)
					}
					return block
				default:
					overwrite(t, "bully.py", patched(t, mustRead(t, "bully.py"), body))
					return block
				}
			})
			if *updateDocs {
				overwrite(t, page, current)
				if picture, err := os.ReadFile("bug.svg"); err == nil {
					overwrite(t, "docs/pictures/stuck.svg", string(picture))
				}
			} else if current != text {
				t.Errorf("it is stale; run: ELECT_DEEP=1 go test ./cmd/elect -run Quoted -update-docs")
			}
		})
	}
}

// retype returns the commands of a session, each with its output. Where the
// quoted output ends in "...", only as many lines of it are kept.
func retype(t *testing.T, session string) (current string) {
	output, status := "", 0
	for _, typed := range strings.Split("\n"+strings.TrimSuffix(session, "\n"), "\n$ ")[1:] {
		command, quoted, _ := strings.Cut(typed, "\n")
		output, status = paste(t, fmt.Sprintf("(exit %d); %s", status, command)) // for echo $?
		if strings.HasPrefix(command, "elect chaos") && strings.Contains(output, "it needs the virtual clock") {
			testenv.Missing(t, "%s", output)
		}
		if lines := strings.SplitAfter(output, "\n"); strings.HasSuffix(quoted, "\n...") {
			output = strings.Join(lines[:min(len(lines), strings.Count(quoted, "\n"))], "") + "...\n"
		}
		current += "$ " + command + "\n" + output
	}
	return current
}

func patched(t *testing.T, source, diff string) string {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	if strings.Count(source, before) != 1 {
		t.Fatalf("this diff does not apply:\n%s", diff)
	}
	return strings.Replace(source, before, after, 1)
}
