package tracefile_test

import (
	"regexp"
	"slices"
	"testing"
)

// This file reads ITF by its own description: the values of Apalache's ADR 15,
// and the types of its ADR 2.

// An itfType reports whether a decoded JSON value has that type.
type itfType func(value any) bool

type typeParser struct {
	t      *testing.T
	tokens []string
}

func parseType(t *testing.T, text string) itfType {
	p := typeParser{t, append(regexp.MustCompile(`\w+|<<|>>|->|\S`).FindAllString(text, -1), "end")}
	whole := p.function()
	p.expect("end")
	return whole
}

func (p *typeParser) next() string {
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *typeParser) expect(want string) {
	got := p.next()
	if got != want {
		p.t.Fatalf("a type has %q in place of %q, before %q", got, want, p.tokens)
	}
}

// until parses a type and the token that closes it.
func (p *typeParser) until(closing string) itfType {
	inner := p.function()
	p.expect(closing)
	return inner
}

func (p *typeParser) function() itfType {
	key := p.simple()
	if p.tokens[0] != "->" {
		return key
	}
	p.next()
	return record(map[string]itfType{"#map": listOf(tuple(key, p.function()))})
}

func (p *typeParser) simple() itfType {
	token := p.next()
	switch token {
	case "Str":
		return matching(``)
	case "Int":
		return record(map[string]itfType{"#bigint": matching(`^-?[0-9]+$`)})
	case "a": // a type variable, which stands only for the empty tuple
		return record(map[string]itfType{"#tup": tuple()})
	case "(":
		return p.until(")")
	case "<<":
		return record(map[string]itfType{"#tup": tuple(p.until(","), p.until(">>"))})
	case "{":
		return p.fields()
	}
	p.expect("(")
	inner := p.until(")")
	switch token {
	case "Seq":
		return listOf(inner)
	case "Set":
		return record(map[string]itfType{"#set": listOf(inner)})
	}
	option := record(map[string]itfType{"tag": matching("^" + token + "$"), "value": inner})
	if p.tokens[0] != "|" {
		return option
	}
	p.next()
	others := p.simple()
	return func(value any) bool { return option(value) || others(value) }
}

func (p *typeParser) fields() itfType {
	fields := map[string]itfType{}
	for separator := ","; separator == ","; separator = p.next() {
		name := p.next()
		p.expect(":")
		fields[name] = p.function()
	}
	return record(fields)
}

func matching(pattern string) itfType {
	re := regexp.MustCompile(pattern)
	return func(value any) bool {
		text, ok := value.(string)
		return ok && re.MatchString(text)
	}
}

func listOf(item itfType) itfType {
	return func(value any) bool {
		list, ok := value.([]any)
		return ok && !slices.ContainsFunc(list, func(v any) bool { return !item(v) })
	}
}

func tuple(items ...itfType) itfType {
	return func(value any) bool {
		list, ok := value.([]any)
		return ok && slices.EqualFunc(items, list, func(item itfType, v any) bool { return item(v) })
	}
}

func record(fields map[string]itfType) itfType {
	return func(value any) bool {
		object, ok := value.(map[string]any)
		for name, field := range fields {
			ok = ok && field(object[name])
		}
		return ok && len(object) == len(fields)
	}
}
