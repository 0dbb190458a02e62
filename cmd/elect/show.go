package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/elect/elect/check"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show FILE...",
		Short: "Draw a script, a trace or the logs of a run",
		Long: `Draw a scenario script, a trace, a saved counterexample or the logs of one run: as a page
to step through in a browser, as SVG, or as Mermaid. "-" reads standard input.

check, run, verify and audit draw their run directly with --show FILE.`,
		Example: `  elect show spec/scenarios/bully-classic.txt -o bully.html
  elect show node1.log node2.log node3.log -o fault.svg
  elect show bully-failure.jsonl --format markdown
  elect check bully --recoveries 1 --show two-leaders.html`,
		Args: wantArgs(1, math.MaxInt, "give a script, a trace or logs, as in: elect show run.jsonl -o run.html"),
	}
	var options check.ShowOptions
	flags := cmd.Flags()
	flags.SortFlags = false
	output := flags.StringP("output", "o", "", "write to this `FILE`, in the format of its extension: .html, .svg, .mmd or .md")
	flags.StringVar(&options.Format, "format", "", "write this `FORMAT`: html (the default), svg, mermaid or markdown")
	flags.IntVar(&options.From, "from", 0, "begin at this `STEP` (default: the last 300 are drawn)")
	nth := flags.Int("trace", 1, "draw the `N`th trace of a file that has several")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Format = strings.ToLower(strings.TrimSpace(options.Format))
		if *output != "" && *output != "-" && options.Format == "" {
			options.Format, err = formatOf(*output)
			if err != nil {
				return fmt.Errorf("--output: %w, or give --format", err)
			}
		}
		return withFiles(cmd, args, func(files ...check.Log) error {
			result, err := check.Load(cmd.Context(), *nth, files...)
			if cmd.Context().Err() != nil {
				return errInterrupted
			} else if err != nil {
				return err
			}
			return draw(cmd, result, options, *output)
		})
	}
	return cmd
}

func formatOf(path string) (string, error) {
	formats := map[string]string{".html": "html", ".htm": "html", ".svg": "svg", ".mmd": "mermaid", ".mermaid": "mermaid", ".md": "markdown"}
	if format := formats[strings.ToLower(filepath.Ext(path))]; format != "" {
		return format, nil
	}
	return "", fmt.Errorf("%q names no format: end it in .html, .svg, .mmd or .md", path)
}

// draw writes a picture to a file, or else to standard output. A terminal has no
// use for markup, so that goes to a temporary file.
func draw(cmd *cobra.Command, result check.Result, options check.ShowOptions, path string) error {
	var picture bytes.Buffer
	if err := check.Show(&picture, result, options); err != nil {
		return err
	}
	format := cmp.Or(options.Format, "html")
	if out, ok := cmd.OutOrStdout().(*os.File); ok && path == "" && term.IsTerminal(int(out.Fd())) && (format == "html" || format == "svg") {
		file, err := os.CreateTemp("", "elect-*."+format)
		if err != nil {
			return err
		}
		defer file.Close()
		path = file.Name()
	}
	if path == "" || path == "-" {
		_, err := picture.WriteTo(cmd.OutOrStdout())
		return err
	}
	for _, input := range cmd.Flags().Args() {
		if sameFile(input, path) {
			return fmt.Errorf("%s is an input, so the picture cannot go there", path)
		}
	}
	if err := os.WriteFile(path, picture.Bytes(), 0o644); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Drew the run in", path)
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// A showFlag is the file of --show. It refuses a bad name before any search.
type showFlag struct{ path, format string }

func (f *showFlag) String() string { return f.path }
func (f *showFlag) Type() string   { return "string" }
func (f *showFlag) Set(path string) (err error) {
	f.path = path
	f.format, err = formatOf(path)
	return err
}

// withShowFlag lets a command draw its run. finish does the drawing.
func withShowFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(&showFlag{}, "show", "draw the run in this `FILE`: .html, .svg, .mmd or .md")
	return cmd
}

func showIfAsked(cmd *cobra.Command, result check.Result) error {
	if !cmd.Flags().Changed("show") {
		return nil
	}
	f := cmd.Flags().Lookup("show").Value.(*showFlag)
	if !result.HasRun() {
		fmt.Fprintf(cmd.ErrOrStderr(), "There is no run to draw, so %s was not written.\n", f.path)
		return nil
	}
	return draw(cmd, result, check.ShowOptions{Format: f.format}, f.path)
}
