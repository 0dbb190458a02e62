// Package settings reads the files that give a command its flags: a node's
// settings and the set-up files of elect chaos. It keeps each value's line, and
// its text as it was typed, so that 010, 3.10 or no is never taken for something else.
package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/elect/elect/internal/text"
)

// The limits of a file, beside its size.
const (
	maxDepth  = 8
	maxValues = 10_000
)

// A Kind is the shape of a value.
type Kind int

const (
	Null Kind = iota
	Text
	List
	Table
)

// A Value is a setting, or a part of one.
type Value struct {
	Key   string // as it was typed; an item of a list has none
	Line  int
	Kind  Kind
	Text  string
	Items []*Value // of a list or a table, in the file's order
}

// Name returns the flag that the key stands for: "NO_PREEMPT" and "--no-preempt" both give "no-preempt".
func (v *Value) Name() string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimLeft(v.Key, "-")), "_", "-")
}

// Words returns the texts of v's items, and whether all of them are texts.
func (v *Value) Words() (words []string, flat bool) {
	for _, item := range v.Items {
		if item.Kind == List || item.Kind == Table {
			return nil, false
		}
		words = append(words, item.Text)
	}
	return words, true
}

// A Format is YAML or TOML. It adds the settings of a source to the top table.
type Format func(p *parser, source string, top *Value) error

// Read calls apply with each setting of a file of at most limit bytes. A file that
// is JSON is read as JSON, and any other in the given format. Each error begins
// with the path, and with the line if there is one.
func Read(path string, format Format, limit int, apply func(*Value) error) error {
	source, err := text.ReadFile(path, limit)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if isJSON(source) {
		format = readJSON
	}
	var top Value
	err = format(&parser{}, source, &top)
	if err == nil {
		err = applyEach(top.Items, apply)
	}
	if placed, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", path, placed.line, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func isJSON(source string) bool {
	return json.Valid([]byte(source)) && utf8.ValidString(source)
}

func applyEach(values []*Value, apply func(*Value) error) error {
	lines := map[string]int{}
	for _, v := range values {
		if first := lines[v.Name()]; first != 0 {
			return errorAt(v.Line, "%.40s is set on line %d too", v.Name(), first)
		}
		lines[v.Name()] = v.Line
		if err := apply(v); err != nil {
			return &lineError{v.Line, err}
		}
	}
	return nil
}

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return e.err.Error() }
func (e *lineError) Unwrap() error { return e.err }

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Errorf(format, args...)}
}

// explain finds a likely cause that a parser's message does not name: that
// the file was meant to be JSON, or has a character that pasting left in it.
func explain(source string, pasted *regexp.Regexp, err error) error {
	line := func(offset int) int { return 1 + strings.Count(source[:offset], "\n") }
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(json.RawMessage)))
	if broken && strings.HasPrefix(strings.TrimSpace(source), "{") {
		return errorAt(line(int(syntax.Offset)-1), "it is not valid JSON: %w", syntax)
	}
	if at := pasted.FindStringIndex(source); at != nil {
		return fmt.Errorf("%w (line %d has %+q: the file takes plain spaces, and no Markdown)", err, line(at[0]), source[at[0]:at[1]])
	}
	return err
}

// A parser builds the values of one file, within the limits.
type parser struct {
	values       int
	offset, line int // the last place that lineAt was asked for, with lines counted from 0
}

// add makes v an item of parent, at the given depth.
func (p *parser) add(parent, v *Value, depth int) error {
	p.values++
	if depth > maxDepth {
		return errorAt(v.Line, "values are nested deeper than the limit of %d levels", maxDepth)
	}
	if p.values > maxValues {
		return errorAt(v.Line, "the file has more than the limit of %d values", maxValues)
	}
	parent.Items = append(parent.Items, v)
	return nil
}

// lineAt returns the line of an offset. Offsets must come in order.
func (p *parser) lineAt(source string, offset int) int {
	if offset > p.offset {
		p.line += strings.Count(source[p.offset:offset], "\n")
		p.offset = offset
	}
	return p.line + 1
}
