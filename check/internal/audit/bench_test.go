package audit

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/elect/elect/check/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// BenchmarkAudit audits five processes' logs from memory. They are one faulty run
// of the model over and over, as if the cluster restarted after each.
func BenchmarkAudit(b *testing.B) {
	for _, a := range model.Algorithms() {
		r := walk(a, testenv.Ascending(5), 200, 1000, seeded(1))
		for _, steps := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(a.Name, "/", steps), func(b *testing.B) {
				var logs [][]byte
				size := 0
				for _, p := range r.Config.IDs {
					log := bytes.Repeat(r.text(r.of(p)), (steps-1)/len(r.entries)+1)
					logs, size = append(logs, log), size+len(log)
				}
				b.SetBytes(int64(size))
				for b.Loop() {
					if report := must(auditFiles(a.Name, logs...)); report.Verdict != spec.Holds || report.Steps < steps {
						b.Fatal(report.Text())
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*steps), "ns/step")
			})
		}
	}
}
