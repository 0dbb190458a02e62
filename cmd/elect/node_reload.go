package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/internal/text"
)

// reloads reports whether SIGHUP has a use. Any other node stops with its terminal.
func (f *nodeFlags) reloads() bool { return f.config.LogFile != "" || f.tls.cert != "" }

// watchFiles reopens the log on SIGHUP, and reads the TLS files then and once a second.
func (f *nodeFlags) watchFiles(n *node.Node) (stop func()) {
	hangups := make(chan os.Signal, 1)
	if f.reloads() {
		signal.Notify(hangups, syscall.SIGHUP)
	}
	var ticks <-chan time.Time
	if f.config.TLS != nil {
		ticks = time.Tick(time.Second)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		logger, lastErr := f.config.Logger.With("node", f.config.ID), ""
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			case <-hangups:
				if err := n.ReopenLog(); err != nil {
					logger.Error("cannot reopen the log, so the steps go to the old file", "reason", err)
				}
			}
			renewed, err := f.tls.reload(n)
			if renewed {
				logger.Info("the TLS files have changed, and are now in use")
				lastErr = ""
			} else if err != nil && err.Error() != lastErr {
				logger.Warn("the TLS files cannot be used, so the last good ones still are", "reason", err)
				lastErr = err.Error()
			}
		}
	}()
	return func() { signal.Stop(hangups); cancel() }
}

type tlsFiles struct {
	cert, key, ca string
	read          []byte // all three, as last read
}

func (t *tlsFiles) reload(n *node.Node) (renewed bool, err error) {
	for _, path := range []string{t.cert, t.key, t.ca} {
		if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() {
			return false, nil // there is no TLS, or a pipe, which can be read only once
		}
	}
	config, err := t.load()
	if config == nil {
		return false, err
	}
	err = n.SetTLS(config)
	return err == nil, err
}

// load returns nil if the files are as they were last time.
func (t *tlsFiles) load() (*tls.Config, error) {
	cert, certErr := readPEM("--tls-cert", t.cert)
	key, keyErr := readPEM("--tls-key", t.key)
	ca, caErr := readPEM("--tls-ca", t.ca)
	all := bytes.Join([][]byte{cert, key, ca}, []byte{0})
	if err := cmp.Or(certErr, keyErr, caErr); err != nil || bytes.Equal(all, t.read) {
		return nil, err
	}
	t.read = all
	certificate, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	authority := x509.NewCertPool()
	if !authority.AppendCertsFromPEM(ca) {
		return nil, fmt.Errorf("--tls-ca: %s has no PEM certificate", t.ca)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authority}, nil
}

func readPEM(flag, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return bytes.TrimLeft(text.Decode(data), " \t"), nil
}
