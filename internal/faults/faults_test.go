package faults

import (
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		words   []string
		oneShot bool
		want    string
	}{
		{nil, false, "crash, restart, pause, cut, loss, duplicate, reorder, framing, stall"},
		{nil, true, "duplicate, reorder, framing, stall"},
		{[]string{"crash"}, true, "crash"},
		{[]string{" Stall", "RESTART ", "stall"}, false, "crash, restart, stall"},
		{[]string{"all", "none"}, true, All.String()},
		{[]string{"none"}, false, ""},
		{[]string{}, false, ""},
	} {
		got, err := Choose(c.words, c.oneShot)
		if err != nil || got == nil || got.String() != c.want {
			t.Errorf("%q, one-shot %v: got %#v, %v", c.words, c.oneShot, got, err)
		}
	}
	if _, err := Choose([]string{"crash", "drops"}, false); err == nil || !strings.Contains(err.Error(), `no fault "drops": the kinds are crash, restart`) {
		t.Errorf("an unknown word gives %v", err)
	}
}
