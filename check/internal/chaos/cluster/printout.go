package cluster

import (
	"io"
	"os"
	"sort"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/spec"
)

// The timeline has at most this much of the end of a process's output.
const maxLines, maxBytes, maxLineLength = 2000, 1 << 20, 500

// A printout is the file with a process's output, and the times at which it was seen to grow.
type printout struct {
	output *os.File
	marks  []mark
}

type mark struct {
	at   time.Time
	size int64
}

func (p *printout) printed() int64 {
	size, _ := p.output.Seek(0, io.SeekEnd) // harmless, since all writes append
	return size
}

func (p *printout) mark(now time.Time) (size int64) {
	size = p.printed()
	if size > 0 && (p.marks == nil || size > p.marks[len(p.marks)-1].size) {
		p.marks = append(p.marks, mark{now, size})
	}
	return size
}

func (p *printout) tail(end, limit int64) []byte {
	text := make([]byte, min(end, limit))
	n, _ := p.output.ReadAt(text, end-int64(len(text)))
	return text[:n]
}

// printedLines returns the output up to the last mark, without the lines that repeat the one before.
func (m *member) printedLines(began time.Time) (entries []timeline.Entry) {
	if m.marks == nil {
		return nil
	}
	end := m.marks[len(m.marks)-1].size
	text, last := m.tail(end, maxBytes), ""
	offset := end - int64(len(text))
	for line := range strings.Lines(string(text)) {
		offset += int64(len(line))
		if line != last && strings.TrimSpace(line) != "" {
			seen := m.marks[sort.Search(len(m.marks), func(i int) bool { return m.marks[i].size >= offset })].at
			entries = append(entries, timeline.Entry{Millis: millis(seen.Sub(began)), Process: spec.Named(m.id), Kind: timeline.Output, Text: printable(line)})
		}
		last = line
	}
	return entries[max(0, len(entries)-maxLines):]
}

func printable(line string) string {
	line = probe.Uncoloured(strings.ReplaceAll(line, "\t", "    "))
	if len(line) > maxLineLength {
		line = line[:maxLineLength] + "…"
	}
	return shellescape.StripUnsafe(strings.ToValidUTF8(line, "?"))
}

// lastOutput returns a command and the end of the output, for an error.
func (p *printout) lastOutput(command string) string {
	return quote(command, p.tail(p.printed(), quoted))
}

const quoted = 4000 // bytes

func quote(command string, output []byte) string {
	text := "\ncommand: " + command
	if len(output) == 0 {
		return text + "\nIt printed nothing."
	}
	lines := strings.Split(strings.TrimRight(string(output), "\r\n"), "\n")
	for _, line := range lines[max(0, len(lines)-20):] {
		text += "\n| " + printable(line)
	}
	return text
}
