// Package api uses each Go name that the user docs of the latest release give in their
// text, with its type. It only has to compile. check-api builds that release's examples too.
package api

import (
	"context"
	"crypto/tls"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/elect/elect/check"
	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/kit"
	"github.com/elect/elect/spec"
)

func is[T any](*T) {}

func _() {
	is[func(node.Config) (*node.Node, error)](new(node.New))
	is[func(time.Duration) *node.MemoryNetwork](new(node.NewMemoryNetwork))
	is[func(context.Context) (uint64, bool)](new(node.TokenFrom))

	is[func(context.Context, string, spec.Process, check.VerifyOptions) (check.Result, error)](new(check.Verify))
	is[func(context.Context, func() spec.Process, check.VerifyOptions) (check.Result, error)](new(check.VerifyTimed))
	is[spec.Op](new(spec.OpStart))
	is[string](&new(spec.Output).State)
	is[bool](&new(spec.Timing).Punctual)

	is[func(*testing.T, kit.Program[int], kit.Options)](new(kit.Verify[int]))
	is[func(*testing.T, kit.Program[int], kit.Options) (check.Result, error)](new(kit.Check[int]))
	is[func(*kit.Member) <-chan int](new(kit.Inbox[int]))
	is[func(*kit.Member, func(int) bool)](new(kit.Handle[int, bool]))
	is[int](&new(spec.Budget).Crashes)
}

// Users implement these two, so neither may gain a method.
type (
	process interface {
		Step(spec.Input) (spec.Output, error)
	}
	transport interface {
		Listen(string) (net.Listener, error)
		Dial(context.Context, string) (net.Conn, error)
	}
)

var (
	_ spec.Process   = process(nil)
	_ process        = spec.Process(nil)
	_ node.Transport = transport(nil)
	_ transport      = node.Transport(nil)
)

func _(v *node.Config) {
	is[spec.ID](&v.ID)
	is[[]node.Peer](&v.Peers)
	is[string](&v.Cluster)
	is[string](&v.Algorithm)
	is[time.Duration](&v.Timeout)
	is[bool](&v.Fenced)
	is[bool](&v.NoPreempt)
	is[string](&v.DataDir)
	is[func(context.Context)](&v.OnLeading)
	is[time.Duration](&v.Grace)
	is[func(context.Context) error](&v.Health)
	is[time.Duration](&v.HealthInterval)
	is[func(node.Status)](&v.OnChange)
	is[string](&v.Listen)
	is[*tls.Config](&v.TLS)
	is[bool](&v.Insecure)
	is[string](&v.LogFile)
	is[*slog.Logger](&v.Logger)
	is[node.Transport](&v.Transport)
}

func _(v *node.Peer) {
	is[spec.ID](&v.ID)
	is[string](&v.Address)
}

func _(v *node.Node) {
	is[func() node.Details](new(v.Details))
	is[func(context.Context) error](new(v.Drain))
	is[func() http.Handler](new(v.Handler))
	is[func() (spec.ID, bool)](new(v.Leader))
	is[func(context.Context) <-chan node.Status](new(v.Observe))
	is[func() error](new(v.ReopenLog))
	is[func(context.Context) error](new(v.Resign))
	is[func(context.Context) error](new(v.Run))
	is[func(*tls.Config) error](new(v.SetTLS))
	is[func() node.Status](new(v.Status))
	is[func() (uint64, bool)](new(v.Token))
	is[func()](new(v.Undrain))
}

func _(v *node.Status) {
	is[spec.ID](&v.ID)
	is[spec.Name](&v.Leader)
	is[bool](&v.Leading)
	is[time.Time](&v.Since)
	is[uint64](&v.Token)
}

func _(v *node.Details) {
	is[bool](&v.Ready)
	is[string](&v.Unfit)
	is[bool](&v.Drained)
	is[uint64](&v.Term)
	is[time.Duration](&v.LeaseLeft)
	is[[]node.PeerDetails](&v.Peers)
}

func _(v *node.PeerDetails) {
	is[spec.ID](&v.ID)
	is[bool](&v.Reachable)
	is[bool](&v.Connected)
}

func _(v *node.MemoryNetwork) {
	is[func(string, string)](new(v.Cut))
	is[func(string, string, time.Duration)](new(v.Delay))
	is[func(string, string)](new(v.Heal))
	is[func(string) node.Transport](new(v.Transport))
}

func _(v *kit.Program[int]) {
	is[func(*kit.Member) int](&v.Create)
	is[func(int)](&v.Start)
	is[func(int) int](&v.Leader)
	is[func(int) string](&v.Address)
	is[bool](&v.Crashes)
}

func _(v *kit.Options) {
	is[[]spec.ID](&v.IDs)
	is[spec.Budget](&v.Faults)
	is[int](&v.Cuts)
	is[spec.Winner](&v.Winner)
	is[time.Duration](&v.Latency)
	is[time.Duration](&v.Within)
	is[[]spec.Property](&v.Require)
	is[uint64](&v.Seed)
}

func _(v *kit.Member) {
	is[int](&v.ID)
	is[[]int](&v.IDs)
	is[*rand.Rand](&v.Rand)
	is[func(context.Context, int, any, any) error](new(v.Call))
	is[func(string, string) (net.Conn, error)](new(v.Dial))
	is[func(context.Context, string, string) (net.Conn, error)](new(v.DialContext))
	is[func(string, string, time.Duration) (net.Conn, error)](new(v.DialTimeout))
	is[func(string, string) (net.Listener, error)](new(v.Listen))
	is[func(int, any)](new(v.Send))
}
