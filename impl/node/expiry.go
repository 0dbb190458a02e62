package node

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"time"
)

// expiryNotice is how long before a certificate expires the node begins to warn.
const expiryNotice = 14 * 24 * time.Hour

func expiresSoon(c *x509.Certificate) bool { return time.Until(c.NotAfter) < expiryNotice }

// warnOfExpiry warns once a day at most, so that certificates that are renewed
// every hour do not fill the log.
func (n *Node) warnOfExpiry(ctx context.Context) {
	for {
		wait := time.Minute
		if first := firstToExpire(n.mesh.TLS()); first != nil && expiresSoon(first) {
			n.config.Logger.Warn("a certificate expires soon, and peers will then refuse this node",
				"subject", first.Subject.String(), "expires", first.NotAfter.Format(time.RFC3339))
			wait = 24 * time.Hour
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

// firstToExpire returns the node's certificate, or a signer of it that expires
// sooner. It returns nil if the configuration does not show the certificate.
func firstToExpire(config *tls.Config) *x509.Certificate {
	if config == nil || len(config.Certificates) == 0 || config.Certificates[0].Leaf == nil {
		return nil
	}
	own := config.Certificates[0]
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	for _, der := range own.Certificate {
		if link, err := x509.ParseCertificate(der); err == nil {
			options.Intermediates.AddCert(link)
		}
	}
	chains, err := own.Leaf.Verify(options)
	if err != nil {
		return own.Leaf
	}
	byExpiry := func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }
	var firsts []*x509.Certificate
	for _, chain := range chains {
		firsts = append(firsts, slices.MinFunc(chain, byExpiry))
	}
	return slices.MaxFunc(firsts, byExpiry) // one good chain is enough
}
