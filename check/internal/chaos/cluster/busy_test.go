package cluster

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/check/internal/chaos/proxy"
	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

// delaying delays the harness so many times, as a busy machine does.
type delaying struct {
	network.Network
	times int
}

func (d *delaying) Carry(wait time.Duration) {
	if d.times > 0 {
		d.times--
		time.Sleep(2 * BusyLag)
	}
	d.Network.Carry(wait)
}

// onABusyMachine settles one process that runs a script.
func onABusyMachine(t *testing.T, delays int, script string) (Findings, error) {
	testenv.NeedsDeep(t)
	ids := []spec.ID{1}
	net, err := proxy.NewNetwork(ids, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer net.Close()
	c, err := New(t.Context(), Config{
		Template: template.Template{Command: []string{"sh", "-c", script + "; read -r _"}}, Format: probe.Format{Pattern: regexp.MustCompile(`leader (\w+)`)},
		IDs: ids, Dir: t.TempDir(), Deadline: 300 * time.Millisecond, Hold: 10 * time.Millisecond,
	}, &delaying{net, delays}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(c.Do("start", ids), c.Settle()); err != nil {
		t.Error(err)
	}
	return c.Close()
}

func TestABusyMachineFailsNoProgram(t *testing.T) {
	if _, err := onABusyMachine(t, 1000, "echo leader none"); err != ErrBusy {
		t.Errorf("with delays throughout: %v", err)
	}
	found, err := onABusyMachine(t, 3, "echo leader none; sleep 0.5; echo leader 1")
	if err != nil && err != ErrBusy || found.Late != ErrBusy.Error() {
		t.Errorf("an agreement that delays have made late gives %v, and the doubt %q", err, found.Late)
	}
}

func TestADeadlineWithNoDelayStillFails(t *testing.T) {
	var err error
	for range 5 { // the machine may really be busy
		_, err = onABusyMachine(t, 2, "echo leader none")
		if errors.As(err, new(*Failure)) {
			return
		}
	}
	t.Errorf("got %v", err)
}
