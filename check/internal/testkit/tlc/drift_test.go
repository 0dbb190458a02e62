package tlc

import (
	"go/constant"
	gotoken "go/token"
	"go/types"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/impl/node"
	"github.com/elect/elect/spec/lease"
)

// This file holds the numbers in DriftProof to the node's code and the manual.

// definition returns the value of a definition in DriftInvariant, where T is the timeout.
func (m Model) definition(t *testing.T, name string, timeout time.Duration) int64 {
	text, err := m.read("proofs/DriftInvariant.tla")
	must(t, err)
	body := regexp.MustCompile(`(?m)^` + name + ` +== (.*?)(\\\*.*)?$`).FindStringSubmatch(text)
	if body == nil {
		t.Fatalf("DriftInvariant does not define %s", name)
	}
	inGo := strings.NewReplacer(`\div`, "/", "T", strconv.FormatInt(int64(timeout), 10)).Replace(body[1])
	result, err := types.Eval(gotoken.NewFileSet(), nil, gotoken.NoPos, inGo)
	must(t, err)
	value, _ := constant.Int64Val(result.Value)
	return value
}

// wrongLength names a timer whose length in the proof is not the one in the code.
func (m Model) wrongLength(t *testing.T) string {
	timers := map[string]lease.Timers{"RoundLength": lease.RoundTimer, "LeaseLength": lease.LeaseTimer, "GrantLength": lease.GrantTimer}
	for name, timer := range timers {
		for _, base := range []time.Duration{24, 10 * time.Millisecond, node.DefaultTimeout, 3 * time.Second, time.Hour} {
			for timeout := base; timeout < base+8; timeout++ { // each way to round
				if m.definition(t, name, timeout) != int64(timer.Length(timeout)) {
					return name
				}
			}
		}
	}
	return ""
}

func TestDriftProofHasTheNodesLengths(t *testing.T) {
	m := proof("DriftProof")
	if name := m.wrongLength(t); name != "" {
		t.Errorf("%s in DriftInvariant is not what lease.Timers.Length gives", name)
	}
	longer := m.Edited(t, "proofs/DriftInvariant.tla", `T + T \div 4`, `T + T \div 3`)
	if name := longer.wrongLength(t); name != "GrantLength" {
		t.Errorf("with a longer grant in the proof, the wrong length is %q", name)
	}
}

func TestNodeRefusesTimeoutsThatTheDriftProofLeavesOut(t *testing.T) {
	shortest := time.Duration(proof("DriftProof").definition(t, "Shortest", 0))
	for timeout := time.Duration(1); timeout < shortest; timeout++ {
		_, err := node.NewProcess(node.Config{Fenced: true, Timeout: timeout})
		wantError(t, err, "the timeout must be")
	}
}

func TestManualPromisesTheDriftThatIsProved(t *testing.T) {
	drift := strconv.FormatInt(proof("DriftProof").definition(t, "Drift", 0), 10)
	for _, page := range []string{"guide/fencing.md", "internals/proofs.md"} {
		text, err := os.ReadFile(specs + "/../docs/" + page)
		must(t, err)
		promise := regexp.MustCompile(`(?i)clock[^.|]*within\s+(\d+)%`).FindSubmatch(text)
		if promise == nil || string(promise[1]) != drift {
			t.Errorf("docs/%s should say that clocks are within %s%%, and says %q", page, drift, promise)
		}
	}
}
