package node

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elect/elect/spec"
)

func (c *cluster) expectMetric(id spec.ID, line string) {
	c.Helper()
	metrics := httptest.NewRecorder()
	c.up[id].Handler().ServeHTTP(metrics, httptest.NewRequest("GET", "/metrics", nil))
	if !strings.Contains(metrics.Body.String(), "\n"+line+"\n") {
		c.Errorf("want %s in %s", line, metrics.Body)
	}
}

// A folder in the place of the temporary file fails each write, as a full disk does.
func TestADiskThatTakesNoWritesHasAMetric(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, "bully", 0, 1)
		defer c.close()
		c.configure = func(config *Config) { config.Fenced, config.DataDir = true, dir }
		c.boot()
		c.expectMetric(1, "elect_disk_failing 0")
		os.MkdirAll(filepath.Join(dir, "term.new", "full"), 0o700)
		time.Sleep(6 * DefaultTimeout)
		c.expectMetric(1, "elect_disk_failing 1")
	})
}

func TestALeaderIsDeposedOnlyByFailuresInARow(t *testing.T) {
	forEach(t, upTo(2), func(c *cluster) {
		var failures atomic.Int64
		c.configure = func(config *Config) {
			if config.ID == 2 {
				config.HealthInterval = DefaultTimeout
				config.Health = func(context.Context) error {
					if failures.Add(-1) >= 0 {
						return errors.New("no database")
					}
					return nil
				}
			}
		}
		c.boot()
		for range 3 {
			c.unchangedBy(func() { failures.Store(DefaultHealthFailures - 1) })
		}
		c.expectWarning("in_a_row=2 limit=3")
		c.expectMetric(2, "elect_health_failures_total 6")
		failures.Store(DefaultHealthFailures)
		c.agreeOn(1, (DefaultHealthFailures+1)*DefaultTimeout, 1)
		c.agreeOn(2, 3*DefaultTimeout)
	})
}

func TestANodeThatBacksOffLeadsOnlyIfNobodyElseDoes(t *testing.T) {
	const backoff = 100 * DefaultTimeout
	withDisks(t, func(c *cluster, _ *[4]atomic.Int64) {
		c.start(1)
		c.start(2)
		c.up[1].Drain(context.Background())
		fenced := c.configure
		c.configure = func(config *Config) {
			fenced(config)
			config.Backoff = backoff
		}
		c.holds(2, settling)
		c.start(3)
		c.agreeOn(2, settling)
		c.unchangedBy(func() { time.Sleep(backoff / 2) })
		c.expectWarning("it backs off")
		c.holds(3, backoff/2)

		c.stop(3)
		c.start(3)
		c.holds(2, settling)
		c.stop(2)
		c.holds(3, 8*DefaultTimeout)
	})
}

func TestANodeWaitsForItsOwnName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTCP(DefaultTimeout)
		defer transport.close()
		began := time.Now()
		transport.lookup = func(context.Context, string) ([]string, error) {
			if time.Since(began) < time.Hour {
				return nil, &net.DNSError{Err: "no such host", IsNotFound: true}
			}
			return []string{"127.0.0.1"}, nil
		}
		var log strings.Builder
		logger := slog.New(slog.NewTextHandler(&log, nil))
		soon, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if transport.awaitName(soon, "pod:1", logger) || !strings.Contains(log.String(), "no such host") {
			t.Errorf("it did not wait, or did not say why: %s", &log)
		}
		if !transport.awaitName(t.Context(), "pod:1", logger) || time.Since(began) != time.Hour {
			t.Errorf("it waited for %v", time.Since(began))
		}
	})
}

func TestAWatcherGetsEachChangeWithTheLeadersAddress(t *testing.T) {
	forEach(t, upTo(2), func(c *cluster) {
		c.boot()
		answer := httptest.NewRecorder()
		handler := c.up[1].Handler()
		go handler.ServeHTTP(answer, httptest.NewRequest("GET", "/watch", nil))
		synctest.Wait()
		c.stop(2)
		c.agreeOn(1, settling)
		c.stop(1)
		synctest.Wait()
		var addresses []string
		for line := range strings.Lines(answer.Body.String()) {
			var status Status
			json.Unmarshal([]byte(line), &status)
			addresses = append(addresses, status.Leader.String()+"@"+status.LeaderAddress)
		}
		if got := strings.Join(addresses, " "); !regexp.MustCompile(`^2@host-2( nobody@)? 1@host-1 nobody@$`).MatchString(got) || !answer.Flushed {
			c.Errorf("the watcher got %s", got)
		}
	})
}

func TestAWatchOutlastsTheServersTimeouts(t *testing.T) {
	n, _ := New(Config{ID: 1, Peers: []Peer{{1, "127.0.0.1:1"}}})
	server := httptest.NewUnstartedServer(n.Handler())
	server.Config.ReadTimeout, server.Config.WriteTimeout = 100*time.Millisecond, 100*time.Millisecond
	server.Start()
	defer server.Close()
	defer n.publisher.close()
	response, err := http.Get(server.URL + "/watch")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	time.Sleep(200 * time.Millisecond)
	n.publisher.post(t.Context(), spec.Named(1), false)
	lines := bufio.NewScanner(response.Body)
	lines.Scan() // the status before the change
	if !lines.Scan() || !strings.Contains(lines.Text(), `"leading":true`) {
		t.Errorf("got %q and %v", lines.Text(), lines.Err())
	}
}

func TestWatchersAreLimited(t *testing.T) {
	forEach(t, upTo(1), func(c *cluster) {
		c.boot()
		handler := c.up[1].Handler()
		for range maxWatchers {
			go handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/watch", nil))
		}
		synctest.Wait()
		refused := httptest.NewRecorder()
		handler.ServeHTTP(refused, httptest.NewRequest("GET", "/watch", nil))
		if refused.Code != http.StatusServiceUnavailable {
			c.Errorf("one watcher too many gets %d", refused.Code)
		}
	})
}

// certify returns the TLS of node 1, with the given lives of its certificate and its authority's.
func certify(leafLife, authorityLife time.Duration) *tls.Config {
	public, key, _ := ed25519.GenerateKey(nil)
	sign := func(template, signer *x509.Certificate) *x509.Certificate {
		der, _ := x509.CreateCertificate(rand.Reader, template, signer, public, key)
		certificate, _ := x509.ParseCertificate(der)
		return certificate
	}
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, NotAfter: time.Now().Add(authorityLife), IsCA: true, BasicConstraintsValid: true}
	authority = sign(authority, authority)
	leaf := sign(&x509.Certificate{Subject: pkix.Name{CommonName: "leaf"}, NotAfter: time.Now().Add(leafLife), DNSNames: []string{"elect-1"}}, authority)
	roots := x509.NewCertPool()
	roots.AddCert(authority)
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf}}}
}

func TestACertificateThatExpiresSoonGivesAWarningAndAMetric(t *testing.T) {
	const soon, late = expiryNotice + time.Minute, 100 * expiryNotice
	for subject, lives := range map[string][2]time.Duration{"leaf": {soon, late}, "authority": {late, soon}} {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, "bully", 0, 1)
			defer c.close()
			c.configure = func(config *Config) { config.TLS = certify(lives[0], lives[1]) }
			c.boot()
			expect := func(value string) { c.expectMetric(1, "elect_certificate_expires_soon "+value) }
			expect("0")
			time.Sleep(3 * time.Minute)
			expect("1")
			c.expectWarning(`subject="CN=` + subject)
			c.up[1].SetTLS(certify(late, late))
			expect("0")
		})
	}
}
