package mesh

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/elect/elect/spec"
)

// certificateName is the DNS name that a member's certificate must list.
func certificateName(id spec.ID) string { return fmt.Sprint("elect-", id) }

// MutualTLS returns a copy of base under which both ends prove their ids.
func MutualTLS(base *tls.Config, self spec.ID) (*tls.Config, error) {
	if base.RootCAs == nil {
		return nil, errors.New("TLS needs the authority that signs the members' certificates, in RootCAs")
	}
	if len(base.Certificates) == 0 && (base.GetCertificate == nil || base.GetClientCertificate == nil) {
		return nil, errors.New("TLS needs this node's certificate")
	}
	for _, certificate := range base.Certificates {
		if certificate.Leaf != nil {
			if err := vouchesFor(certificate.Leaf, self); err != nil {
				return nil, err
			}
		}
	}
	config := base.Clone()
	config.MinVersion = tls.VersionTLS13
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, base.RootCAs
	config.InsecureSkipVerify, config.GetConfigForClient = false, nil
	config.SessionTicketsDisabled = true
	return config, nil
}

func vouchesFor(certificate *x509.Certificate, id spec.ID) error {
	if name := certificateName(id); certificate.VerifyHostname(name) != nil {
		return fmt.Errorf("node %d needs a certificate with the DNS name %s, but its certificate has %q", id, name, certificate.DNSNames)
	}
	return nil
}
