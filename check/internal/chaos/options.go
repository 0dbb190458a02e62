package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/cluster"
	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/check/internal/chaos/template"
	"github.com/elect/elect/spec"
)

// Options describe a program and how to test it. Command, IDs, and Status, Ask
// or Pattern are required. elect chaos --help has the placeholders.
type Options struct {
	Command []string  // a template, whose placeholders are filled in each argument
	IDs     []spec.ID // from 3 to 16

	Peer      string // the form of an entry in a peer list; "{id}={addr}" if empty
	Separator string // what joins the entries; "," if empty
	Direct    bool   // give out the peers' own addresses, and so cut nothing

	Status  string // the template of a URL at one of the process's ports
	Field   string // where its JSON has the leader; "leader" if empty
	Token   string // where it has the token, if Fenced; "token" if empty
	Pattern string // a regular expression for a line of output, or for the reply to Status or Ask

	FailOnOverlap bool
	Fenced        bool // to lead takes a token and a majority; no overlap, and tokens must rise

	Scenarios []string      // if there are none and no Schedules, all that apply
	Seed      uint64        // fixes the random choices
	Rounds    int           // of the scenario "random"; 5 if zero
	Deadline  time.Duration // for agreement to begin after a fault; if zero, derived from the timers, or on the real clock 10 s
	Hold      time.Duration // for which it must last; if zero, derived likewise, or 1 s

	Keep string // a new or empty folder in which to leave each SCENARIO/ID, which is {dir}

	Env     map[string]string // templates of environment variables
	Files   map[string]string // templates of files in {dir}, by name
	Prepare string            // a shell script to run for each process, before any starts
	Nudge   string            // a shell script that makes a process call an election
	WorkDir string            // where all of these run; the current folder if empty
	Network string            // "namespaces" or "proxies"; if empty, the first that serves

	Post          string // a body, with which Status is asked by POST
	Ask           string // a shell script that prints what Status would give
	Name          string // the form in which processes speak of each other, such as "server{id}"
	NameField     string // or where the JSON has the process's own name
	PrintsChanges bool   // the program prints each change at once, so no line is ever out of date

	Winner   spec.Winner // the highest if empty
	Majority bool        // a minority must have no leader

	Schedules map[string]string // the text of scenarios of one's own, by name
	Repeat    int               // how often to play each scenario; once if zero
	SaveDir   string            // where to leave each failure's timeline and schedule; nowhere if empty

	Clock        string        // "virtual" or "real"; if empty, the first that serves
	Faults       []string      // the kinds that the program must bear; if nil all, or with OneShot those that lose nothing
	Stdin        []string      // templates of lines for its standard input
	StartsAgreed bool          // until it prints a leader, it names the one that should win
	OneShot      bool          // it elects once, and may then end with status 0
	Runs         int           // of the search; if zero, as many as there is time for
	MaxTime      time.Duration // for all of Run; if zero, the search ends after about a minute

	// Replay, if set, returns the command that plays a saved schedule again.
	Replay func(schedule string) string
}

func (o Options) overlapFails() bool { return o.FailOnOverlap || o.Fenced }

// config checks the options.
func (o Options) config() (cluster.Config, error) {
	c, err := o.program()
	if err := cmp.Or(o.checkProgram(), o.checkReading(), o.checkSetting(), err, o.checkNames(), spec.CheckIDs(o.IDs)); err != nil {
		return c, err
	} else if o.Name != "" && c.Format.LearnsNames() {
		return c, errors.New("the processes give their own names, so --name has no use")
	}
	return c, nil
}

func (o Options) program() (c cluster.Config, err error) {
	c = cluster.Config{
		Template: template.Template{Command: o.Command, Stdin: o.Stdin, Env: o.Env, Files: o.Files, Prepare: o.Prepare, Nudge: o.Nudge, Ask: o.Ask,
			Status: o.Status, Peer: cmp.Or(o.Peer, "{id}={addr}"), Separator: cmp.Or(o.Separator, ",")},
		Format: probe.Format{Field: cmp.Or(strings.TrimSpace(o.Field), "leader"), Name: strings.TrimSpace(o.NameField)},
		Post:   o.Post, Name: o.Name, IDs: o.IDs, Majority: o.Majority || o.Fenced, Fenced: o.Fenced,
		PrintsChanges: o.PrintsChanges, StartsAgreed: o.StartsAgreed, OneShot: o.OneShot,
		Winner: o.winner(), Deadline: o.Deadline, Hold: o.Hold,
	}
	if o.Fenced {
		c.Format.Token = cmp.Or(strings.TrimSpace(o.Token), "token")
	}
	if o.Pattern != "" {
		c.Format.Pattern, err = compile(o.Pattern, o.Fenced)
		if err != nil {
			return c, err
		}
	}
	c.WorkDir, err = filepath.Abs(o.WorkDir)
	return c, err
}

func (o Options) winner() spec.Winner {
	return spec.Winner(cmp.Or(word(string(o.Winner)), string(spec.Highest)))
}

// A pipe always has room for this many bytes, with the placeholders filled in.
const maxStdin = 4000

func (o Options) checkProgram() error {
	switch {
	case len(o.Command) == 0:
		return errors.New("there is no command to run")
	case len(o.IDs) < 3 || len(o.IDs) > 16:
		return fmt.Errorf("a cluster has from 3 to 16 processes, not %d", len(o.IDs))
	case !slices.Contains([]spec.Winner{spec.Highest, spec.Lowest, spec.Any}, o.winner()):
		return fmt.Errorf("--winner is %.40q: it is highest, lowest or any", o.Winner)
	case len(strings.Join(o.Stdin, "\n")) > maxStdin:
		return fmt.Errorf("--stdin takes at most %d bytes", maxStdin)
	case o.StartsAgreed && o.winner() == spec.Any:
		return errors.New("--starts-agreed needs to know the first leader, so it does not go with --winner any")
	}
	return nil
}

func (o Options) checkReading() error {
	switch asks := o.Status+o.Ask != ""; {
	case !asks && o.Pattern == "":
		return errors.New("give a way to learn whom a process names: a URL (--status), a command (--ask) or a pattern in its output (--pattern)")
	case o.Status != "" && o.Ask != "":
		return errors.New("give --status or --ask, not both")
	case o.Post != "" && o.Status == "":
		return errors.New("--post needs --status")
	case o.PrintsChanges && asks:
		return errors.New("--prints-changes is for output, and does not go with --status or --ask")
	case o.StartsAgreed && asks:
		return errors.New("--starts-agreed is for output, and does not go with --status or --ask")
	case o.Pattern != "" && o.Field+o.Token+o.NameField != "":
		return errors.New("--field, --name-field and --token are for JSON, and do not go with a pattern")
	case o.Token != "" && !o.Fenced:
		return errors.New("--token needs --fenced")
	}
	return nil
}

func (o Options) checkSetting() error {
	switch {
	case !slices.Contains([]string{"", namespaces, proxies}, word(o.Network)):
		return fmt.Errorf("--network is %.40q: it is %s or %s", o.Network, namespaces, proxies)
	case !slices.Contains([]string{"", virtualClock, realClock}, word(o.Clock)):
		return fmt.Errorf("--clock is %.40q: it is %s or %s", o.Clock, virtualClock, realClock)
	case o.Direct && o.Network != "":
		return errors.New("give --network or --direct, not both")
	case min(o.Deadline, o.Hold) < 0 || max(o.Deadline, o.Hold) > time.Hour:
		return errors.New("the deadline and the hold time must be above zero, and at most an hour")
	case min(o.Rounds, o.Repeat) < 0 || max(o.Rounds, o.Repeat) > 10000:
		return errors.New("there can be from 1 to 10000 rounds or repeats")
	case o.Runs < 0 || o.MaxTime < 0:
		return errors.New("--runs and --max-time must be above zero")
	}
	return nil
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (o Options) checkNames() error {
	for name := range o.Env {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			return fmt.Errorf("%.40q is no name for an environment variable", name)
		}
	}
	for name := range o.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %.80q would lie outside {dir}", name)
		}
	}
	for name := range o.Schedules {
		if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
			return fmt.Errorf("%.80q is no name for a schedule, since a folder must have it", name)
		}
	}
	return nil
}

func compile(text string, fenced bool) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the pattern: %w", err)
	case !slices.ContainsFunc(pattern.SubexpNames()[1:], probe.IsLeaderGroup) && pattern.SubexpIndex("self") < 0:
		return nil, errors.New(`the pattern needs a group around the leader, as in 'leader is (\w+)', or '(?P<self>I lead)|I follow'`)
	case fenced != (pattern.SubexpIndex("token") > 0):
		return nil, errors.New(`--fenced and a group for the token go together, as in 'leader is (\w+)(?: with token (?P<token>\d+))?'`)
	}
	return pattern, nil
}

// choose returns the scenarios that are asked for, and then the schedules.
func (o Options) choose() (chosen []scenario, err error) {
	if len(o.Scenarios)+len(o.Schedules) == 0 {
		return scenarios, nil
	}
	wanted := map[string]bool{}
	for _, name := range o.Scenarios {
		wanted[word(name)] = true
		if !slices.Contains(Scenarios(), word(name)) {
			return nil, fmt.Errorf("unknown scenario %.40q: there are %s", word(name), strings.Join(Scenarios(), ", "))
		}
	}
	for _, s := range scenarios {
		if wanted[s.name] {
			s.asked = true
			chosen = append(chosen, s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Schedules)) {
		if wanted[name] {
			return nil, fmt.Errorf("a scenario and a schedule are both called %s", name)
		}
		_, set, err := schedule.Parse(name, o.Schedules[name], o.IDs, cmp.Or(o.Hold, usualHold))
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, scenario{name: name, asked: true, own: true, set: set, write: func(w *writer) { w.WriteString(o.Schedules[name]) }})
	}
	return chosen, nil
}
