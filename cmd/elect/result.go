package main

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/elect/elect/check"
)

// finish prints a result, draws it if --show asks, and returns the exit status of its verdict.
func finish(cmd *cobra.Command, result check.Result, asJSON bool) (err error) {
	if asJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(result.Data)
	} else {
		_, err = io.WriteString(cmd.OutOrStdout(), result.Text)
	}
	if err != nil {
		return err
	}
	return cmp.Or(showIfAsked(cmd, result), exitFor(result.Verdict))
}
