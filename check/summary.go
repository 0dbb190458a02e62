package check

import (
	"context"

	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/summary"
	"github.com/elect/elect/spec"
)

// Summarize checks each algorithm under each of a few fault models, in every
// order of the ids. It Holds if the results are those that the manual gives,
// failures included.
func Summarize(ctx context.Context) (Result, error) {
	rows, err := summary.Compute(ctx)
	if err != nil {
		return Result{}, err
	}
	verdict := rows.Verdict()
	legend := `Each row searches every state, in every order of the ids. "fails in k" is the shortest
counterexample. To see one: elect check bully --recoveries 1
` + election.BlindNote
	if verdict == spec.Unknown {
		legend = `The searches were cut off. Where a row says "unknown", nothing is known.`
	}
	return Result{Verdict: verdict, Text: rows.Table() + "\n" + legend + "\n", Data: rows}, nil
}
