//go:build unix

package chaos_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/elect/elect/internal/testenv"
)

// passesFromSetup plays the scenarios that differ most. The long tier adds random ones and a short search, from 20 seeds, while every CPU is kept busy.
func passesFromSetup(t *testing.T, args ...string) {
	play := func(t *testing.T, seed int, scenarios string) {
		args := append([]string{"chaos", "--clock", "virtual", "--seed", fmt.Sprint(seed), "--scenario", scenarios, "--runs", "3", "--save-dir="}, args...)
		if output, err := exec.CommandContext(t.Context(), elect(), args...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
	play(t, 1, "kill-leader-twice,frozen-successor,split-and-heal,cut-inbound,bridge")
	t.Run("random and search", func(t *testing.T) {
		testenv.NeedsLong(t)
		keepBusy(t)
		for seed := range 20 {
			play(t, seed+1, "random,search")
		}
	})
}

func keepBusy(t *testing.T) {
	for range runtime.NumCPU() {
		go func() {
			for t.Context().Err() == nil {
			}
		}()
	}
}

func TestEtcdPasses(t *testing.T) {
	virtual(t)
	testenv.NeedsProgram(t, "etcd")
	passesFromSetup(t, "--setup", "../../../docs/examples/etcd.toml")
}

func TestTheFencedNodePassesOnABusyMachine(t *testing.T) {
	testenv.NeedsLong(t)
	virtual(t)
	passesFromSetup(t, "--fenced")
}

func TestHashicorpRaftPasses(t *testing.T) {
	virtual(t)
	const example = "../../../docs/examples/raft"
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-C", example, "-o", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	setup, err := os.ReadFile(filepath.Join(example, "raft.toml"))
	if err != nil || os.WriteFile(filepath.Join(dir, "raft.toml"), setup, 0o600) != nil {
		t.Fatal("cannot copy the set-up: ", err)
	}
	passesFromSetup(t, "--setup", filepath.Join(dir, "raft.toml"))
}
