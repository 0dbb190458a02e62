package child

import (
	"errors"
	"io"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object. No descendant can leave it, and the system kills them
// all when its handle is closed, as it is when this process dies.
type group struct{ job windows.Handle }

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func (g *group) start(cmd *exec.Cmd, tree bool) (err error) {
	if tree {
		return errors.New("to pause and kill process groups needs Unix: on Windows, use WSL")
	}
	g.job, err = windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED} // so it starts nothing outside the job
	err = start(cmd)
	if err != nil {
		windows.CloseHandle(g.job)
		return err
	}
	err = g.admit(cmd.Process.Pid)
	if err != nil {
		cmd.Process.Kill()
		wait(cmd)
		windows.CloseHandle(g.job)
	}
	return err
}

// admit puts a suspended process into the job, and lets it run.
func (g *group) admit(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	status, _, _ := resumeProcess.Call(uintptr(process))
	if status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// stop kills the group, and waits a second at most for it to become empty.
func (g *group) stop(<-chan struct{}) {
	defer windows.CloseHandle(g.job)
	windows.TerminateJobObject(g.job, 1)
	deadline := time.Now().Add(time.Second)
	for g.active() && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

func (g *group) active() bool {
	var accounts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                                 [4]int64
		pageFaults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	return err == nil && accounts.active > 0
}

func startWatchdog(string, ...string) (func(), io.Writer, error) { return func() {}, nil, nil }

func (g *group) Pause()  {}
func (g *group) Resume() {}

func killGroupMain([]string) int { return 0 }
