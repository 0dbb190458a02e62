package adapter

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/spec"
)

// maxSends allows four messages to each process of the largest world.
const maxSends = 256

func parse(line string, protocol explore.Protocol) (out spec.Output, err error) {
	if !utf8.ValidString(line) { // decoding would make different states equal
		return out, errors.New("it is not UTF-8")
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(line), &fields) // DecodeOutput says what is wrong
	out, err = tracefile.DecodeOutput([]byte(line), protocol)
	if err != nil {
		if protocol.Hint != nil {
			err = fmt.Errorf("%w%s", err, protocol.Hint(fields, err))
		}
		return out, err
	}
	if max(len(out.Send), len(out.Timed.OnCrash)) > maxSends {
		return out, fmt.Errorf("it sends %d messages, and the limit is %d", max(len(out.Send), len(out.Timed.OnCrash)), maxSends)
	}
	// "send" may be left out, so a misspelling of it would lose messages in silence.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(protocol.Fields, strings.ToLower(name)) {
			return out, fmt.Errorf("unknown field %.40q: the fields are %s", name, strings.Join(protocol.Fields, ", "))
		} else if strings.EqualFold(name, "refusals") {
			err = tracefile.Decode(fields[name], &out.Timed.Refusals)
		}
	}
	return out, err
}
