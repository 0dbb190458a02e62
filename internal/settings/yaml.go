package settings

import (
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var pastedInYAML = regexp.MustCompile("(?m)^ *\t|\u00a0|^```")

// YAML is the format of a node's settings. The documents of a file add up.
func YAML(p *parser, source string, top *Value) error {
	documents := yaml.NewDecoder(strings.NewReader(source))
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return explain(source, pastedInYAML, err)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return errorAt(root.Line, `a setting is a name, a colon, a space and a value, as in "timeout: 1s"`)
		}
		if err := p.yamlItems(top, root, 1); err != nil {
			return err
		}
	}
}

func (p *parser) yamlItems(parent *Value, node *yaml.Node, depth int) error {
	for rest := node.Content; len(rest) > 0; rest = rest[1:] {
		v := &Value{Line: rest[0].Line}
		if node.Kind == yaml.MappingNode {
			v.Key = rest[0].Value
			rest = rest[1:]
		}
		item := rest[0]
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		v.Text = item.Value
		switch {
		case item.Kind == yaml.SequenceNode:
			v.Kind = List
		case item.Kind == yaml.MappingNode:
			v.Kind = Table
		case item.Tag != "!!null":
			v.Kind = Text
		}
		if err := p.add(parent, v, depth); err != nil {
			return err
		}
		if err := p.yamlItems(v, item, depth+1); err != nil {
			return err
		}
	}
	return nil
}
