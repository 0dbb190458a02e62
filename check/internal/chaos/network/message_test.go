package network

import (
	"strings"
	"testing"
)

func TestAMessageIsShownAsTextAndNamedByItsWords(t *testing.T) {
	for _, c := range []struct{ data, text, label string }{
		{`{"kind": "OK", "id": 3, "nonce": "9f3a"}` + "\n", `{"kind": "OK", "id": 3, "nonce": "9f3a"}`, "kind ok id nonce"},
		{"POST /vote HTTP/1.1\r\nHost: a\r\n\r\nterm=7", "POST /vote term=7", "post vote term"},
		{"<?xml version='1.0'?><call><name>ping</name></call>", "ping", "ping"},
		{"\x00\x01ab\x02Vote\xff", "10 bytes", "vote"},
		{"17", "17", "2 bytes"},
		{strings.Repeat("é", 100), strings.Repeat("é", 79) + "…", "200 bytes"},
	} {
		m := &Message{Kind: Segment, Data: []byte(c.data), Size: len(c.data)}
		if m.Text() != c.text || strings.Join(m.Label(), " ") != c.label || !m.Says(m.Label()) || m.Says([]string{"other"}) {
			t.Errorf("%q is shown as %q, and named %q", c.data, m.Text(), m.Label())
		}
	}
}
