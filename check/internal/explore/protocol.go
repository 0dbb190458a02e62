package explore

import (
	"encoding/json"

	"github.com/elect/elect/spec"
)

// A Protocol is the JSON in which a world's processes take inputs and give outputs, on a pipe and in a trace.
type Protocol struct {
	ReadInput   func(*spec.Input, []byte) error
	ReadOutput  func(*spec.Output, []byte) error
	WriteOutput func(spec.Output) ([]byte, error)
	Fields      []string // of a reply

	// Hint, if set, says what a reply that cannot be read may be meant for, or returns "".
	Hint func(fields map[string]json.RawMessage, err error) string

	// Open says that it gives no timer or message a meaning, so that any program can replay any trace.
	Open bool
}
