package audit

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// BenchmarkAudit audits five processes' logs from memory. They are one faulty run
// of the model over and over, as if the cluster restarted after each. A stamp
// makes every line unlike all others, as a time would.
func BenchmarkAudit(b *testing.B) {
	for _, a := range model.Algorithms() {
		r := walk(a, fixture.Ascending(5), 200, 1000, seeded(1))
		for _, c := range []struct {
			name    string
			steps   int
			stamped bool
		}{{"100k", 100_000, false}, {"1M", 1_000_000, false}, {"1M-stamped", 1_000_000, true}} {
			b.Run(a.Name+"/"+c.name, func(b *testing.B) {
				var logs [][]byte
				for _, p := range r.Config.IDs {
					log := bytes.Repeat(r.text(r.of(p)), (c.steps-1)/len(r.entries)+1)
					if c.stamped {
						log = stamp(log)
					}
					logs = append(logs, log)
				}
				for b.Loop() {
					if report := must(auditFiles(a.Name, logs...)); report.Verdict != spec.Holds || report.Steps < c.steps {
						b.Fatal(report.Text())
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.steps), "ns/step")
			})
		}
	}
}

func stamp(log []byte) (stamped []byte) {
	for line := range bytes.Lines(log) {
		stamped = fmt.Appendf(stamped, `{"time":%d,%s`, len(stamped), line[1:])
	}
	return stamped
}
