package child

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// children returns the pids of this process's children.
func children() (pids []int) {
	for _, entry := range childrenOf("self") {
		if pid := pidOf(entry); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// descendants leaves out the given children, with all below them.
func descendants(except []int) (found []process) {
	for queue := childrenOf("self"); len(queue) > 0; queue = queue[1:] {
		p := process{pid: pidOf(queue[0]), entry: queue[0]}
		if p.pid == 0 || slices.Contains(except, p.pid) {
			continue
		}
		queue = append(queue, childrenOf(strconv.Itoa(p.entry))...)
		if group, err := unix.Getpgid(p.pid); err == nil {
			p.group = group
			found = append(found, p)
		}
	}
	return found
}

func living(processes []process) []process {
	return slices.DeleteFunc(processes, func(p process) bool { return isZombie(p.entry) })
}

// childrenOf takes and returns names in /proc. Each thread has children of its own.
func childrenOf(entry string) (entries []int) {
	threads, _ := os.ReadDir("/proc/" + entry + "/task")
	for _, thread := range threads {
		list, _ := os.ReadFile("/proc/" + entry + "/task/" + thread.Name() + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			child, _ := strconv.Atoi(field)
			entries = append(entries, child)
		}
	}
	return entries
}

// pidOf returns the pid by which this process knows an entry of /proc, or 0.
func pidOf(entry int) int {
	if namespaceDepth() == 0 {
		return entry
	}
	pids := pidsInNamespaces(strconv.Itoa(entry))
	if len(pids) <= namespaceDepth() {
		return 0
	}
	pid, _ := strconv.Atoi(pids[namespaceDepth()])
	return pid
}

// namespaceDepth is how many PID namespaces this process is below that of /proc.
var namespaceDepth = sync.OnceValue(func() int { return max(0, len(pidsInNamespaces("self"))-1) })

var nspid = regexp.MustCompile(`\nNSpid:(.*)`)

func pidsInNamespaces(entry string) []string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%s/status", entry))
	if match := nspid.FindSubmatch(status); match != nil {
		return strings.Fields(string(match[1]))
	}
	return nil
}

// A zombie whose threads have all ended holds no port. Its reaper may be slow or missing.
func isZombie(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
}

var adopters struct {
	sync.Mutex
	count int
}

// adoptOrphans makes this process the parent of its descendants that lose theirs,
// until each caller has undone that.
func adoptOrphans() (undo func()) {
	add := func(n int) {
		adopters.Lock()
		defer adopters.Unlock()
		adopters.count += n
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, uintptr(adopters.count), 0, 0, 0)
	}
	add(1)
	return func() { add(-1) }
}
