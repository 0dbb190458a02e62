//go:build unix

package chaos_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos"
	"github.com/elect/elect/internal/testenv"
)

// timed runs elect chaos, which must pass.
func timed(b *testing.B, args ...string) (report chaos.Report, took time.Duration, err error) {
	cmd := exec.Command(elect(), slices.Concat([]string{"chaos", "--json", "--save-dir="}, args)...)
	began := time.Now()
	output, err := cmd.Output()
	took = time.Since(began)
	if err == nil {
		err = json.Unmarshal(output, &report)
	}
	if err != nil {
		b.Errorf("%v: %v\n%.2000s", args, err, output)
	}
	return report, took, err
}

// BenchmarkClocks plays 16 runs of the search, and then one schedule on each clock, with the hold that the search derived.
// The real runs mostly wait, so they go on at once, when the rest has been measured.
func BenchmarkClocks(b *testing.B) {
	testenv.NeedsProgram(b, "etcd")
	programs := []struct {
		name string
		args []string
	}{
		{"Python", []string{"--pattern", `leader (\w+)`, "--", python(b), "testdata/planted.py", "tcp", "none", "{id}", "1", "2", "3"}},
		{"Go", []string{"--status", "http://{status-addr}/status", "--", elect(), "node", "--timeout", "3s", "--id", "{id}", "--peers", "{peers}", "--http", "{status-addr}"}},
		{"JVM", []string{"--pattern", `leader (\d)`, "--", "java", "-cp", build(b, "javac -d OUT testdata/Heartbeats.java"), "Heartbeats", "{id}"}},
		{"etcd", []string{"--setup", "../../../docs/examples/etcd.toml"}},
	}
	type speedUp struct {
		name  string
		times float64
	}
	var onRealClock []func() speedUp
	for _, p := range programs {
		searched, took, err := timed(b, slices.Concat([]string{"--scenario", "search", "--runs", "16"}, p.args)...)
		if err != nil {
			return
		}
		b.ReportMetric(float64(searched.Covered.Faults)/took.Minutes(), p.name+"-faults/min")
		hold := time.Duration(searched.HoldMillis) * time.Millisecond
		args := slices.Concat([]string{"--scenario", "kill-leader-twice", "--hold", hold.String(), "--deadline", "1m"}, p.args)
		_, virtual, _ := timed(b, slices.Concat([]string{"--clock", "virtual"}, args)...)
		onRealClock = append(onRealClock, func() speedUp {
			_, took, _ := timed(b, slices.Concat([]string{"--clock", "real"}, args)...)
			return speedUp{p.name, float64(took) / float64(virtual)}
		})
	}
	results := make(chan speedUp)
	for _, play := range onRealClock {
		go func() { results <- play() }()
	}
	for range onRealClock {
		result := <-results
		b.ReportMetric(result.times, result.name+"-times-faster")
	}
}
