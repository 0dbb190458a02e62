package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/elect/elect/internal/testenv"
)

// owner runs a script as a confined Job, so that the script can kill the Job's process.
var owner = Helper{Name: "(owner)", Main: func(args []string) int {
	job := Job{Args: []string{"bash", "-c", "export GUARD=$PPID; " + args[0]}, Stdout: os.Stdout, Stderr: os.Stdout, Confined: true}
	job.Env = append(os.Environ(), fmt.Sprint("OWNER=", os.Getpid()))
	fmt.Println(job.Run(context.Background()))
	return 0
}}

// leaver makes a group from a thread that is not its first, and at once kills its guard and owner.
var leaver = Helper{Name: "(leaver)", Main: func(args []string) int {
	runtime.LockOSThread()
	if unix.Gettid() != os.Getpid() {
		leave(args[0])
	}
	go leave(args[0])
	select {}
}}

func init() { testHelpers = []Helper{owner, leaver} }

func leave(call string) {
	guard, _ := strconv.Atoi(os.Getenv("GUARD"))
	owner, _ := strconv.Atoi(os.Getenv("OWNER"))
	if guard < 2 || owner < 2 {
		os.Exit(2)
	}
	if call == "setsid" {
		syscall.Setsid()
	} else {
		syscall.Setpgid(0, 0)
	}
	fmt.Println(syscall.Getpgrp() == os.Getpid())
	syscall.Kill(guard, syscall.SIGSTOP)
	syscall.Kill(owner, syscall.SIGKILL)
	syscall.Kill(guard, syscall.SIGKILL)
	time.Sleep(3 * time.Second)
	fmt.Println("survived")
	os.Exit(0)
}

// own returns the command of an owner, whose script finds this program in $SELF.
func own(t *testing.T, script string) *exec.Cmd {
	testenv.NeedsProgram(t, "bash")
	if err := CheckConfinement(); err != nil {
		testenv.Missing(t, "confinement: %v", err)
	}
	cmd, _ := owner.Command(script)
	self, _ := os.Executable()
	cmd.Env = append(os.Environ(), "SELF="+self, "LC_ALL=C", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// expectOutput waits until every process is gone.
func expectOutput(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	if !strings.Contains(string(output), want) || strings.Contains(string(output), "survived") {
		t.Errorf("%s gives\n%s\nwant %q", cmd.Args, output, want)
	}
}

func needsRoot(t *testing.T) {
	testenv.NeedsProgram(t, "setpriv")
	if !isRootOfMachine() || exec.Command("setpriv", "--bounding-set", "-kill", "--reuid", "4321", "true").Run() != nil {
		t.Skip("only root can become another user")
	}
}

const (
	killBoth = `kill -STOP $GUARD; echo true; kill -KILL $OWNER $GUARD` // so that neither acts for the other
	survive  = `sleep 3; echo survived`
)

func TestANewGroupDiesWithTheGuardAndItsOwner(t *testing.T) {
	testenv.NeedsProgram(t, "setsid")
	for _, script := range []string{
		`(exec -a "(leaver)" $SELF setsid) & wait`,
		`(exec -a "(leaver)" $SELF setpgid) & wait`,
		`set -m; (` + survive + `) | (` + survive + `) & ` + killBoth,                             // the parent makes a group, and one joins it
		`setsid sh -c '(` + survive + `) &'; for i in {1..40}; do setsid true; done; ` + killBoth, // empty groups are forgotten
	} {
		expectOutput(t, own(t, script), "true")
	}
}

func TestAGuardForgetsEmptyGroups(t *testing.T) {
	testenv.NeedsProgram(t, "setsid")
	expectOutput(t, own(t, `for i in {1..40}; do setsid true; done; files=(/proc/$GUARD/fd/*); echo few=$((${#files[@]} < 40))`), "few=1")
}

func TestAStrangerIsNeverTakenForAGroupOfTheJob(t *testing.T) {
	stranger := exec.Command("sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	defer stranger.Wait()
	defer stranger.Process.Kill()
	groups := newGroupKeeper()
	if err := groups.admit(groupCall{thread: os.Getpid(), process: stranger.Process.Pid}); err != unix.EPERM || len(groups.lower.pairs) > 0 {
		t.Errorf("got %v, and the groups %v", err, groups.lower.pairs)
	}
}

func TestAConfinedCommandMakesNoPIDNamespace(t *testing.T) {
	testenv.NeedsProgram(t, "unshare")
	if exec.Command("unshare", "-Upf", "true").Run() != nil {
		t.Skip("this user may make no namespaces")
	}
	expectOutput(t, own(t, `unshare -U echo others; unshare -Upf echo survived`), "others\nunshare: unshare failed: Operation not permitted")
}

func TestRootMayChangeItsUserIfItCanKillThatOne(t *testing.T) {
	needsRoot(t)
	const script = `setpriv --reuid 4321 setsid sh -c 'id -u; ` + survive + `' & sleep 0.3; `
	expectOutput(t, own(t, script+killBoth), "4321\ntrue")

	cmd := own(t, script)
	cmd.Path, cmd.Args = testenv.NeedsProgram(t, "setpriv"), []string{"setpriv", "--bounding-set", "-kill", "bash", "-c", `exec -a "(owner)" $SELF "$0"`, script}
	expectOutput(t, cmd, "Operation not permitted")
}

func TestASetuidProgramKeepsTheUserOfAConfinedJob(t *testing.T) {
	needsRoot(t)
	dir, err := os.MkdirTemp("", "elect") // other users cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	id, _ := os.ReadFile(testenv.NeedsProgram(t, "id"))
	os.WriteFile(filepath.Join(dir, "id"), id, 0o700)
	os.Chown(filepath.Join(dir, "id"), 4322, 4322)
	os.Chmod(filepath.Join(dir, "id"), 0o755|os.ModeSetuid)
	os.Chmod(dir, 0o755)
	for want, cmd := range map[string]*exec.Cmd{"4322": exec.Command("./id", "-u"), "4321": own(t, "./id -u")} {
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4321, Gid: 4321}}
		expectOutput(t, cmd, want)
	}
}

func TestTheFilterHasTheNumbersOfThisSystem(t *testing.T) {
	got, known := abis[runtime.GOARCH]
	if want := (abi{got.arch, unix.SYS_SETPGID, unix.SYS_SETSID, unix.SYS_CLONE, unix.SYS_UNSHARE, unix.SYS_SETNS}); known && got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASignalDoesNotInterruptACallThatHasBeenReceived(t *testing.T) {
	var system unix.Utsname
	var major, minor int
	unix.Uname(&system)
	fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	if major < 5 || major == 5 && minor < 19 {
		t.Skip("it needs Linux 5.19")
	}
	if err := CheckConfinement(); err != nil {
		testenv.Missing(t, "confinement: %v", err)
	}
	listeners, result := make(chan listener), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // so the thread ends with this goroutine
		calls, err := confineThread()
		listeners <- calls
		if err == nil {
			_, _, err = unix.Syscall(unix.SYS_SETPGID, 0, 0, 0)
		}
		result <- err
	}()
	calls := <-listeners
	defer unix.Close(int(calls))
	call, err := calls.next()
	if err != nil {
		t.Fatal(err)
	}
	unix.Tgkill(os.Getpid(), call.thread, unix.SIGURG)
	time.Sleep(20 * time.Millisecond) // an interrupted call would be withdrawn by now
	if errno := calls.answer(call.id, unix.EPERM); errno != 0 {
		t.Fatalf("the call was withdrawn: %v", errno)
	}
	if err := <-result; err != unix.EPERM {
		t.Errorf("got %v", err)
	}
}
