package node

import (
	"crypto/tls"
	"errors"

	"github.com/elect/elect/impl/internal/mesh"
)

// ReopenLog moves on to a new Config.LogFile once the old one has been renamed,
// and otherwise does nothing. After an error, the steps go on to the old one.
func (n *Node) ReopenLog() error {
	if log := n.log.Load(); log != nil {
		return log.Reopen()
	}
	return nil
}

// SetTLS replaces Config.TLS, with its certificate and authorities, for new
// connections. Open ones stay. After an error, nothing has changed.
func (n *Node) SetTLS(config *tls.Config) error {
	if config == nil || n.config.TLS == nil {
		return errors.New("TLS cannot be turned on or off without a restart")
	}
	config, err := mesh.MutualTLS(config, n.config.ID)
	if err == nil {
		n.mesh.SetTLS(config)
	}
	return err
}
