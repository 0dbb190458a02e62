package audit

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// runNodes runs whole nodes through restarts and cuts, and returns their logs.
// Meanwhile, in a goroutine of its own, rotate gets the path of each.
func runNodes(t *testing.T, algorithm string, ids []spec.ID, faults int, choose func(n int) int, rotate func(path string)) (logs [][]byte) {
	dir, network := t.TempDir(), node.NewMemoryNetwork(time.Millisecond)
	var peers []node.Peer
	for _, id := range ids {
		peers = append(peers, node.Peer{ID: id, Address: fmt.Sprint(id)})
	}
	launch := func(p node.Peer) (stop func()) {
		n := must(node.New(node.Config{ID: p.ID, Peers: peers, Algorithm: algorithm, Transport: network.Transport(p.Address),
			LogFile: filepath.Join(dir, p.Address), Logger: slog.New(slog.DiscardHandler)}))
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- n.Run(ctx) }()
		return func() { cancel(); must(0, <-done) }
	}
	stops := map[node.Peer]func(){}
	for _, p := range peers {
		stops[p] = launch(p)
		go rotate(filepath.Join(dir, p.Address))
	}
	pause := func() { time.Sleep(time.Duration(choose(600)) * time.Millisecond) }
	for range faults {
		p, q := peers[choose(len(peers))], peers[choose(len(peers))]
		pause()
		if choose(2) == 0 {
			stops[p]()
			pause()
			stops[p] = launch(p)
		} else {
			network.Cut(p.Address, q.Address)
			pause()
			network.Heal(p.Address, q.Address)
		}
	}
	time.Sleep(node.DefaultTimeout)
	for _, p := range peers {
		stops[p]()
		logs = append(logs, must(os.ReadFile(filepath.Join(dir, p.Address))))
	}
	return logs
}

func TestTheLogsOfRealNodesPass(t *testing.T) {
	seeds := testenv.ByTier[uint64](2, 8, 60)
	for _, algorithm := range []string{"bully", "ring"} {
		for seed := range seeds {
			synctest.Test(t, func(t *testing.T) {
				report := must(auditFiles(algorithm, runNodes(t, algorithm, []spec.ID{5, 11, 0, 8}, 10, seeded(seed), func(string) {})...))
				if report.Verdict != spec.Holds || report.Matched < 100 || report.Missing != nil {
					t.Errorf("seed %d: %s", seed, report.Text())
				}
			})
		}
	}
}

func TestLogsThatWereCopiedAndTruncatedPass(t *testing.T) {
	for _, algorithm := range []string{"bully", "ring"} {
		for _, copying := range []time.Duration{time.Second, 40 * time.Second} {
			t.Run(fmt.Sprint(algorithm, ", copying for ", copying), func(t *testing.T) {
				if copying > time.Second {
					testenv.NeedsDeep(t)
				}
				synctest.Test(t, func(t *testing.T) { auditCopies(t, algorithm, copying) })
			})
		}
	}
}

// auditCopies audits logs that were copied, and truncated some time later.
func auditCopies(t *testing.T, algorithm string, copying time.Duration) {
	ids := []spec.ID{1, 2, 3}
	var copies sync.Map
	var steps atomic.Int64
	count := func(log []byte) { steps.Add(int64(bytes.Count(log, []byte("\n{\"process\"")))) }
	pauses := []int{0, 0, int(copying.Milliseconds()) + 25_000, 0, 100} // one node restarts after the rotation
	logs := runNodes(t, algorithm, ids, 1, func(int) (n int) { n, pauses = pauses[0], pauses[1:]; return n }, func(path string) {
		time.Sleep(20*time.Second + time.Microsecond)
		copies.Store(filepath.Base(path), must(os.ReadFile(path)))
		time.Sleep(copying)
		count(must(os.ReadFile(path)))
		must(0, os.Truncate(path, 0))
	})
	var joined [][]byte
	for i, log := range logs {
		count(log)
		old, _ := copies.Load(fmt.Sprint(ids[i]))
		joined = append(joined, slices.Concat(old.([]byte), log))
	}
	expect := func(verdict spec.Verdict, text string, logs ...[]byte) {
		t.Helper()
		if r := must(auditFiles(algorithm, logs...)); r.Verdict != verdict || !strings.Contains(r.Text(), text) {
			t.Errorf("want %v and %q in\n%s", verdict, text, r.Text())
		}
	}
	if copying > time.Second {
		expect(spec.Holds, "not all of which are here", joined...)
		return
	}
	expect(spec.Holds, humanize.Comma(steps.Load())+" steps\nEvery step", joined...)
	expect(spec.Holds, "1.log:1: warning: the log of 1 resumes after", logs...)
	expect(spec.Unknown, "from 3, whose log is truncated", joined[0], joined[1], logs[2])
	header, rest, _ := bytes.Cut(logs[0], []byte("\n"))
	wrong := slices.Concat(header, []byte("\n"), bytes.Replace(rest, []byte(`"leader":3`), []byte(`"leader":2`), 1))
	expect(spec.Fails, "1.log:2: ", wrong, logs[1], logs[2])
}
