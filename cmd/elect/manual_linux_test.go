package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// reader gives a block what its page takes for granted, and ends each command that would go on for long.
// A command fails the block if it is refused (status 2) or not found, but not for a verdict.
const reader = `
ip link set lo up
mount -t tmpfs tmpfs /run
peers=1=127.0.0.1:7001,2=127.0.0.1:7002,3=127.0.0.1:7003
printf '#!/bin/sh\nexec python3 docs/examples/bully_probe.py\n' >mine
printf '#!/bin/sh\nexec sleep 60\n' >worker
chmod +x mine worker
elect() {
	case $1 in
	chaos | verify) command elect "$1" --max-time 2s "${@:2}" ;;
	node | play | demo) timeout 1 elect "$@" ;;
	*) command elect "$@" ;;
	esac
	case $? in 0 | 1 | 3 | 124) ;; *) echo "REFUSED: elect $*" ;; esac
}
go() {
	case "$1 $2" in
	"run ./cmd/elect") elect "${@:3}" ;;
	*) echo "REFUSED: go $*" ;;
	esac
}
`

// elsewhere has the lines that this test cannot run as they stand, and the reason.
var elsewhere = map[string]string{
	`^go test|^go mod `:                  "it is how these tests are run, or needs the reader's own module",
	`go (run|build) (-C|-o|\./[dc][oh])`: "it builds a benchmark, or an example that has tests of its own",
	`systemctl|/var/lib|/run/elect`:      "it needs an installed service; the tests of the node's controls run the same command",
	`tlapm|tla2tools`:                    "TLC and tlapm are optional",
	`-m pdb|dlv `:                        "it starts a debugger; the kits' tests run --debug",
	`node1.log`:                          "it needs the reader's logs; the tests of show run the same command",
	`^--`:                                "it is only a flag",
}

// runnable returns a block without the lines that are run elsewhere.
func runnable(t *testing.T, block string) (kept string) {
	if strings.Contains(block, "/tmp/register") {
		t.Skip("it builds the register, which has tests of its own")
	}
lines:
	for line := range strings.Lines(block) {
		for pattern, why := range elsewhere {
			if regexp.MustCompile(pattern).MatchString(line) {
				t.Logf("skipped, since %s: %s", why, line)
				continue lines
			}
		}
		kept += line
	}
	if kept == "" {
		t.Skip("none of its lines can be run here")
	}
	return kept
}

// runBlock runs it in namespaces of its own, so that its ports are free and nothing outlives it.
func runBlock(t *testing.T, docs, block string) (refused bool, output string) {
	dir := t.TempDir()
	if err := os.Symlink(docs, filepath.Join(dir, "docs")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", "-rnmpf", "--mount-proc", "--kill-child", "bash", "-c", reader+block+"wait")
	cmd.Dir = dir
	text, err := cmd.CombinedOutput()
	return err != nil || strings.Contains(string(text), "REFUSED") || strings.Contains(string(text), "command not found"), string(text)
}

func TestTheManualsCommandsRun(t *testing.T) {
	startsProcesses(t)
	for _, program := range []string{"bash", "ip", "python3", "node", "etcd", "openssl"} {
		testenv.NeedsProgram(t, program)
	}
	if output, err := exec.Command("unshare", "-rnmpf", "--mount-proc", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, "user namespaces: %v %s", err, output)
	}
	docs, _ := filepath.Abs("../../docs")
	pages, _ := filepath.Glob(docs + "/*/*.md")
	pages = append(pages, filepath.Join(docs, "../README.md"))
	terminal(t)
	if refused, _ := runBlock(t, docs, "elect check bully --no-such-flag\n"); !refused {
		t.Fatal("a wrong command passes")
	}
	for _, page := range pages {
		for i, match := range shellBlock.FindAllStringSubmatch(mustRead(t, page), -1) {
			t.Run(fmt.Sprint(filepath.Base(page), " ", i+1), func(t *testing.T) {
				if refused, output := runBlock(t, docs, runnable(t, match[1])); refused {
					t.Errorf("%s\n%s", match[1], output)
				}
			})
		}
	}
}
