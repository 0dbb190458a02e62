package main

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the output that the docs quote")

// A block that quotes one command which needs no other program and no clock.
var quotedCommand = regexp.MustCompile("(?s)```console\n\\$ elect ((?:check|run|audit)[^\n]*)\n(.*?)```")

func TestQuotedOutputIsCurrent(t *testing.T) {
	pages := manualPages(t)
	t.Chdir("../..")
	outputs := map[string]string{}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		current := quotedCommand.ReplaceAllStringFunc(string(text), func(block string) string {
			args := quotedCommand.FindStringSubmatch(block)[1]
			if outputs[args] == "" {
				stdout, stderr, status := elect(t.Context(), "", strings.Fields(args)...)
				if args == "check" && status != 0 {
					t.Errorf("the table is not as documented: status %d", status)
				}
				outputs[args] = stdout + stderr
			}
			return "```console\n$ elect " + args + "\n" + outputs[args] + "```"
		})
		if *updateDocs {
			if err := os.WriteFile(page, []byte(current), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if current != string(text) {
			t.Errorf("%s is stale; run: go test ./cmd/elect -run Quoted -update-docs", page)
		}
	}
	if len(outputs) == 0 {
		t.Error("the docs quote no command")
	}
}
