package network

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/elect/elect/spec"
)

// A MessageKind is what sort of packet a message is.
type MessageKind string

// The kinds of message. The last three have no data, and their names serve as their text.
const (
	Datagram MessageKind = "datagram"
	Segment  MessageKind = "segment"
	Connect  MessageKind = "connect"
	Close    MessageKind = "close"
	Reset    MessageKind = "reset"
)

// A Message is a packet that one process has sent to another on the virtual clock, other than an acknowledgement.
type Message struct {
	Number        int
	Kind          MessageKind
	From, To      spec.ID
	Sent, Arrived time.Duration // Arrived is 0 if it has not
	Fate          string        // what a fault did to it
	Size          int
	Data          []byte // its beginning
}

// HasData reports whether the program wrote the message.
func (m *Message) HasData() bool { return m.Kind == Datagram || m.Kind == Segment }

var xmlTag = regexp.MustCompile(`<[^>]*>`)

// content leaves out the headers of HTTP and the tags of XML, which are alike in every message.
func (m *Message) content() []byte {
	content := m.withoutHeaders()
	if bytes.Contains(content, []byte("<?xml")) {
		return xmlTag.ReplaceAll(content, []byte(" "))
	}
	return content
}

func (m *Message) withoutHeaders() []byte {
	line, _, _ := bytes.Cut(m.Data, []byte("\r\n"))
	if _, body, found := bytes.Cut(m.Data, []byte("\r\n\r\n")); found && bytes.Contains(line, []byte("HTTP/1.")) {
		words := slices.DeleteFunc(bytes.Fields(line), func(word []byte) bool { return bytes.HasPrefix(word, []byte("HTTP/1.")) })
		return bytes.Join(append(words, body), []byte(" "))
	}
	return m.Data
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}

// Text is the message as it is shown.
func (m *Message) Text() string {
	const longest = 80
	content := m.content()
	if !m.HasData() {
		return string(m.Kind)
	} else if len(content) == 0 || !isText(content) {
		return fmt.Sprint(m.Size, " bytes")
	}
	text := []rune(strings.Join(strings.Fields(string(content)), " "))
	if len(text) > longest {
		text = append(text[:longest-1], '…')
	}
	return string(text)
}

// Words returns the words in a message, in lower case, without those that have
// digits. They tell its kinds apart, and leave out ids, times and counters.
func (m *Message) Words() (words []string) {
	if !m.HasData() {
		return []string{string(m.Kind)}
	}
	content := m.content()
	shortest := 1
	if !isText(content) {
		shortest = 4 // shorter ones come by chance
	}
	tokens := bytes.FieldsFunc(content, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, token := range tokens {
		word := strings.ToLower(string(token))
		if len(word) >= shortest && len(word) <= 40 && !strings.ContainsAny(word, "0123456789") && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// Label names the message's kind: by its first words, or else by its size.
func (m *Message) Label() []string {
	const most = 12
	if words := m.Words(); words != nil {
		return words[:min(len(words), most)]
	}
	return []string{fmt.Sprint(m.Size), "bytes"}
}

// Says reports whether the message has all of some words, or the size that they give.
func (m *Message) Says(words []string) bool {
	has := m.Words()
	return slices.Equal(words, []string{fmt.Sprint(m.Size), "bytes"}) ||
		!slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(has, word) })
}

// A Tampering is a fault of one message.
type Tampering string

// The tamperings.
const (
	Drop      Tampering = "drop"
	Duplicate Tampering = "duplicate"
	Overtake  Tampering = "overtake"
	Split     Tampering = "split" // it is read in two pieces
	Join      Tampering = "join"  // it is read together with what follows it
)

// Fits reports whether a network can do that to a message. TCP sends again what was dropped.
func (t Tampering) Fits(m *Message) bool {
	switch t {
	case Duplicate, Overtake:
		return m.Kind == Datagram
	case Split, Join:
		return m.Kind == Segment && m.Size > 1
	}
	return true
}

// Fate is what the message is then said to be.
func (t Tampering) Fate() string {
	return map[Tampering]string{Drop: "lost", Duplicate: "repeated", Overtake: "overtaken", Split: "split", Join: "joined"}[t]
}
