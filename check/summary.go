package check

import (
	"context"

	"github.com/elect/elect/check/internal/summary"
)

// Summarize checks each algorithm under each of a few fault models, in every
// order of the ids. It Holds if the results are those that the manual gives,
// failures included.
func Summarize(ctx context.Context) (Result, error) {
	rows, err := summary.Compute(ctx)
	if err != nil {
		return Result{}, err
	}
	text := summary.Table(rows) + `
Each row searches every state, in every order of the ids. "fails in k" is the shortest
counterexample. To see one: elect check bully --recoveries 1
`
	return Result{Verdict: summary.Verdict(rows), Text: text, Data: map[string]any{"rows": rows}}, nil
}
