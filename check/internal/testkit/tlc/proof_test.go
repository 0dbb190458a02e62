package tlc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/elect/elect/spec"
)

// This file checks tla/proofs with tlapm. From the top of the repository:
//
//	go test ./check/internal/testkit/tlc -timeout 2h -run 'TestProofs|TestPlanted'
//
// After an edit to a spec or a proof, add -record, and renew TLC's records as tla/README.md
// says. Each theorem has a planted mistake, on which tlapm must fail. Without tlapm, the tests
// fail if a proof or a spec differs from the digest in tla/records, or if a module with theorems
// has an OMITTED, an axiom or an assumption. TLC checks each invariant on small models, which
// shows that the assumptions can be met.

const (
	specs        = "../../../../tla"
	proofFormat  = "elect-tlapm-record"
	proofVersion = 1
)

// A proofRecord says that tlapm proved every obligation of one module.
type proofRecord struct {
	Format      string            `json:"format"`
	Version     int               `json:"version"`
	TLAPM       string            `json:"tlapm"`   // its version
	Sources     map[string]string `json:"sources"` // the SHA-256 of the module and of all that it extends
	Obligations int               `json:"obligations"`
}

var (
	importLine   = regexp.MustCompile(`(?:EXTENDS|INSTANCE)\s+(\w+(?:\s*,\s*\w+)*)`)
	theoremLine  = regexp.MustCompile(`(?m)^\s*(THEOREM|LEMMA|COROLLARY|PROPOSITION)\b`)
	takenAsTrue  = regexp.MustCompile(`(?m)\b(OMITTED|AXIOM|ASSUMPTION)\b|^ASSUME\b`)
	unprovedLine = regexp.MustCompile(`line \d+.*\n\[ERROR\]: Could not prove`)
	provedLine   = regexp.MustCompile(`All (\d+) obligations? proved`)
)

// proof names a module with theorems. Its record is records/Module.json.
func proof(module string) Model { return Model{specs, module, module} }

func hasTLAPM() bool {
	_, err := exec.LookPath("tlapm")
	return err == nil
}

func TestProofs(t *testing.T) {
	files, err := filepath.Glob(specs + "/proofs/*.tla")
	must(t, err)
	needed, proved := map[string]string{}, map[string]bool{}
	for _, file := range files {
		needed["proofs/"+filepath.Base(file)] = ""
	}
	// tlapm takes the theorems of the modules that it extends on trust, so
	// each of those must be proved too, wherever it lies.
	for _, file := range slices.Collect(maps.Keys(needed)) {
		proof("").imports(file, needed)
	}
	for _, file := range slices.Sorted(maps.Keys(needed)) {
		if !theoremLine.MatchString(needed[file]) {
			continue
		}
		m := proof(strings.TrimSuffix(filepath.Base(file), ".tla"))
		proved[m.Module] = true
		t.Run(m.Module, func(t *testing.T) {
			if hasTLAPM() {
				m.reprove(t)
			} else if *rewrite {
				t.Log("tlapm is not on the PATH, so its record stays")
			}
			must(t, m.checkProof())
		})
	}
	for _, mistake := range mistakes {
		if !proved[mistake.module] {
			t.Errorf("tla/proofs has no %s", mistake.module)
		}
	}
}

// imports adds the text of a file, and of each module that it reaches.
func (m Model) imports(file string, texts map[string]string) {
	text, err := m.read(file)
	if err != nil || texts[file] != "" { // one of tlapm's own, or seen
		return
	}
	texts[file] = text
	for _, line := range importLine.FindAllStringSubmatch(text, -1) {
		for name := range strings.SplitSeq(line[1], ",") {
			m.imports(m.find(strings.TrimSpace(name)+".tla"), texts)
		}
	}
}

func (m Model) digests() map[string]string {
	sources := map[string]string{}
	m.imports(m.find(m.Module+".tla"), sources)
	for file, text := range sources {
		sources[file] = digest(text)
	}
	return sources
}

// checkProof fails unless the module is as it was when tlapm proved it.
func (m Model) checkProof() error {
	// An assumption belongs in a module without theorems, where TLC tests it.
	text, err := m.read(m.find(m.Module + ".tla"))
	if word := takenAsTrue.FindString(text); err != nil || word != "" {
		return cmp.Or(err, fmt.Errorf("%s.tla has an %s", m.Module, word))
	}
	var r proofRecord
	if text, err = m.read(m.recordFile()); err == nil {
		err = json.Unmarshal([]byte(text), &r)
	}
	if err == nil && (r.Format != proofFormat || r.Version != proofVersion) {
		err = fmt.Errorf("%s is %q version %d, not %q version %d", m.recordFile(), r.Format, r.Version, proofFormat, proofVersion)
	}
	now := m.digests()
	for _, file := range append(slices.Sorted(maps.Keys(now)), slices.Sorted(maps.Keys(r.Sources))...) {
		if err == nil && now[file] != r.Sources[file] {
			err = fmt.Errorf("%s has changed since tlapm proved %s", file, m.Module)
		}
	}
	if err != nil {
		return fmt.Errorf("%w\nTo prove it again, put tlapm on the PATH and run this in the failing package:\n"+
			"  go test -timeout 1h -run TestProofs/%s -record", err, m.Module)
	}
	return nil
}

// tlapm starts from an empty cache, unless TLAPM_CACHE_DIR names one.
func (m Model) tlapm(t *testing.T, args ...string) (string, error) {
	cache := cmp.Or(os.Getenv("TLAPM_CACHE_DIR"), t.TempDir())
	args = append(args, "--strict", "--threads", "1", "--cache-dir", cache, "-I", "..", m.Module+".tla")
	cmd := exec.CommandContext(t.Context(), "tlapm", args...)
	cmd.Dir = filepath.Join(m.Dir, "proofs")
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (m Model) reprove(t *testing.T) {
	r := proofRecord{Format: proofFormat, Version: proofVersion, Sources: m.digests()}
	output, err := m.tlapm(t, "--stretch", "10") // timeouts are by the wall clock, and the machine may be busy
	counts := provedLine.FindAllStringSubmatch(output, -1)
	if err != nil || counts == nil {
		t.Fatalf("tlapm did not prove %s (%v):\n%s", m.Module, err, output[max(len(output)-6000, 0):])
	}
	r.Obligations, _ = strconv.Atoi(counts[len(counts)-1][1])
	version, err := exec.CommandContext(t.Context(), "tlapm", "--version").Output()
	must(t, err)
	r.TLAPM = strings.TrimSpace(string(version))
	t.Logf("tlapm %s proves %d obligations", r.TLAPM, r.Obligations)
	if *rewrite {
		must(t, m.save(r))
	}
}

func TestProofRecord(t *testing.T) {
	m := proof("BullyProof")
	for _, file := range []string{"World.tla", "proofs/BullyProof.tla", m.recordFile()} {
		must(t, m.Edited(t, file, "\n", "\r\n").checkProof())
	}
	for _, file := range []string{"proofs/BullyProof.tla", "proofs/BullyInvariant.tla", "proofs/Facts.tla", "Memberships.tla", "Election.tla"} {
		wantError(t, m.Edited(t, file, "\n====", "\n\n====").checkProof(), file+" has changed", "-record")
	}
	wantError(t, m.Edited(t, m.recordFile(), `"version": 1`, `"version": 2`).checkProof(), "version 2")
	wantError(t, m.Edited(t, m.recordFile(), `"sources"`, `"nothing"`).checkProof(), "has changed")
	wantError(t, m.Edited(t, "proofs/BullyProof.tla", "BY <1>1 DEF Message", "OMITTED").checkProof(), "has an OMITTED")
	wantError(t, m.Edited(t, "proofs/BullyProof.tla", "\nLEMMA Kinds", "\nASSUME FALSE\nLEMMA Kinds").checkProof(), "has an ASSUME")
}

// invariant names a configuration in which TLC checks the invariant of a proof.
func invariant(config string) Model {
	name := strings.Split(strings.Replace(config, "-halt", "Halt", 1), "-")[1]
	return Model{specs, strings.ToUpper(name[:1]) + name[1:] + "Invariant", config}
}

// TLC also evaluates the assumptions, and so shows that they can be met.
func TestInvariantsOnSmallModels(t *testing.T) {
	files, err := filepath.Glob(specs + "/configs/proof-*.cfg")
	must(t, err)
	for _, file := range files {
		config := strings.TrimSuffix(filepath.Base(file), ".cfg")
		t.Run(config, func(t *testing.T) {
			t.Parallel()
			m := invariant(config)
			check := func(r Record, err error) {
				must(t, err)
				for claim, outcome := range r.Outcomes {
					if outcome.Verdict != spec.Holds {
						t.Fatalf("TLC finds that %s %v", claim, outcome)
					}
				}
			}
			if Available() {
				found, _, err := m.run(t.Context())
				check(found, err)
				if *rewrite {
					must(t, m.save(found))
				}
			}
			record, err := m.load()
			check(record, err)
			m.Listed(t, record, "Inv")
		})
	}
}

// Each mistake breaks the property in the configuration, and so must break a lemma.
var mistakes = []struct{ name, file, old, new, config, property, module, lemma string }{
	{"false news", "Election.tla", `w >= Max(up) /\ `, "", "", "", "ElectionProof", "Safety"},
	{"no OK during an election", "Bully.tla", "link' = Answered(p, q)", "link' = Popped(q, p)",
		"proof-bully", "SingleCoordinator", "BullyProof", "Deliveries"},
	{"the initiator wins", "Ring.tla", "Max(From(m.list, Place(m.list, p)))", "p",
		"proof-ring", "HighestWins", "RingProof", "Announces"},
	{"no COORDINATOR for a late ELECTION", "Bully.tla", "Send(Answered(p, q), p, {q}, COORDINATOR)", "Answered(p, q)",
		"proof-bully-cold", "Converges", "BullyProgress", "DeliveriesServe"},
	{"the initiator does not adopt the winner", "Ring.tla", `IN  Adopt(p, w)`, `IN  Await(p, "result")`,
		"proof-ring", "Converges", "RingProgress", "Outcomes"},
	{"messages do not wait for a process to start", "World.tla", `l[2] \in up)`, "Started(l[2]))",
		"proof-bully-cold", "SingleCoordinator", "WorldFacts", "Sending"},
	{"no wait for a HALT", "BullyHalt.tla", `~Carries(p, q, "halt")`, "TRUE",
		"proof-bully-halt", "SingleCoordinator", "BullyHaltProof", "Timeouts"},
	{"no stale news", "Election.tla", "w >= Max(up)", "w = Max(up)",
		"proof-ring", "Refines", "CrashFacts", "Abstractly"},
	{"clocks within 15 percent", "proofs/DriftInvariant.tla", "== 10 ", "== 15 ",
		"proof-drift", "InOrder", "DriftProof", "Lengths"},
	{"no wait after a restart", "Lease.tla", `Term(p), !.running = @ \cup {"grant"}], {"grant"})`, "Term(p)], {})",
		"proof-lease", "SingleHolder", "LeaseSteps", "Alone"},
	{"a second vote in one term", "Lease.tla", "IF (m.term > s.term", "IF (m.term >= s.term",
		"proof-lease", "RisingTokens", "LeaseSteps", "Delivers"},
}

func TestPlantedMistakesBreakTheProofs(t *testing.T) {
	for _, c := range mistakes {
		t.Run(c.name, func(t *testing.T) {
			m := proof(c.module).Edited(t, c.file, c.old, c.new)
			wantError(t, m.checkProof(), c.file+" has changed")
			from, to := m.lines(t, c.lemma)
			if hasTLAPM() {
				output, err := m.tlapm(t, "--stretch", "3", "--toolbox", from, to)
				failed := unprovedLine.FindAllString(output, -1)
				t.Logf("%q", failed)
				if err == nil || failed == nil {
					t.Errorf("tlapm should fail to prove %s (%v):\n%s", c.lemma, err, output[max(len(output)-3000, 0):])
				}
			}
			if Available() && c.config != "" {
				small := invariant(c.config).Edited(t, c.file, c.old, c.new)
				config, err := small.read(small.configFile())
				must(t, err)
				claim := "INVARIANT " + c.property
				if c.property == "Converges" || c.property == "Refines" {
					claim = "PROPERTY " + c.property
				}
				if p, err := small.runOnce(t.Context(), claimLine.ReplaceAllString(config, "")+claim); !p.violated {
					t.Errorf("TLC should find that %s fails (%v)", c.property, err)
				}
			}
		})
	}
}

// lines returns the first and last line of a lemma, which ends at a blank line.
func (m Model) lines(t *testing.T, lemma string) (from, to string) {
	text, err := m.read(m.find(m.Module + ".tla"))
	must(t, err)
	at := regexp.MustCompile(`(?s)(LEMMA|THEOREM) ` + lemma + ` ==.*?\n[\n=]`).FindStringIndex(text)
	if at == nil {
		t.Fatalf("%s has no lemma %s", m.Module, lemma)
	}
	line := func(offset int) string { return strconv.Itoa(strings.Count(text[:offset], "\n") + 1) }
	return line(at[0]), line(at[1] - 1)
}
