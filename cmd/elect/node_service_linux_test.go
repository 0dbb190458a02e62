package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/elect/elect/internal/testenv"
)

// alone makes node 1 a cluster of its own.
func (o operator) alone() string { return "--peers=1=" + o.peers[0].Address }

func (o operator) expectExit(node *exec.Cmd, want string) {
	o.Helper()
	defer time.AfterFunc(30*time.Second, func() { node.Process.Kill() }).Stop()
	if err := node.Wait(); fmt.Sprint(err) != want {
		o.Errorf("the node ended with %v, want %s", err, want)
	}
}

func TestANodeOutlivesTheReaderOfItsOutput(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	o := newOperator(t, "")
	reader, output, _ := os.Pipe()
	reader.Close()
	defer output.Close()
	low := o.start(1, output)
	o.awaitStatus(1, `"leading":true`)
	o.start(2, output)
	o.awaitStatus(1, `"leader":2`)
	low.Process.Signal(syscall.SIGTERM)
	o.expectExit(low, "<nil>")
}

func TestANodeTellsSystemdOnceItCanVote(t *testing.T) {
	t.Parallel()
	o := newWorkers(t, `echo "socket=$NOTIFY_SOCKET." >> journal; exec sleep 600`, "")
	systemd, err := net.ListenPacket("unixgram", o.path("notify"))
	if err != nil {
		t.Fatal(err)
	}
	defer systemd.Close()
	expect := func(want string, wait time.Duration) {
		t.Helper()
		message := make([]byte, 100)
		systemd.SetDeadline(time.Now().Add(wait))
		n, _, _ := systemd.ReadFrom(message)
		if got, _, _ := strings.Cut(string(message[:n]), "\n"); got != want {
			t.Fatalf("systemd got %q, want %q", got, want)
		}
	}
	high := o.command(3, t.Output())
	high.Env = append(high.Env, notifySocket+"="+o.path("notify"))
	o.run(high)
	expect("STATUS=waiting until it can vote", time.Minute)
	expect("", time.Second) // it has no majority
	o.start(1, t.Output(), "--drained")
	expect("READY=1", time.Minute)
	o.awaitFile("journal", "socket=.")
	high.Process.Signal(syscall.SIGTERM)
	expect("STOPPING=1", time.Minute)
}

// The health check leaves orphans to the node. /proc is still that of the outer namespace.
func TestAsPID1ANodeReapsOrphansAndStopsItsCommand(t *testing.T) {
	t.Parallel()
	o := newWorkers(t, `setsid sh -c 'trap "echo tidy >> journal; exit" TERM; echo works >> journal; sleep 600 & wait' & wait`,
		"grace: 1h\nhealth-interval: 500ms\nhealth-failures: 100\nhealth: setsid -f sh -c 'echo orphan >> journal'; sleep 0.05")
	node := o.command(1, t.Output(), o.alone())
	node.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if err := node.Start(); err != nil {
		testenv.Missing(t, "user namespaces: %v", err)
	}
	o.awaitFile("journal", "works\norphan\norphan\n")
	testenv.NeedsProgram(t, "ps")
	o.await("zombies: 0", func() string {
		states, _ := exec.Command("ps", "-o", "state=", "--ppid", fmt.Sprint(node.Process.Pid)).Output()
		return fmt.Sprint("zombies: ", strings.Count(string(states), "Z"))
	})
	node.Process.Signal(syscall.SIGTERM)
	o.expectExit(node, "<nil>")
	o.awaitFile("journal", "tidy")
}

// openTerminal returns the two ends of a terminal that stops any background job that writes to it.
func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		testenv.Missing(t, "a terminal: %v", err)
	}
	t.Cleanup(func() { keyboard.Close() })
	unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	number, _ := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		testenv.Missing(t, "a terminal: %v", err)
	}
	t.Cleanup(func() { terminal.Close() })
	modes, _ := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	modes.Lflag |= unix.TOSTOP
	unix.IoctlSetTermios(int(terminal.Fd()), unix.TCSETS, modes)
	return keyboard, terminal
}

func TestFromATerminalTheCommandRunsAndGetsItsGrace(t *testing.T) {
	for name, end := range map[string]func(keyboard *os.File){
		"Ctrl-C":              func(keyboard *os.File) { keyboard.WriteString("\x03") },
		"the terminal closes": func(keyboard *os.File) { keyboard.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newWorkers(t, `trap "echo tidy >> journal; exit" TERM
echo hello; stty -echo <&1; read answer < /dev/tty; echo works >> journal; sleep 600 & wait`, "")
			keyboard, terminal := openTerminal(t)
			node := o.command(1, terminal, o.alone(), "--log=")
			node.Stdin, node.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
			if signal.Ignored(os.Interrupt) || signal.Ignored(syscall.SIGHUP) {
				node = under(node, "env", "--default-signal")
			}
			o.run(node)
			o.awaitFile("journal", "works")
			end(keyboard)
			o.expectExit(node, "<nil>")
			o.awaitFile("journal", "tidy")
		})
	}
}

// The node has a file of hosts of its own, and a name server that is down.
func TestANodeWaitsForItsOwnName(t *testing.T) {
	startsProcesses(t)
	t.Parallel()
	testenv.NeedsProgram(t, "ip")
	if err := exec.Command("unshare", "-Urmn", "true").Run(); err != nil {
		testenv.Missing(t, "user namespaces: %v", err)
	}
	o := newOperator(t, "insecure: true")
	o.write("hosts", "127.0.0.1 localhost\n")
	o.write("resolv.conf", "nameserver 127.0.0.1\n")
	const setUp = `ip link set lo up; mount --bind hosts /etc/hosts; mount --bind resolv.conf /etc/resolv.conf; exec "$@"`
	o.run(under(o.command(1, o.create("1.out"), "--peers=1=pod.test:7001"), "unshare", "-Urmn", "sh", "-ec", setUp, "sh"))
	o.awaitFile("1.out", "waits for its own name")
	o.write("hosts", "127.0.0.1 localhost pod.test\n")
	o.awaitStatus(1, `"leading":true`)
}
