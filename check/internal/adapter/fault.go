package adapter

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/elect/elect/check/internal/tracefile"
	"github.com/elect/elect/spec"
)

// maxSends allows four messages to each process of the largest world.
const maxSends = 256

func parse(line string) (out spec.Output, err error) {
	if err = tracefile.Decode([]byte(line), &out); err == nil && len(out.Send) > maxSends {
		err = fmt.Errorf("it sends %d messages, and the limit is %d", len(out.Send), maxSends)
	}
	return out, err
}

// fault stops the program, and says what it did wrong at the last request.
func (p *Program) fault(what, reply, hint string) error {
	p.stop()
	text := fmt.Sprintf("the program %s\nThe requests since it last started:\n%s", printable(what), Requests(p.life))
	if reply != "" {
		text += "Its reply:\n" + Quote(reply)
	}
	if last := strings.TrimSpace(string(p.stderr)); last != "" {
		text += "The end of its standard error:\n"
		lines := strings.Split(last, "\n")
		for _, line := range lines[max(0, len(lines)-12):] {
			text += Quote(strings.TrimSuffix(line, "\r"))
		}
	}
	return errors.New(text + hint)
}

// Requests quotes inputs as they go down the pipe, without the middle of a long list.
func Requests(inputs []spec.Input) (text string) {
	const ends = 12
	if n := len(inputs); n > 2*ends+1 {
		return fmt.Sprintf("%s    (%d more)\n%s", Requests(inputs[:ends]), n-2*ends, Requests(inputs[n-ends:]))
	}
	for _, in := range inputs {
		line, _ := in.MarshalJSON() // it was sent, so it can be written
		text += Quote(string(line))
	}
	return text
}

// Quote sets off a line that a program read or wrote, and cuts it if it is long.
func Quote(line string) string {
	if short := fmt.Sprintf("%.400s", line); len(short) < len(line) {
		line = short + "…"
	}
	return "    " + printable(line) + "\n"
}

// printable keeps a program's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-4096):]
	return len(data), nil
}
