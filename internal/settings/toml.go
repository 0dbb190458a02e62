package settings

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

var pastedInTOML = regexp.MustCompile("(?m)\u00a0|^```")

// TOML is the format of a set-up file.
func TOML(p *parser, source string, top *Value) error {
	r := tomlReader{p, source}
	var syntax unstable.Parser
	syntax.Reset([]byte(source))
	table, depth := top, 0
	for syntax.NextExpression() {
		var err error
		switch node := syntax.Expression(); node.Kind {
		case unstable.KeyValue:
			err = r.keyValue(table, node, depth)
		case unstable.Table:
			table, depth, err = r.descend(top, node, 0)
		case unstable.ArrayTable:
			err = errorAt(r.line(node.Child()), "a table has one pair of brackets, as in [env]")
		}
		if err != nil {
			return err
		}
	}
	// The decoder finds what is defined twice, and words the errors of syntax.
	// It comes last because its cost is known only within the limits.
	err := toml.Unmarshal([]byte(source), new(map[string]any))
	if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := placed.Position()
		return explain(source, pastedInTOML, errorAt(line, "%s", strings.TrimPrefix(err.Error(), "toml: ")))
	}
	return err
}

type tomlReader struct {
	*parser
	source string
}

func (r tomlReader) line(node *unstable.Node) int { return r.lineAt(r.source, int(node.Raw.Offset)) }

// descend returns the table that a dotted key names below v, and its depth. It makes those that are missing.
func (r tomlReader) descend(v *Value, node *unstable.Node, depth int) (*Value, int, error) {
	for parts := node.Key(); parts.Next(); {
		depth++
		key := string(parts.Node().Data)
		i := slices.IndexFunc(v.Items, func(item *Value) bool { return item.Key == key })
		if i < 0 {
			i = len(v.Items)
			if err := r.add(v, &Value{Key: key, Line: r.line(parts.Node()), Kind: Table}, depth); err != nil {
				return nil, 0, err
			}
		}
		v = v.Items[i]
	}
	return v, depth, nil
}

func (r tomlReader) keyValue(table *Value, node *unstable.Node, depth int) error {
	v, depth, err := r.descend(table, node, depth)
	if err != nil {
		return err
	}
	return r.fill(v, node.Value(), depth)
}

func (r tomlReader) fill(v *Value, node *unstable.Node, depth int) error {
	switch node.Kind {
	case unstable.Array:
		v.Kind = List
	case unstable.InlineTable:
		v.Kind = Table
	case unstable.Integer: // TOML spells one in several ways, and programs may know only decimal
		n, _ := strconv.ParseInt(string(node.Data), 0, 64)
		v.Kind, v.Text = Text, strconv.FormatInt(n, 10)
	default:
		v.Kind, v.Text = Text, string(node.Data)
	}
	for children := node.Children(); children.Next(); {
		if err := r.item(v, children.Node(), depth); err != nil {
			return err
		}
	}
	return nil
}

func (r tomlReader) item(parent *Value, node *unstable.Node, depth int) error {
	if parent.Kind == Table {
		return r.keyValue(parent, node, depth)
	}
	v := &Value{Line: r.line(node)}
	if err := r.add(parent, v, depth+1); err != nil {
		return err
	}
	return r.fill(v, node, depth+1)
}
