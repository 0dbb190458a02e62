package tlc

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Value is a TLA+ value in a canonical spelling, so that equal values are
// equal strings. A state is the record of its variables.
type Value string

// Int returns a number.
func Int[N ~int](n N) Value { return Value(strconv.Itoa(int(n))) }

// String returns a string.
func String(s string) Value { return Value(strconv.Quote(s)) }

// Bool returns TRUE or FALSE.
func Bool(b bool) Value { return Value(strings.ToUpper(strconv.FormatBool(b))) }

// Seq returns a sequence, or tuple.
func Seq(items ...Value) Value { return "<<" + join(items, ", ") + ">>" }

// Set returns a set.
func Set(items ...Value) Value {
	return "{" + join(slices.Compact(slices.Sorted(slices.Values(items))), ", ") + "}"
}

// Fields are the fields of a record.
type Fields map[string]Value

// Value returns the record.
func (f Fields) Value() Value {
	if len(f) == 0 {
		return Seq()
	}
	var items []Value
	for _, name := range slices.Sorted(maps.Keys(f)) {
		items = append(items, Value(name)+" |-> "+f[name])
	}
	return "[" + join(items, ", ") + "]"
}

// A Function maps each value of its domain to another.
type Function map[Value]Value

// Value returns the function. As in TLA+, one on 1..n is a sequence, and one
// on strings is a record.
func (f Function) Value() Value {
	var sequence, pairs []Value
	record := Fields{}
	for i, key := range slices.Sorted(maps.Keys(f)) {
		if item, ok := f[Int(i+1)]; ok {
			sequence = append(sequence, item)
		}
		if name, err := strconv.Unquote(string(key)); err == nil {
			record[name] = f[key]
		}
		pairs = append(pairs, key+" :> "+f[key])
	}
	switch len(f) {
	case len(sequence):
		return Seq(sequence...)
	case len(record):
		return record.Value()
	}
	return "(" + join(pairs, " @@ ") + ")"
}

// Action returns the label of a step, such as Follow(1, 2).
func Action(name string, args ...Value) string {
	if len(args) == 0 {
		return name
	}
	return name + "(" + string(join(args, ", ")) + ")"
}

func join(items []Value, separator string) Value {
	var b strings.Builder
	for i, item := range items {
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(string(item))
	}
	return Value(b.String())
}

var (
	token = regexp.MustCompile(`<<|>>|\|->|:>|@@|\.\.|/\\|-?\w+|"(?:[^"\\]|\\.)*"|\S`)
	atom  = regexp.MustCompile(`^(?:-?\w+|".*")$`)
)

// A parser reads values as TLC prints them. After an error it has no tokens.
type parser struct {
	tokens []string
	err    error
}

func parse[T any](text string, read func(*parser) T) (result T, err error) {
	p := parser{tokens: token.FindAllString(text, -1)}
	result = read(&p)
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	if p.err != nil {
		err = fmt.Errorf("%w in %.200q", p.err, text)
	}
	return result, err
}

// state reads /\ x = 1 /\ y = 2. A lone variable has no bullet.
func (p *parser) state() Value {
	variables := Fields{}
	for p.accept(`/\`); ; {
		name := p.atom()
		p.expect("=")
		variables[name] = p.value()
		if !p.accept(`/\`) {
			return variables.Value()
		}
	}
}

func (p *parser) action() string {
	name := p.atom()
	if p.accept("(") {
		return Action(name, p.values(")")...)
	}
	return name
}

func (p *parser) value() Value {
	switch {
	case p.accept("<<"):
		return Seq(p.values(">>")...)
	case p.accept("{"):
		return Set(p.values("}")...)
	case p.accept("["):
		record := Fields{}
		p.list(",", "]", func() {
			name := p.atom()
			p.expect("|->")
			record[name] = p.value()
		})
		return record.Value()
	case p.accept("("):
		function := Function{}
		p.list("@@", ")", func() {
			key := p.value()
			p.expect(":>")
			function[key] = p.value()
		})
		return function.Value()
	}
	first := p.atom()
	if !p.accept("..") {
		return Value(first)
	}
	low, errLow := strconv.Atoi(first)
	high, errHigh := strconv.Atoi(p.atom())
	if errLow != nil || errHigh != nil {
		p.fail("an interval of numbers")
	}
	var members []Value
	for n := low; n <= high && p.err == nil; n++ {
		members = append(members, Int(n))
	}
	return Set(members...)
}

func (p *parser) values(end string) (items []Value) {
	p.list(",", end, func() { items = append(items, p.value()) })
	return items
}

func (p *parser) list(separator, end string, item func()) {
	if p.accept(end) {
		return
	}
	for item(); p.accept(separator); {
		item()
	}
	p.expect(end)
}

func (p *parser) atom() (text string) {
	if len(p.tokens) == 0 || !atom.MatchString(p.tokens[0]) {
		p.fail("a name or a value")
		return ""
	}
	text, p.tokens = p.tokens[0], p.tokens[1:]
	return text
}

func (p *parser) accept(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail(token)
	}
}

func (p *parser) fail(wanted string) {
	if p.err == nil {
		p.err = fmt.Errorf("expected %s before %.40q", wanted, strings.Join(p.tokens, " "))
	}
	p.tokens = nil
}
