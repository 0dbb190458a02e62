//go:build linux

// Bench times elect beside Spin and TLC on the same state graphs, and prints the
// table of docs/internals/speed.md. Run it from the top of the repository. It needs spin,
// gcc, java, and the path of TLC in TLA2TOOLS_JAR.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

var (
	runs = flag.Int("runs", 5, "report the median of this many runs")
	only = flag.String("only", "", "measure only the work that has this text")
	six  = flag.Bool("six", false, "measure six processes instead, which takes Spin a quarter of an hour and 9 GB")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	dir, err := os.MkdirTemp("", "elect-bench")
	b := bench{dir}
	b.must(err)
	b.compare()
	b.must(os.RemoveAll(dir))
}

// A bench works in a scratch folder.
type bench struct{ dir string }

// must ends the program at an error, and leaves no folder behind.
func (b bench) must(errs ...error) {
	if err := cmp.Or(errs...); err != nil {
		log.Fatal(errors.Join(err, os.RemoveAll(b.dir)))
	}
}

func (b bench) compare() {
	b.run(".", "go", "build", "-o", b.dir, "./cmd/elect")
	b.must(os.CopyFS(b.dir, os.DirFS("tla")), os.CopyFS(b.dir, os.DirFS("check/bench")))
	fmt.Println("| work | checker | states | time | memory |\n|---|---|--:|--:|--:|")
	if *six {
		const work = "bully -n 6 --safety-only"
		b.elect(work, "--method plain", "--diagrams")
		b.spin(work, "-DN=6 -DCRASHES=1", "-DHC4", "-w28")
		return
	}
	const five = "bully -n 5 --crashes 2 --safety-only"
	b.spin(five, "-DN=5 -DCRASHES=2", "-DNOCOMP -DSFH", "-w24")
	if alone := b.elect(five, "", "--diagrams", "--workers 1"); alone > 0 {
		defer func() {
			state, miss := alone/4_821_460, missTime()
			fmt.Printf("\nOne worker takes %v for each new state of the first graph, which is %.1f misses in memory of %v.\n", state, float64(state)/float64(miss), miss)
		}()
	}
	b.elect("bully -n 5 --crashes 2", "")
	b.elect("ring -n 4 --crashes 2 --safety-only", "")

	const recovery = "bully -n 4 --crashes 2 --recoveries 1 --safety-only"
	b.tlc(recovery, "Bully", "Ids <- Ids_1_2_3_4 Crashes = 2 Recoveries = 1 OnRing = FALSE", "") // TLC would stop where a property fails
	b.elect(recovery, "")
	const claims = "INVARIANTS SingleCoordinator HighestWins PROPERTY Converges"
	b.tlc("bully -n 5", "Bully", "Ids <- Ids_1_2_3_4_5 Crashes = 1 Recoveries = 0 OnRing = FALSE", claims)
	b.elect("bully -n 5", "")

	b.tlc("ring -n 5", "Ring", "Ids <- Ids_1_2_3_4_5 Crashes = 1 Recoveries = 0 OnRing = TRUE", claims)
	b.elect("ring -n 5", "", "--method partial-order")
	for _, work := range []string{
		"bully -n 8", "bully -n 6 --crashes 2", "bully -n 5 --heartbeats", "ring -n 8", "ring -n 12",
		"lease --recoveries 1", "lease -n 4 --recoveries 1", "bully-probe -n 4 --recoveries 1 --method plain",
		"bully-probe -n 5", "bully-probe -n 4 --recoveries 1", "bully-probe -n 6",
	} {
		b.elect(work, "")
	}
}

func (b bench) elect(work string, variants ...string) (last time.Duration) {
	for _, flags := range variants {
		last = b.measure(work, strings.TrimSpace("elect "+flags), `(?:all|stored|cover) ([\d,]+|every) state`, strings.Fields("./elect check "+work+" "+flags)...)
	}
	return last
}

// missTime returns how long a read takes that no cache holds and nothing has asked for ahead.
func missTime() time.Duration {
	const reads, size = 5_000_000, 1 << 25
	next := make([]int64, size)
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&next[0])), 8*size), unix.MADV_HUGEPAGE) // as the search does
	for i := range next {                                                                         // a full cycle, in an order that the processor cannot guess
		next[i] = (int64(i)*1_664_525 + 1_013_904_223) % size
	}
	began, at := time.Now(), int64(0)
	for range reads {
		at = next[at]
	}
	runtime.KeepAlive(at)
	return time.Since(began) / reads
}

// spin is timed without its compiler, and with its fastest flags.
func (b bench) spin(work, constants, storage, table string) {
	b.run(b.dir, strings.Fields("spin -DRECOVERIES=0 "+constants+" -a bully.pml")...)
	b.run(b.dir, strings.Fields("gcc -O3 -DSAFETY -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK -DMEMLIM=20000 "+storage+" -o pan pan.c")...)
	b.measure(work, "Spin "+storage, `(?s)errors: 0.*?([\d.e+]+) states, stored`, "./pan", "-E", "-m1000", table)
}

// tlc is given weak fairness, which is enough here. The spec's own strong
// fairness would keep it busy for far longer.
func (b bench) tlc(work, spec, constants, claims string) {
	module := "---- MODULE Bench ----\nEXTENDS " + spec + "\nWeakSpec == Init /\\ [][Next]_vars /\\ WF_vars(Next)\n====\n"
	config := "SPECIFICATION WeakSpec CHECK_DEADLOCK FALSE CONSTANTS Early = 0 Drops = 0 Heartbeats = FALSE " + constants + " " + claims
	b.must(os.WriteFile(filepath.Join(b.dir, "Bench.tla"), []byte(module), 0o666), os.WriteFile(filepath.Join(b.dir, "Bench.cfg"), []byte(config), 0o666))
	b.measure(work, "TLC", `(?s)No error has been found.*?(\d+) distinct states found`,
		"java", "-XX:+UseParallelGC", "-cp", os.Getenv("TLA2TOOLS_JAR"), "tlc2.TLC", "-workers", "auto", "-lncheck", "final", "Bench")
}

// measure prints a row for a command, whose output must match a pattern for its count of states.
func (b bench) measure(work, checker, pattern string, command ...string) (wall time.Duration) {
	if !strings.Contains(work, *only) {
		return 0
	}
	var all []usage
	for range max(*runs, 1) {
		all = append(all, b.run(b.dir, command...))
		if all[0].wall > 20*time.Second { // noise matters little in a long run
			break
		}
	}
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
	median := all[len(all)/2]
	states := regexp.MustCompile(pattern).FindStringSubmatch(median.output)
	if states == nil {
		b.must(fmt.Errorf("%s did not finish its search:\n%s", checker, median.output))
	}
	fmt.Printf("| `%s` | %s | %s | %.3f s | %s |\n", work, checker, states[1], median.wall.Seconds(), humanize.Bytes(median.memory))
	return median.wall
}

type usage struct {
	wall   time.Duration
	memory uint64 // the peak resident size
	output string
}

func (b bench) run(dir string, command ...string) usage {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	began := time.Now()
	output, err := cmd.CombinedOutput()
	wall := time.Since(began)
	if foundFailure := command[0] == "./elect" && cmd.ProcessState.ExitCode() == 1; err != nil && !foundFailure {
		b.must(fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, output))
	}
	return usage{wall, uint64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10, string(output)}
}
