package check

import (
	"context"

	"github.com/elect/elect/check/internal/audit"
)

// A Log is a file of steps that really happened: a Reader, with a Name for messages.
type Log = audit.Log

// Audit checks the logs of one run: that each step follows the algorithm's
// rules, and that what arrived had been sent, in order. It is Unknown if it finds
// no fault, but the logs lack the sender of some message.
func Audit(ctx context.Context, algorithm string, logs ...Log) (Result, error) {
	report, err := audit.Run(ctx, logs, audit.Options{Algorithm: algorithm})
	if err != nil {
		return Result{}, err
	}
	return Result{Verdict: report.Verdict, Text: report.Text(), Data: report}, nil
}
