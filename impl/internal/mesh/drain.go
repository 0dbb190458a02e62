package mesh

import "time"

// Drain waits, for at most limit, until all that was sent has been written out
// or has come back. It discards events, so it is the owner's last call.
func (m *Mesh) Drain(limit time.Duration) {
	for peer := range m.links {
		m.Send(peer, nil) // which makes the link hang up in its turn, and comes back
	}
	timeout := time.After(limit)
	for left := len(m.links); left > 0; {
		select {
		case event := <-m.events:
			if event.Kind == Returned && event.Payload == nil {
				left--
			}
		case <-timeout:
			return
		}
	}
}
