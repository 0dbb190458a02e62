package namespace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Isolate starts a command in new namespaces, in which it can call New.
func Isolate(cmd *exec.Cmd) error {
	// A session of its own also gives it one share of a busy machine's CPU, which its threads hand to each other.
	attributes := &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS}
	if !privileged() { // the user stays the same, and only this process gets capabilities
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}
	}
	cmd.SysProcAttr = attributes
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make a namespace: %w", errors.Unwrap(err))
	}
	return nil
}

func privileged() bool {
	const needed = 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_SYS_ADMIN
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && os.Geteuid() == 0 && sets[0].Effective&needed == needed
}

// mount gives this process and its children their own /proc and /etc/hosts.
func mount(names, scratch string) error {
	if os.Getpid() != 1 {
		return errors.New("this process is not in namespaces of its own")
	}
	machine, _ := os.ReadFile("/etc/hosts")
	for line := range strings.Lines(string(machine)) {
		if strings.HasPrefix(strings.TrimSpace(line), "127.") {
			names += line
		}
	}
	file, err := os.CreateTemp(scratch, "hosts")
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(names)
	if err := errors.Join(err, file.Chmod(0o644)); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil { // or the next mounts might reach the machine
		return fmt.Errorf("cannot mount in a namespace: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("cannot mount /proc in a namespace: %w", err)
	}
	// A JVM names a file there by its process id, which is the same in each cluster.
	folders, _ := filepath.Glob("/tmp/hsperfdata_*")
	for _, folder := range folders {
		unix.Mount("tmpfs", folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	}
	return unix.Mount(file.Name(), "/etc/hosts", "", unix.MS_BIND, "")
}
