package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/elect/elect/check"
)

// showProgress keeps one line of a terminal current until done is called. It
// does nothing if out is not a terminal.
func showProgress(out io.Writer, options *check.Options) (done func()) {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	var m meter
	options.Progress = func(p check.Progress) {
		line := []rune(m.line(p))
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprintf(out, "\r%s\x1b[K", string(line))
	}
	return func() { fmt.Fprint(out, "\r\x1b[K") }
}

// A meter draws the history of the search's queue. The queue rises and then
// drains, so its shape is the best hint of how much is left.
type meter struct{ waiting []int64 }

func (m *meter) line(p check.Progress) string {
	if p.Nodes > 0 {
		return fmt.Sprintf("%v  %s diagram nodes  %s", p.Elapsed.Truncate(time.Second), humanize.Comma(p.Nodes), humanize.Bytes(uint64(p.Memory)))
	}
	text := fmt.Sprintf("%v  %s states  %s", p.Elapsed.Truncate(time.Second), humanize.Comma(p.States), humanize.Bytes(uint64(p.Memory)))
	if p.Cycles {
		return text + "  looking for endless runs"
	}
	m.waiting = append(m.waiting, p.Waiting)
	const width = 16
	levels, peak := []rune("▁▂▃▄▅▆▇█"), slices.Max(m.waiting)+1
	var curve []rune
	for i, n := 0, min(width, len(m.waiting)); i < n; i++ {
		curve = append(curve, levels[m.waiting[(i+1)*len(m.waiting)/n-1]*int64(len(levels))/peak])
	}
	short := func(n float64) string { return strings.ReplaceAll(humanize.SIWithDigits(n, 1, ""), " ", "") }
	return fmt.Sprintf("%s  %s/s  depth %d  queue %s %s", text, short(float64(p.States)/p.Elapsed.Seconds()), p.Depth, string(curve), short(float64(p.Waiting)))
}
