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

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	goCommand   = regexp.MustCompile(`^(\w+=\S+ )*go \w+ `)
	otherModule = regexp.MustCompile(`go (?:run|build) -C (\S+)`)
)

// shell begins each block, and gets the path of elect. It puts a copy of the repository at the same
// path, where Go's build cache still serves. A command that would go on for long is ended after a
// second, and "go test" and "go install" only plan their work. Any status but a verdict's fails the block.
const shell = `
set -e
ip link set lo up
mount -t tmpfs tmpfs /run
mkdir /run/bin /run/copy /run/tmp
ln -s "$1" /run/bin/elect
PATH=/run/bin:$PATH
cp -r ./* /run/copy
mount --bind /run/copy "$PWD"
cd "$PWD"

script() { printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }
script mine 'exec python3 docs/examples/bully_probe.py'
script worker 'exec sleep 60'
script /run/briefly 'timeout 1 "$@" || [ $? = 124 ]'
peers=1=127.0.0.1:7001,2=127.0.0.1:7002,3=127.0.0.1:7003

elect() {
	case "$1 $2" in
	chaos\ * | verify\ *) command elect "$1" --max-time 1s "${@:2}" ;;
	node\ -* | play\ * | demo\ *) /run/briefly elect "$@" ;;
	*) command elect "$@" ;;
	esac
	case "$1 $?" in
	*\ 0 | chaos\ [13] | verify\ [13] | check\ 1) ;;
	*) echo "FAILED: elect $*" ;;
	esac
}
go() {
	case "$1 $2" in
	"run ./cmd/elect") elect "${@:3}" ;;
	run\ *) GOFLAGS="$GOFLAGS -exec=/run/briefly" command go "$@" ;;
	test\ * | install\ *) command go "$1" -n "${@:2}" >/run/plan 2>&1 || ! tail -n 5 /run/plan ;;
	*) command go "$@" ;;
	esac || echo "FAILED: go $*"
}
curl() { command curl --retry 30 --retry-delay 1 --retry-connrefused "$@"; } # for a busy machine
java() { command java "$@" || [ $? = 12 ]; } # TLC's status for a counterexample
set +e
trap 'echo "FAILED: $BASH_COMMAND"' ERR
`

// premises has what the page takes for granted, for each block that has the text.
var premises = []struct {
	text, before string
	prints       string   // it must be in the output
	optional     []string // without these programs the block is skipped, even in CI
	tlc          bool     // and likewise without TLC
}{
	{text: "go mod ", before: "mkdir /run/own; cd /run/own; go mod init own\n"},
	{text: "--health '", before: "elect node --id 1 --peers $peers "},
	{text: "/run/elect/control", before: `mkdir /run/elect
		command elect node --id 3 --peers $peers --fenced --data data/3 --timeout 1s --control /run/elect/control >/run/status &
		command elect node --id 2 --peers $peers --fenced --data data/2 --timeout 1s &
		disown -a
		timeout 60 sh -c 'until grep -q "leading.:true" /run/status; do sleep 0.1; done'
		`},
	{text: "-m pdb", prints: "-> if self.answered.wait(1):", before: `cp docs/examples/tutorial/*.py .
		elect kit python >elect_kit.py
		command elect verify --timed -n 3 --crashes 2 -- python3 check_bully.py || [ $? = 1 ]
		exec < <(yes continue | head -n 20; echo quit)
		`},
	{text: "java -jar", before: "cd tla\n", prints: "is violated", tlc: true},
	{text: "./check/bench", optional: []string{"spin", "gcc"}, tlc: true},
	{text: "tlapm ", optional: []string{"tlapm"}},
}

// download fetches what a module imports, since a block has no network.
func download(t *testing.T, module string) {
	if output, err := exec.Command("go", "list", "-C", module, "-deps", "-test", "-f", `{{""}}`, "./...").CombinedOutput(); err != nil {
		testenv.Missing(t, "the modules that %s imports: %s", module, output)
	}
}

// prepare returns a block with what it takes for granted, and the text that it must print.
func prepare(t *testing.T, root, block string) (script, prints string) {
	jar := os.Getenv("TLA2TOOLS_JAR")
	for _, p := range premises {
		if !strings.Contains(block, p.text) {
			continue
		}
		if p.tlc && jar == "" {
			t.Skip("it needs TLC: set TLA2TOOLS_JAR")
		}
		for _, program := range p.optional {
			if _, err := exec.LookPath(program); err != nil {
				t.Skipf("it needs %s on the PATH", program)
			}
		}
		script += p.before
		prints += p.prints
	}
	for _, match := range otherModule.FindAllStringSubmatch(block, -1) {
		download(t, filepath.Join(root, match[1]))
	}
	return script + strings.NewReplacer("/path/to/elect", root, "/path/to/tla2tools.jar", jar, "/tmp/", "/run/tmp/").Replace(block), prints
}

// runBlock runs it in namespaces of its own, so that its ports are free and nothing outlives it.
func runBlock(t *testing.T, root, block string) (passed bool, output string) {
	script, prints := prepare(t, root, block)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", "-rnmpf", "--mount-proc", "--kill-child", "bash", "-c", shell+script+"\nwait", "bash", self)
	cmd.Dir = root
	cmd.Env = append(cmd.Environ(), asCommand+"=1", "TMPDIR=/run/tmp")
	text, err := cmd.CombinedOutput()
	output = string(text)
	return err == nil && !strings.Contains(output, "FAILED: ") && strings.Contains(output, prints), output
}

// blocksOf returns a page's shell blocks, and each Go command in its text.
func blocksOf(page string) (blocks []string) {
	for _, match := range shellBlock.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	for _, code := range codeInText(page) {
		if goCommand.MatchString(code) {
			blocks = append(blocks, code)
		}
	}
	return blocks
}

func TestTheManualsCommandsRun(t *testing.T) {
	startsProcesses(t)
	for _, program := range []string{"bash", "ip", "python3", "node", "curl", "etcd", "openssl"} {
		testenv.NeedsProgram(t, program)
	}
	if output, err := exec.Command("unshare", "-rnmpf", "--mount-proc", "true").CombinedOutput(); err != nil {
		testenv.Missing(t, "user namespaces: %v %s", err, output)
	}
	root, _ := filepath.Abs("../..")
	download(t, root)
	for _, wrong := range []string{"elect check bully --no-such-flag", "elect node --id 1 &", "go test ./nowhere", "go run ./nowhere", "false; true"} {
		if passed, _ := runBlock(t, root, wrong); passed {
			t.Errorf("%q passes", wrong)
		}
	}
	for _, page := range manualPages(t) {
		for i, block := range blocksOf(mustRead(t, filepath.Join(root, page))) {
			t.Run(fmt.Sprint(page, " ", i+1), func(t *testing.T) {
				t.Parallel()
				if passed, output := runBlock(t, root, block); !passed {
					t.Errorf("%s\n%s", block, output)
				}
			})
		}
	}
}
