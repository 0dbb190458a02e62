package soak

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/elect/elect/check/internal/chaos/clock"
	"github.com/elect/elect/check/internal/chaos/namespace"
	"github.com/elect/elect/internal/child"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

var machineIDs = []spec.ID{1, 2, 3, 4, 5}

// A plan is one run of the soak, which has a process and namespaces of its own.
type plan struct {
	Elect   string // the program
	Seed    uint64
	Faults  int
	Mistake string // that is planted, if the program has any
}

type result struct {
	Failure string
	Story   string // the last events and logs, after a failure
	Counts  map[string]int
}

var soaker = child.Helper{Name: "(soak)", Main: func(args []string) int {
	go func() { // the input ends with the test's process
		io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var p plan
	json.Unmarshal([]byte(args[0]), &p)
	json.NewEncoder(os.Stdout).Encode(p.play())
	return 0
}}

func TestMain(m *testing.M) {
	child.Serve(soaker)
	m.Run()
}

func (p plan) play() (r result) {
	c := &cluster{elect: p.Elect, random: rand.New(rand.NewPCG(p.Seed, 0)), counts: map[string]int{}}
	r.Counts = c.counts
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			r.Failure, r.Story = string(cause), c.story()
		default:
			panic(cause)
		}
	}()
	c.build(p.Seed)
	c.calm()
	for c.counts["faults"] < p.Faults {
		c.playRound()
	}
	c.counts["virtual seconds"] = int(c.clock.Now().Sub(c.began).Seconds())
	if unserved := c.clock.(clock.Virtual).Unserved(); len(unserved) > 0 {
		fail("some time was not virtual: %v", unserved)
	}
	return r
}

// build makes the machines, and starts the first three.
func (c *cluster) build(seed uint64) {
	var err error
	c.network, err = namespace.New(machineIDs, ".", seed, true)
	must(err)
	dir, _ := os.Getwd()
	must(syscall.Mount("soak", dir, "tmpfs", 0, "")) // a sync would take real time
	must(os.Chdir(dir))
	cpus := clock.CPUs()
	c.clock, err = clock.NewVirtual(context.Background(), c.network, seed, cpus[seed%uint64(len(cpus))])
	must(err)
	c.began = c.clock.Now()
	journal, err := os.Create("journal")
	must(err)
	c.journal = bufio.NewReader(journal)
	for _, id := range machineIDs {
		m := &machine{id: id}
		m.lock, err = os.Create(m.file("lock"))
		must(err)
		c.machines = append(c.machines, m)
	}
	c.members, c.worker = machineIDs[:3], c.machines[0]
	for _, id := range c.members {
		c.machine(id).peers = c.members
		c.boot(c.machine(id))
	}
}

func (c *cluster) story() string {
	story := strings.Join(c.events, "\n")
	for _, m := range c.machines {
		log, _ := os.ReadFile(m.file("log"))
		lines := strings.Split(string(log), "\n")
		record, _ := os.ReadFile(m.termFile())
		story += fmt.Sprintf("\n\nmachine %d: %s%s", m.id, record, strings.Join(lines[max(0, len(lines)-15):], "\n"))
	}
	return story
}

func (p plan) run(t *testing.T) (r result) {
	testenv.NeedsProgram(t, "flock")
	testenv.NeedsProgram(t, "setsid")
	text, _ := json.Marshal(p)
	cmd, err := soaker.Command(string(text))
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &output, t.Output()
	cmd.Env = append(os.Environ(), "MISTAKE="+p.Mistake)
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer lifeline.Close()
	if err := namespace.Isolate(cmd); err != nil {
		testenv.Missing(t, "%v", err)
	}
	if err := cmp.Or(cmd.Wait(), json.Unmarshal(output.Bytes(), &r)); err != nil {
		t.Fatal(err)
	}
	return r
}

// build returns the path of elect, built with the given flags.
func build(t *testing.T, flags ...string) string {
	path := filepath.Join(t.TempDir(), "elect")
	args := append(append([]string{"build", "-o", path}, flags...), "../../../cmd/elect")
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

// soak runs one cluster for each seed from 1 up, and logs what they went through in all.
func soak(t *testing.T, seeds, faultsEach int) {
	elect := build(t)
	var mu sync.Mutex
	total := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for seed := 1; seed <= seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				r := plan{Elect: elect, Seed: uint64(seed), Faults: faultsEach}.run(t)
				t.Logf("%d faults", r.Counts["faults"])
				if r.Failure != "" {
					t.Errorf("after %d faults, %s\n%s", r.Counts["faults"], r.Failure, r.Story)
				}
				mu.Lock()
				defer mu.Unlock()
				for name, count := range r.Counts {
					total[name] += count
				}
			})
		}
	})
	for _, name := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%6d %s", total[name], name)
	}
	if total["commands"] < total["faults"]/5 || total["lists of members"] == 0 {
		t.Error("too little happened for a pass to mean much")
	}
}

func TestAShortSoak(t *testing.T) {
	testenv.NeedsDeep(t)
	soak(t, 1, 100)
}

func TestTenThousandFaults(t *testing.T) {
	testenv.NeedsLong(t)
	soak(t, 20, 500)
}
