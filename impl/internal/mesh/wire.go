package mesh

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/elect/elect/spec"
)

// A frame is a 4-byte big-endian length and that many bytes. The dialler sends
// a hello, the listener answers with its own, and the dialler confirms with an
// empty frame. Then each frame is a payload, which the listener answers with
// the single byte ack. A query ends after the two hellos, which are JSON.
const (
	wireVersion = 1
	ack         = 0x06

	// MaxPayload is the most bytes in a frame.
	MaxPayload = 16 << 10
)

// A conn is a connection that speaks in frames.
type conn struct {
	socket net.Conn // beneath any TLS, so that closing it never blocks
	in     *bufio.Reader
	out    *bufio.Writer

	process *process // at the other end, once the handshake is over
}

func newConn(socket net.Conn, stream io.ReadWriter) *conn {
	return &conn{socket: socket, in: bufio.NewReaderSize(stream, 1024), out: bufio.NewWriterSize(stream, 1024)}
}

func (c *conn) close() { c.socket.Close() }

// write buffers a frame. Any error comes from the next flush.
func (c *conn) write(payload []byte) {
	c.out.Write(binary.BigEndian.AppendUint32(nil, uint32(len(payload))))
	c.out.Write(payload)
}

func readFrame(r io.Reader) ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > MaxPayload {
		return nil, fmt.Errorf("a frame of %d bytes is over the limit of %d: the other end is not a node, or only one end uses TLS", size, MaxPayload)
	}
	payload := make([]byte, size)
	_, err := io.ReadFull(r, payload)
	return payload, err
}

type hello struct {
	Version   int       `json:"version"`
	Algorithm string    `json:"algorithm"`
	Members   []spec.ID `json:"members"`
	From      spec.ID   `json:"from"`
	Refusal   string    `json:"refusal,omitempty"` // why the listener will go no further

	Lease    time.Duration `json:"lease_ns,omitempty"`
	Cluster  string        `json:"cluster,omitempty"`
	Run      string        `json:"run,omitempty"`      // new at each start
	Identity string        `json:"identity,omitempty"` // of a fenced node's data folder
	Query    bool          `json:"query,omitempty"`
	Question *question     `json:"question,omitempty"`
	Vouches  bool          `json:"vouches,omitempty"` // the answer to Question

	Report json.RawMessage `json:"report,omitempty"` // a Reporter's
}

// A question asks whether a member takes a data folder for that of an id.
type question struct {
	ID       spec.ID `json:"id"`
	Identity string  `json:"identity"`
}

// maxIdentity bounds what a peer can have this member write to its disk.
const maxIdentity = 32

func (m *Mesh) hello() hello {
	var report json.RawMessage
	if m.reporter != nil {
		report = m.reporter.Report()
	}
	return hello{
		Version: wireVersion, Algorithm: m.config.Algorithm, Members: m.config.Members, From: m.config.Self, Lease: m.config.Lease,
		Cluster: m.config.Cluster, Run: m.run, Identity: m.identity, Report: report,
	}
}

func (c *conn) writeHello(h hello) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	c.write(data)
	return c.out.Flush()
}

func readHello(r io.Reader) (h hello, err error) {
	data, err := readFrame(r)
	if err != nil {
		return h, err
	}
	// Another version may give the other fields other types.
	if err := json.Unmarshal(data, &h); h.Version == 0 || err != nil && h.Version == wireVersion {
		return h, errors.New("the other end is not a node: its first frame is not a hello")
	}
	return h, nil
}

// noteForeign tells the owner if the sender of theirs is Foreign or a Rival.
func (m *Mesh) noteForeign(ctx context.Context, theirs hello) {
	leaves := !slices.Contains(m.config.Members, m.config.Self) // and reads no events
	if leaves || m.links[theirs.From] == nil || theirs.Cluster != m.config.Cluster {
		return
	}
	if theirs.Lease != 0 && (m.config.Lease == 0 || !sameSet(theirs.Members, m.config.Members)) {
		m.emit(ctx, Event{Kind: Foreign, Peer: theirs.From})
	}
	differs := theirs.Algorithm != m.config.Algorithm || !slices.Equal(theirs.Members, m.config.Members)
	givesWay := theirs.From > m.config.Self || !slices.Contains(theirs.Members, m.config.Self)
	if theirs.Lease == 0 && m.config.Lease == 0 && differs && givesWay {
		m.emit(ctx, Event{Kind: Rival, Peer: theirs.From})
	}
}

func sameSet(a, b []spec.ID) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// admits names the difference that keeps the sender of theirs from being a peer.
func (ours hello) admits(theirs hello) error {
	differ := func(what string, their, our any) error {
		return fmt.Errorf("the %s differs: node %d has %.300s, and node %d has %v", what, theirs.From, fmt.Sprint(their), ours.From, our)
	}
	// A node that leaves makes queries alone, and does not know a ring's order.
	same := slices.Equal[[]spec.ID]
	if ours.Query || theirs.Query {
		same = sameSet
	}
	switch {
	case theirs.Version != ours.Version:
		return differ("wire version", theirs.Version, ours.Version)
	case theirs.Run == "":
		return fmt.Errorf("node %d is of a release that is too old to be a peer: CHANGELOG.md has the steps to upgrade it", theirs.From)
	case theirs.Cluster != ours.Cluster:
		return differ("cluster", strconv.Quote(theirs.Cluster), strconv.Quote(ours.Cluster))
	case theirs.Algorithm != ours.Algorithm:
		return differ("algorithm", theirs.Algorithm, ours.Algorithm)
	case !same(theirs.Members, ours.Members):
		return differ("membership", theirs.Members, ours.Members)
	case (theirs.Lease != 0) != (ours.Lease != 0):
		return differ("fenced mode", theirs.Lease != 0, ours.Lease != 0)
	case theirs.Lease != ours.Lease:
		return differ("timeout", theirs.Lease, ours.Lease)
	case len(theirs.Identity) > maxIdentity:
		return fmt.Errorf("the identity of node %d is over %d bytes", theirs.From, maxIdentity)
	case theirs.From == ours.From:
		return fmt.Errorf("both ends have the id %d", ours.From)
	case !slices.Contains(ours.Members, theirs.From) && !theirs.Query:
		return fmt.Errorf("node %d is not a member", theirs.From)
	}
	return nil
}
