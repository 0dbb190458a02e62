package mesh

import (
	"context"
	"encoding/json"

	"github.com/elect/elect/spec"
)

// A Reporter adds a report to each hello of a fenced member, and hears those of
// the processes that have its list of members. They need not be on that list.
type Reporter interface {
	Report() json.RawMessage

	// Hear returns before the hello is answered.
	Hear(from spec.ID, identity string, report json.RawMessage)
}

// SetReporter must come before Run and Exchange.
func (m *Mesh) SetReporter(r Reporter) { m.reporter = r }

// Exchange gives a peer this member's report and fetches the peer's, if it can.
// It needs no Run.
func (m *Mesh) Exchange(ctx context.Context, peer spec.ID) error {
	ctx, cancel := context.WithTimeout(ctx, m.config.Limit)
	defer cancel()
	_, err := m.links[peer].query(ctx, nil)
	return err
}

func (m *Mesh) hearReport(theirs hello) {
	if m.reporter != nil && theirs.Report != nil {
		m.reporter.Hear(theirs.From, theirs.Identity, theirs.Report)
	}
}
