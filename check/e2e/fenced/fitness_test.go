package fenced

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec"
)

// certify returns a certificate for name that issuer signs, or with none an authority.
func certify(name string, life time.Duration, issuer *tls.Certificate) *tls.Certificate {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(life), IsCA: issuer == nil, BasicConstraintsValid: true}
	template.Subject.CommonName = name
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, public, issuer.PrivateKey)
	leaf, _ := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

// refuse3 restarts the cluster with TLS, and 3 with a certificate from another authority.
func refuse3(c *cluster) {
	authority, other, roots := certify("ours", time.Hour, nil), certify("theirs", time.Hour, nil), x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	c.configure = func(config *node.Config) {
		issuer := map[bool]*tls.Certificate{false: authority, true: other}[config.ID == 3]
		config.TLS = &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{*certify(fmt.Sprint("elect-", config.ID), time.Hour, issuer)}}
	}
	c.stop(three...)
	c.start(three...)
}

func toBoth(change func(c *cluster, peer string)) func(*cluster) {
	return func(c *cluster) { change(c, "1"); change(c, "2") }
}

func TestAnUnfitTopNodeLeavesTheLeaseToTheNext(t *testing.T) {
	for name, fault := range map[string]func(*cluster){
		"it cannot send":    toBoth(func(c *cluster, peer string) { c.network.Cut("3", peer) }),
		"it cannot receive": toBoth(func(c *cluster, peer string) { c.network.Cut(peer, "3") }),
		"it cannot be dialled": func(c *cluster) {
			c.moved.Store("3", "nowhere")
			c.restart(1)
			c.restart(2)
		},
		"its round trip is too slow":             toBoth(func(c *cluster, peer string) { c.network.Delay("3", peer, timeout/4) }),
		"its round trip is two rounds and a bit": toBoth(func(c *cluster, peer string) { c.network.Delay(peer, "3", timeout/2) }),
		"its certificate is refused":             refuse3,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tell(t, func(t *testing.T, c *cluster) {
				fault(c)
				if holder := c.settle(t); holder != 2 || !c.members[1].Status().Leader.Is(2) {
					t.Fatalf("%d holds the lease, and 1 has %+v", holder, c.members[1].Status())
				}
				c.expectLogged(t, `msg="this node does not stand for leader" node=3 reason="no majority answers`)
				token := c.holders()[2]
				c.restart(3)
				time.Sleep(8 * timeout)
				if c.holders()[2] != token {
					t.Errorf("its restart has cost 2 the lease: %v", c.history())
				}
				c.restart(2)
				c.await(t, 2, 15*timeout)
			})
		})
	}
}

func TestARoundTripJustInTimeIsEnough(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		toBoth(func(c *cluster, peer string) { c.network.Delay("3", peer, timeout/4-3*latency) })(c)
		c.restart(3)
		if holder := c.settle(t); holder != 3 {
			t.Errorf("%d holds the lease", holder)
		}
	})
}

func TestANodeThatCannotHearTheHolderDoesNotUnseatIt(t *testing.T) {
	tell(t, func(t *testing.T, c *cluster) {
		c.stop(3)
		token := c.await(t, 2, timeout)
		c.network.Cut("2", "3")
		c.start(3)
		c.settle(t)
		if c.holders()[2] != token || !c.members[3].Status().Leader.Is(2) {
			t.Errorf("the leaders were %v, and 3 has %+v", c.history(), c.members[3].Status())
		}
	})
}

// The top node vanishes with no FIN or RST, and comes back at another address.
func TestASilentReturnCostsNoMoreThanARound(t *testing.T) {
	for _, away := range []time.Duration{2 * timeout, 7 * timeout} {
		tell(t, func(t *testing.T, c *cluster) {
			c.split(3)
			c.kill(3)
			time.Sleep(away)
			c.moved.Store("3", "13")
			c.members[13] = c.launch(13, c.folder(3), pointing(3, "13"), func(config *node.Config) { config.ID = spec.ID(3) })
			c.await(t, 13, 2*timeout)
			if last := c.history()[len(c.history())-2:]; last[0].id != 2 || last[1].from.Sub(last[0].to) > timeout/4 {
				t.Errorf("the leaders were %v", last)
			}
		})
	}
}
