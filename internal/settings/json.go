package settings

import (
	"encoding/json"
	"fmt"
	"strings"
)

// readJSON is the format of a source that is known to be valid JSON.
func readJSON(p *parser, source string, top *Value) error {
	r := jsonReader{p, source, json.NewDecoder(strings.NewReader(source))}
	r.decoder.UseNumber()
	if r.token() != json.Delim('{') {
		return errorAt(r.line(), `settings in JSON are one object, as in {"timeout": "1s"}`)
	}
	top.Kind = Table
	return r.items(top, 1)
}

type jsonReader struct {
	*parser
	source  string
	decoder *json.Decoder
}

func (r jsonReader) token() json.Token {
	token, _ := r.decoder.Token() // the source is valid
	return token
}

func (r jsonReader) line() int { return r.lineAt(r.source, int(r.decoder.InputOffset())) }

// items reads what stands between an opening bracket and its closing one.
func (r jsonReader) items(parent *Value, depth int) error {
	for r.decoder.More() {
		v := &Value{}
		token := r.token()
		v.Line = r.line()
		if parent.Kind == Table {
			v.Key = token.(string)
			token = r.token()
		}
		switch token {
		case nil:
			v.Kind = Null
		case json.Delim('['):
			v.Kind = List
		case json.Delim('{'):
			v.Kind = Table
		default:
			v.Kind, v.Text = Text, fmt.Sprint(token)
		}
		err := r.add(parent, v, depth)
		if err == nil && (v.Kind == List || v.Kind == Table) {
			err = r.items(v, depth+1)
		}
		if err != nil {
			return err
		}
	}
	r.token()
	return nil
}
