package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/elect/elect/kit/python"
)

var errNoJavaScriptKit = errors.New(`there is no kit for JavaScript: test the program as it is, with
  elect chaos --pattern 'leader is (\w+)' -- node program.js '{id}' 1 2 3
or let its step function speak the protocol of elect verify, as docs/examples/ring.js does`)

func kitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kit python",
		Short: "Print the file that lets elect verify run your Python code as it is written",
		Long: `Print the file that lets "elect verify --timed" run your election code as it is written.
It needs only Python's standard library, and its first lines say how to use it.`,
		Example:   `  elect kit python > elect_kit.py`,
		ValidArgs: []string{"python"},
		Args:      wantArgs(1, 1, "give one language, as in: elect kit python"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch strings.ToLower(args[0]) {
			case "python":
				_, err := io.WriteString(cmd.OutOrStdout(), python.Source())
				return err
			case "javascript":
				return errNoJavaScriptKit
			}
			return fmt.Errorf("there is a kit to print for python, and none for %.40q: elect chaos tests a program in any language", args[0])
		},
	}
}
