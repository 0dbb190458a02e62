//go:build unix

package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elect/elect/impl/node"
)

// A trial takes about six seconds.
const defaultRows = "raft:5:5,bully:5:5,ring:5:5,fenced-bully:5:5,fenced-ring:5:5,bully:64:3,ring:64:3"

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == "member" {
		systems[os.Args[2]].run(must(time.ParseDuration(os.Args[3])), must(strconv.Atoi(os.Args[4])), os.Args[5:])
		return
	}
	span := flag.Duration("for", 90*time.Second, "how long the comparison with raft takes at each load")
	loads := flag.String("busy", "0,16", "the loads, each as a number of busy processes for each core")
	details := flag.Bool("details", false, "measure each kind of fault instead, at the default timeout")
	rows := flag.String("rows", defaultRows, "what -details measures, as `SYSTEM:NODES:TRIALS,...`")
	flag.Parse()
	if *details {
		printDetails(*rows)
		return
	}
	var busy []int
	for word := range strings.SplitSeq(*loads, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || n < 0 || n > 64 {
			log.Fatalf("-busy takes numbers from 0 to 64, not %q", word)
		}
		busy = append(busy, n)
	}
	if err := compare(os.Stdout, *span, busy); err != nil {
		log.Fatal(err)
	}
}

func printDetails(rows string) {
	fmt.Println("| system | nodes | trials | killed leader | frozen leader | frozen again | lowest restarts | leader kept | idle kB/s |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	for row := range strings.SplitSeq(rows, ",") {
		var system string
		var size, trials int
		fmt.Sscan(strings.ReplaceAll(row, ":", " "), &system, &size, &trials)
		if systems[system] == nil || size < 3 || size > 256 || trials < 1 {
			log.Fatalf("%q is not SYSTEM:NODES:TRIALS, with one of %v and 3 to 256 nodes", row, slices.Sorted(maps.Keys(systems)))
		}
		var r results
		for range trials {
			if err := r.trial(system, size); err != nil {
				log.Fatalf("%s: %v", row, err)
			}
		}
		kept := "–"
		if len(r.restarted) > 0 {
			kept = fmt.Sprint(r.kept, " of ", trials)
		}
		fmt.Printf("| %s | %d | %d | %s | %s | %s | %s | %s | %.1f |\n", system, size, trials, r.killed, r.frozen, r.frozenAgain, r.restarted, kept, median(r.idle))
	}
}

type results struct {
	killed, frozen, frozenAgain, restarted outcomes
	kept                                   int // restarts through which the leader led without a break
	idle                                   []float64
}

// trial puts one fresh cluster through each fault in turn.
func (r *results) trial(system string, size int) error {
	c, err := newCluster(system, size, node.DefaultTimeout)
	if err != nil {
		return err
	}
	defer c.close()
	c.boot()
	if c.err != nil {
		return c.err
	}
	time.Sleep(time.Duration(size) * 20 * time.Millisecond) // a ring agrees long before its N elections have all ended

	before, began := c.counters(), time.Now()
	time.Sleep(c.calm())
	r.idle = append(r.idle, float64(c.counters().since(before).Bytes)/1000/time.Since(began).Seconds())

	if system != "raft" { // whose storage here would not survive a restart
		leader := c.leader()
		if c.err != nil {
			return c.err
		}
		before := changes(c.processes[leader])
		c.kill(0)
		r.restarted = append(r.restarted, c.measure(func() { c.start(0) }))
		if c.leader() == leader && changes(c.processes[leader]) == before {
			r.kept++
		}
	}

	for _, freezes := range []*outcomes{&r.frozen, &r.frozenAgain} {
		*freezes = append(*freezes, c.freeze())
	}

	victim := c.victim()
	r.killed = append(r.killed, c.measure(func() { c.crash(victim) }))
	return c.err
}

type outcome struct {
	took     time.Duration
	messages int
}

type outcomes []outcome

// String gives the median time, the worst time and the median of messages.
func (all outcomes) String() string {
	if len(all) == 0 {
		return "–"
	}
	var ms, messages []float64
	for _, o := range all {
		ms, messages = append(ms, o.took.Seconds()*1000), append(messages, float64(o.messages))
	}
	text := fmt.Sprintf("%.0f ms (%.0f)", median(ms), slices.Max(ms))
	if count := median(messages); count > 0 {
		text += fmt.Sprintf(", %.0f msgs", count)
	}
	return text
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
