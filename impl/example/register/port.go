package register

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"sync"
	"time"

	"github.com/elect/elect/impl/node"
)

// A connection's first byte says whom it is for.
const forNode, forReplica = 'n', 'r'

// maxMessage allows for a value whose every byte JSON escapes.
const maxMessage = 6*MaxSize + 1024

// A port lets the node and the replica share one address, so that there is one
// list of peers, and a fault in the network hits both. It is the node's
// Transport, and then its Listener.
type port struct {
	net.Listener
	network node.Transport
	own     *replica
	timeout time.Duration

	calls   chan net.Conn // for the node
	life    context.Context
	end     context.CancelFunc
	serving sync.WaitGroup
}

func newPort(config node.Config, own *replica) *port {
	life, end := context.WithCancel(context.Background())
	return &port{
		network: cmp.Or[node.Transport](config.Transport, tcp{}), own: own,
		timeout: 5 * cmp.Or(config.Timeout, node.DefaultTimeout),
		calls:   make(chan net.Conn), life: life, end: end,
	}
}

// Listen opens the replica too. A node listens only while it has its data
// folder locked, so no two processes ever use the replica's file.
func (p *port) Listen(address string) (_ net.Listener, err error) {
	p.Listener, err = p.network.Listen(address)
	if err != nil {
		return nil, err
	}
	if err := p.own.open(); err != nil {
		p.Close()
		return nil, err
	}
	p.serving.Go(func() {
		for p.life.Err() == nil {
			if conn, err := p.Listener.Accept(); err == nil {
				p.serving.Go(func() { p.answer(conn) })
			} else if p.life.Err() == nil {
				time.Sleep(10 * time.Millisecond) // out of file descriptors, say
			}
		}
	})
	return p, nil
}

func (p *port) Accept() (net.Conn, error) {
	select {
	case conn := <-p.calls:
		return conn, nil
	case <-p.life.Done():
		return nil, net.ErrClosed
	}
}

func (p *port) Close() error {
	defer p.serving.Wait()
	p.own.close()
	p.end()
	return p.Listener.Close()
}

func (p *port) answer(conn net.Conn) {
	ctx, cancel := context.WithTimeout(p.life, p.timeout)
	defer cancel()
	cancelClose := context.AfterFunc(ctx, func() { conn.Close() })
	var tag [1]byte
	var offered request
	io.ReadFull(conn, tag[:])
	switch {
	case tag[0] == forNode && cancelClose():
		select {
		case p.calls <- conn:
		case <-ctx.Done():
			conn.Close()
		}
	case tag[0] == forReplica && receive(conn, &offered) == nil:
		if held, err := p.own.answer(offered); err == nil {
			json.NewEncoder(conn).Encode(held)
		}
	}
}

// call offers a record to the replica at an address, on a connection of its own.
func (p *port) call(ctx context.Context, address string, offered request) (held record, err error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	conn, err := p.dial(ctx, address, forReplica)
	if err != nil {
		return held, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	err = json.NewEncoder(conn).Encode(offered)
	if err == nil {
		err = receive(conn, &held)
	}
	return held, cmp.Or(ctx.Err(), err)
}

func receive(conn net.Conn, message any) error {
	return json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(message)
}

func (p *port) dial(ctx context.Context, address string, tag byte) (net.Conn, error) {
	conn, err := p.network.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{tag}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *port) Dial(ctx context.Context, address string) (net.Conn, error) {
	return p.dial(ctx, address, forNode)
}

type tcp struct{}

func (tcp) Listen(address string) (net.Listener, error) { return net.Listen("tcp", address) }

func (tcp) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
