package kit

import (
	"cmp"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/elect/elect/spec"
)

// The kinds of packet that have no Body.
const (
	kindConnect = "connect"
	kindAccept  = "accept"
	kindData    = "data"
	kindClose   = "close"
	kindReset   = "reset"
	kindRefuse  = "refuse" // a call
)

// A packet is a message between two kits. Its kind is a type's name if it has a Body.
type packet struct {
	peer int
	kind string

	Body    json.RawMessage `json:"body,omitempty"`
	Call    string          `json:"call,omitempty"`
	Answers string          `json:"answers,omitempty"`

	Dialer   string `json:"dialer,omitempty"`   // names a connection that the sender dialled
	Acceptor string `json:"acceptor,omitempty"` // or one that it accepted
	Port     string `json:"port,omitempty"`
	Text     string `json:"text,omitempty"`
	Bytes    []byte `json:"bytes,omitempty"` // between kits, only what is not UTF-8 and so cannot be Text
	Split    int    `json:"split,omitempty"` // a read stops after so many of its bytes
	Join     bool   `json:"join,omitempty"`  // the reader waits for what follows it
}

func (p packet) onConnection() bool { return p.Dialer != "" || p.Acceptor != "" }

// rejection returns what comes back if p finds nobody to take it.
func (p packet) rejection() []packet {
	switch {
	case p.Call != "":
		return []packet{{peer: p.peer, kind: kindRefuse, Answers: p.Call}}
	case p.onConnection() && p.kind != kindReset && p.kind != kindClose:
		return []packet{{peer: p.peer, kind: kindReset, Dialer: p.Acceptor, Acceptor: p.Dialer}}
	}
	return nil
}

func byPeer(a, b packet) int { return cmp.Compare(a.peer, b.peer) }

// sendsOf sorts by peer, so that the order of goroutines that send to different peers does not show.
func sendsOf(packets []packet) (sends []spec.Send) {
	for _, p := range slices.SortedStableFunc(slices.Values(packets), byPeer) {
		if utf8.Valid(p.Bytes) {
			p.Text, p.Bytes = string(p.Bytes), nil
		}
		extra, _ := json.Marshal(p) // its Body came from Marshal
		stream := p.onConnection() || p.Call != "" || p.Answers != ""
		sends = append(sends, spec.Send{To: spec.ID(p.peer), Message: spec.Message{Kind: p.kind, Extra: string(extra)}, Stream: stream})
	}
	return sends
}

func packetOf(peer int, message spec.Message) packet {
	p := packet{peer: peer, kind: message.Kind}
	_ = json.Unmarshal([]byte(message.Extra), &p) // sendsOf wrote it
	p.Bytes = append(p.Bytes, p.Text...)
	return p
}
