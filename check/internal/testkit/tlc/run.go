package tlc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/elect/elect/spec"
)

// command returns the command line that starts TLC, or nil if there is none.
func command() []string {
	if jar := os.Getenv("TLA2TOOLS_JAR"); jar != "" {
		return []string{"java", "-XX:+UseParallelGC", "-cp", jar, "tlc2.TLC"}
	}
	if path, err := exec.LookPath("tlc"); err == nil {
		return []string{path}
	}
	return nil
}

// Available reports whether TLA2TOOLS_JAR is set or tlc is on the PATH.
func Available() bool { return command() != nil }

var (
	claimLine   = regexp.MustCompile(`(?m)^[ \t]*(INVARIANTS?|PROPERTY|PROPERTIES)\b(.*)$`)
	versionLine = regexp.MustCompile(`TLC2 Version ([^\r\n]*)`)
	parsedLine  = regexp.MustCompile(`Parsing file [^\n]*?(\w+\.tla)`)
)

// claims returns the invariants and properties that the configuration names.
func (m Model) claims() (names []string, err error) {
	config, err := m.read(m.configFile())
	for _, claim := range claimLine.FindAllStringSubmatch(config, -1) {
		words := strings.Fields(claim[2])
		if len(words) != 1 {
			return nil, fmt.Errorf("%s: write one name after each %s, and nothing else", m.configFile(), claim[1])
		}
		names = append(names, words[0])
	}
	return names, err
}

// run has TLC judge every claim of the configuration, and dump the graph.
func (m Model) run(ctx context.Context) (r Record, g Graph, err error) {
	names, err := m.claims()
	if err != nil {
		return r, g, err
	}
	config, err := m.read(m.configFile())
	if err != nil {
		return r, g, err
	}
	all, err := m.runOnce(ctx, config)
	if err != nil {
		return r, g, err
	}

	// TLC stops at the first violation. After one, try each claim alone.
	r = Record{Format: recordFormat, Version: recordVersion, Outcomes: Outcomes{}}
	bare, dump := claimLine.ReplaceAllString(config, ""), all.dump
	for i, claim := range claimLine.FindAllStringSubmatch(config, -1) {
		alone := all
		if all.violated {
			alone, err = m.runOnce(ctx, bare+"\n"+claim[0]+"\n")
			if err != nil {
				return r, g, err
			}
		}
		if !alone.violated {
			r.Outcomes[names[i]], dump = Outcome{Verdict: spec.Holds}, alone.dump
		} else if strings.HasPrefix(claim[1], "INVARIANT") {
			states := strings.Count(alone.output, "STARTMSG 2217:") // TLC's code for a state of a trace
			r.Outcomes[names[i]] = Outcome{spec.Fails, max(states-1, 0)}
		} else {
			r.Outcomes[names[i]] = Outcome{Verdict: spec.Fails}
		}
	}
	if dump == "" {
		return r, g, fmt.Errorf("%s: every claim fails, so TLC never saw the whole graph; add one that holds, such as TypeOK", m.configFile())
	}

	if version := versionLine.FindStringSubmatch(all.output); version != nil {
		r.TLC = version[1]
	}
	r.Sources = map[string]string{m.configFile(): digest(config)}
	for _, file := range parsedLine.FindAllStringSubmatch(all.output, -1) {
		if text, err := m.read(m.find(file[1])); err == nil { // the others are TLC's standard modules
			r.Sources[m.find(file[1])] = digest(text)
		}
	}
	g, err = parseDot(dump)
	r.Graph = g.summary()
	return r, g, err
}

// A pass is one run of TLC. Only one without a violation has a dump.
type pass struct {
	violated     bool
	output, dump string
}

// runOnce works in a copy of the specs, since TLC leaves files behind.
func (m Model) runOnce(ctx context.Context, config string) (p pass, err error) {
	dir, err := os.MkdirTemp("", "tlc")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(
		os.CopyFS(dir, os.DirFS(m.Dir)),
		os.WriteFile(filepath.Join(dir, "run.cfg"), []byte(config), 0o666),
		// This folder is TLC's home, and this file stops it reporting its use.
		os.Mkdir(filepath.Join(dir, ".tlaplus"), 0o777),
		os.WriteFile(filepath.Join(dir, ".tlaplus", "esc.txt"), []byte("NO_STATISTICS\n"), 0o666),
	); err != nil {
		return p, err
	}

	// With one worker the search is breadth first, so counterexamples are shortest.
	args := append(command(), "-tool", "-workers", "1", "-lncheck", "final",
		"-dump", "dot,actionlabels", "graph.dot", "-config", "run.cfg", m.Module)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "JAVA_TOOL_OPTIONS="+os.Getenv("JAVA_TOOL_OPTIONS")+" -DTLA-Library=proofs -Duser.home=. -Djava.io.tmpdir=.tlaplus")
	output, err := cmd.CombinedOutput()
	p.output = string(output)

	holds, violated := verdict(cmd.ProcessState.ExitCode(), p.output)
	p.violated = violated
	if violated {
		return p, nil
	} else if !holds {
		return p, fmt.Errorf("TLC gave no verdict on %s (%v):\n%s", m.configFile(), err, p.output[max(len(p.output)-3000, 0):])
	}
	dump, err := os.ReadFile(filepath.Join(dir, "graph.dot"))
	p.dump = string(dump)
	return p, err
}

// verdict reads TLC's exit status: 12 is a safety violation and 13 a liveness
// violation, unless message 2113 says that the property could not be evaluated.
// Message 2193 is "no error has been found".
func verdict(status int, output string) (holds, violated bool) {
	says := func(code string) bool { return strings.Contains(output, "STARTMSG "+code+":") }
	return status == 0 && says("2193"), status == 12 || status == 13 && !says("2113")
}
