package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
)

// worker is a command that is hard to end. It ignores SIGTERM, and its work is an
// orphan in another session. All its processes hold one lock, so the next worker
// can tell exactly whether any of them is left.
const worker = `trap "" TERM
exec 9>> lock
flock -n 9 || echo "two workers" >> journal
(GUARD=$PPID setsid sh -c 'echo $GUARD > $ELECT_ID.guard; echo "$ELECT_ID works" >> journal; exec sleep 600' &)
exec sleep 600`

// newWorkers returns an operator of fenced nodes that run the script.
func newWorkers(t *testing.T, script, settings string) operator {
	startsProcesses(t)
	testenv.NeedsProgram(t, "flock")
	testenv.NeedsProgram(t, "setsid")
	o := newOperator(t, "fenced: true\ndata: data/@\ntimeout: 1s\ncommand: [sh, worker.sh]\n"+settings)
	o.write("worker.sh", script)
	return o
}

// guardOf waits for a guard that is alive, since a loaded machine may have cost the first its lease.
func (o operator) guardOf(id int) (pid int) {
	o.await("<nil>", func() string {
		_, err := fmt.Sscan(o.read(fmt.Sprint(id, ".guard")), &pid)
		return fmt.Sprint(cmp.Or(err, syscall.Kill(pid, 0)))
	})
	return pid
}

// expectHandover does something to node 3 while it works, and waits until node 2 works alone.
func (o operator) expectHandover(fault func()) {
	o.Helper()
	o.awaitFile("journal", "3 works")
	o.write("journal", strings.ReplaceAll(o.read("journal"), "2 works", ""))
	fault()
	o.awaitFile("journal", "2 works")
	if journal := o.read("journal"); strings.Contains(journal, "two workers") {
		o.Errorf("the journal is\n%s", journal)
	}
}

func TestTheCommandIsGoneBeforeTheNextStarts(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup // they mostly sleep, so more can run at once than t.Parallel allows
	defer cases.Wait()
	const none, stop, kill = 0, syscall.SIGSTOP, syscall.SIGKILL
	for name, c := range map[string]struct {
		node, guard syscall.Signal
		grace       string
	}{
		"the node shuts down":                        {syscall.SIGTERM, none, "1s"},
		"the node and its guard get SIGTERM":         {syscall.SIGTERM, syscall.SIGTERM, "1s"},
		"the node is paused":                         {stop, none, "10s"},
		"the node is killed":                         {kill, none, "10s"},
		"the guard is killed":                        {none, kill, "10s"},
		"both are paused":                            {stop, stop, "10s"},
		"both are killed":                            {kill, kill, "10s"},
		"the node is paused and its guard killed":    {stop, kill, "10s"},
		"the node is killed and its guard is paused": {kill, stop, "10s"},
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) { expectOneWorkerAfter(t, c.node, c.guard, c.grace) })
		})
	}
}

func expectOneWorkerAfter(t *testing.T, toNode, toGuard syscall.Signal, grace string) {
	o := newWorkers(t, worker, "grace: "+grace)
	o.start(1, t.Output(), "--drained")
	high := o.start(3, t.Output())
	o.awaitFile("journal", "3 works")
	o.start(2, t.Output())
	o.expect(2, "ready", "0 ", "")
	o.expectHandover(func() {
		guard := o.guardOf(3)
		if toNode != 0 && toNode != syscall.SIGTERM && toGuard != 0 { // or either could act for the other
			high.Process.Signal(syscall.SIGSTOP)
			syscall.Kill(guard, syscall.SIGSTOP)
		}
		syscall.Kill(guard, toGuard)
		high.Process.Signal(toNode)
	})
}

// relay forwards connections to a node until cut ends. Then it loses all that they carry.
func relay(t *testing.T, cut context.Context, to string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	context.AfterFunc(t.Context(), func() { listener.Close() })
	forward := func(from, to net.Conn) {
		context.AfterFunc(t.Context(), func() { to.Close() })
		for buffer := make([]byte, 4096); ; {
			n, err := from.Read(buffer)
			if cut.Err() != nil {
				return
			}
			to.Write(buffer[:n])
			if err != nil {
				to.Close()
				return
			}
		}
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			callee, err := net.Dial("tcp", to)
			if err != nil {
				caller.Close()
				continue
			}
			go forward(caller, callee)
			go forward(callee, caller)
		}
	}()
	return listener.Addr().String()
}

func TestALeaderThatIsCutOffGetsNoGraceBeyondItsLease(t *testing.T) {
	t.Parallel()
	o := newWorkers(t, worker, "grace: 10s")
	link, cut := context.WithCancel(t.Context())
	defer cut()
	one, two, three := o.peers[0].Address, o.peers[1].Address, o.peers[2].Address
	others := fmt.Sprintf("--peers=1=%s,2=%s,3=%s", one, two, relay(t, link, three))
	o.start(1, t.Output(), others, "--drained")
	o.start(3, t.Output(), fmt.Sprintf("--peers=1=%s,2=%s,3=%s", relay(t, link, one), relay(t, link, two), three))
	o.awaitFile("journal", "3 works")
	o.start(2, t.Output(), others)
	o.expect(2, "ready", "0 ", "")
	o.expectHandover(cut)
}

func TestASecondSignalEndsTheGrace(t *testing.T) {
	t.Parallel()
	o := newWorkers(t, worker, "grace: 1h")
	o.start(1, t.Output(), "--drained")
	high := o.start(3, t.Output())
	o.awaitFile("journal", "3 works")
	o.start(2, t.Output())
	o.expectHandover(func() {
		high.Process.Signal(syscall.SIGTERM)
		o.awaitStatus(3, `"leading":false`)
		high.Process.Signal(syscall.SIGTERM)
	})
	if err := high.Wait(); err != nil {
		t.Errorf("the node ended with %v", err)
	}
}

// Node 3 has lost the right to signal other users, and its command, which is not confined, becomes one.
func TestACommandThatCannotBeSignalledKeepsTheLease(t *testing.T) {
	t.Parallel()
	o := newWorkers(t, `exec 9>> lock
flock -n 9 || echo "two workers" >> journal
exec setpriv --reuid 4321 sh -c 'echo "$ELECT_ID works"; read line' >> journal 0<> $ELECT_ID.fifo`, "grace: 0s\nno-preempt: true\nunconfined: true")
	testenv.NeedsProgram(t, "setpriv")
	if exec.Command("setpriv", "--bounding-set", "-kill", "--reuid", "4321", "true").Run() != nil {
		t.Skip("only root can become another user")
	}
	syscall.Mkfifo(o.path("2.fifo"), 0o600)
	syscall.Mkfifo(o.path("3.fifo"), 0o600)
	release := sync.OnceFunc(func() {
		fifo, _ := os.OpenFile(o.path("3.fifo"), os.O_RDWR, 0)
		defer fifo.Close()
		io.WriteString(fifo, "\n")
	})
	defer release()
	o.start(1, t.Output(), "--drained")
	high := o.command(3, o.create("3.out"))
	o.run(under(high, "setpriv", "--bounding-set", "-kill"))
	o.awaitFile("journal", "3 works")
	o.start(2, t.Output())
	o.expectHandover(func() {
		high.Process.Signal(syscall.SIGTERM)
		o.awaitFile("3.out", "outlives SIGKILL")
		time.Sleep(2 * time.Second) // longer than any grant
		release()
	})
}

// under makes cmd run through another program, such as unshare.
func under(cmd *exec.Cmd, wrapper ...string) *exec.Cmd {
	cmd.Path, cmd.Err = exec.LookPath(wrapper[0])
	cmd.Args = append(wrapper, cmd.Args...)
	return cmd
}

func TestANodeWhoseCommandFailsDoesNotUnseatALeaderAgain(t *testing.T) {
	t.Parallel()
	o := newWorkers(t, `echo "$ELECT_ID works" >> journal; [ $ELECT_ID != 3 ] && exec sleep 600`, "")
	o.start(1, t.Output(), "--drained")
	o.start(2, t.Output())
	if err := o.start(3, t.Output()).Wait(); fmt.Sprint(err) != "exit status 1" {
		t.Fatalf("the node ended with %v", err)
	}
	o.awaitStatus(2, `"leading":true`)
	o.start(3, t.Output())
	o.expect(3, "ready", "0 ", "it backs off")
	time.Sleep(time.Second) // longer than a takeover
	if journal := o.read("journal"); strings.Count(journal, "3 works") != 1 {
		t.Errorf("the journal is\n%s", journal)
	}
	o.awaitFile(filepath.Join("data", "3", failuresFile), `{"version":1,"count":1,`)
}

func TestAnUnfencedNodeWithAFolderBacksOffToo(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	o := newOperator(t, "unfenced: true\ndata: data/@\ncommand: [sh, -c, '[ @ != 3 ] && exec sleep 600']")
	o.start(2, t.Output())
	o.awaitStatus(2, `"leading":true`)
	o.start(3, t.Output()).Wait()
	o.start(3, t.Output())
	o.awaitStatus(3, "it backs off")
}

// The kernel allows one seccomp listener, so a node that is another's command cannot confine its own.
func TestACommandThatCannotBeConfinedNeedsConsent(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	for flag, want := range map[string]string{"--unconfined=false": "accept that with --unconfined", "--unconfined": "it works"} {
		inner := append([]string{"--", os.Args[0]}, loneNode(t, flag, "--", "echo", "it works")...)
		cmd := exec.CommandContext(t.Context(), os.Args[0], loneNode(t, inner...)...)
		cmd.Env = append(os.Environ(), asCommand+"=1")
		output, _ := cmd.CombinedOutput()
		if !strings.Contains(string(output), want) {
			t.Errorf("with %s, want %q in\n%s", flag, want, output)
		}
	}
}
