package kit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
)

const endpointVariable = "ELECT_TEST_ENDPOINT" // a real process's own address and its peer's

func TestRealSocketsDoWhatTheTableSays(t *testing.T) {
	if own, peer, found := strings.Cut(os.Getenv(endpointVariable), " "); found {
		e := endpoint{listen: net.Listen, dial: net.Dial, own: own, peer: peer}
		for actions := bufio.NewScanner(os.Stdin); actions.Scan(); {
			fmt.Println(e.do(actions.Text()))
		}
		os.Exit(0)
	}
	testenv.NeedsDeep(t)
	if runtime.GOOS != "linux" {
		t.Skip("the table is Linux's")
	}
	for _, r := range readTable(t) {
		t.Run(r.name, func(t *testing.T) { playForReal(t, r) })
	}
}

func playForReal(t *testing.T, r row) {
	addresses := freeAddresses(t)
	start := func(who int) *realProcess { return startReal(t, addresses[who]+" "+addresses[1-who]) }
	processes := []*realProcess{start(0), start(1)}
	for i, step := range r.steps {
		p, got := processes[step.who], "ok"
		switch step.action {
		case "kill":
			p.Process.Kill()
			p.Wait()
		case "exit":
			p.actions.Close()
			p.Wait()
		case "restart":
			processes[step.who] = start(step.who)
		default:
			fmt.Fprintln(p.actions, step.action)
			p.results.Scan()
			got = p.results.Text()
		}
		if !slices.Contains(step.want, got) {
			t.Fatalf("step %d, %s: got %q, want %q", i+1, step.action, got, step.want)
		}
		time.Sleep(5 * time.Millisecond) // a busy kernel may put off the work of loopback
	}
}

func freeAddresses(t *testing.T) (addresses [2]string) {
	for i := range addresses {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		addresses[i] = l.Addr().String()
	}
	return addresses
}

type realProcess struct {
	*exec.Cmd
	actions io.WriteCloser
	results *bufio.Scanner
}

func startReal(t *testing.T, addresses string) *realProcess {
	test, _, _ := strings.Cut(t.Name(), "/")
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+only(test))
	command.Env = append(os.Environ(), endpointVariable+"="+addresses)
	actions, inputErr := command.StdinPipe()
	results, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { command.Wait() })
	return &realProcess{command, actions, bufio.NewScanner(results)}
}
