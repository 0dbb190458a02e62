package steplog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/elect/elect/internal/text"
	"github.com/elect/elect/spec"
)

// maxLine is well above the longest line that a node writes.
const maxLine = 256 << 10

// repair removes a last line that a kill has truncated. No message of that step was
// sent, so it is as if the process had died just before it.
func repair(path string, size int64, header spec.LogHeader) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, maxLine))
	if err != nil {
		return err
	}
	if err := checkHeader(bytes.TrimLeftFunc(head, text.IsBlank), header); err != nil {
		return err
	}
	tail := make([]byte, min(size, maxLine))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	last := tail[bytes.LastIndexByte(tail, '\n')+1:]
	switch {
	case len(last) == maxLine:
		return errors.New("its last line is too long to be a step")
	case json.Valid(last): // only the line's end is missing
		_, err := file.WriteAt([]byte("\n"), size)
		return err
	}
	return file.Truncate(size - int64(len(last)))
}

// checkHeader keeps a mistyped path from damaging some other file.
func checkHeader(head []byte, want spec.LogHeader) error {
	if whole, _ := json.Marshal(want); bytes.HasPrefix(whole, head) {
		return nil // empty, or truncated
	}
	var got struct {
		spec.LogHeader
		Process, Input, Output json.RawMessage
	}
	switch err := json.NewDecoder(bytes.NewReader(head)).Decode(&got); {
	case got.Format == "" && got.Process != nil && got.Input != nil && got.Output != nil:
		return nil // a rotation took the header
	case err != nil || got.Format != want.Format:
		return fmt.Errorf("its first line is not an %s header", want.Format)
	case got.Version != want.Version:
		return fmt.Errorf("it is a log of version %d, and this node writes version %d", got.Version, want.Version)
	case got.Algorithm != want.Algorithm:
		return fmt.Errorf("it is a log of %.40q, and this node runs %q", got.Algorithm, want.Algorithm)
	}
	return nil
}
