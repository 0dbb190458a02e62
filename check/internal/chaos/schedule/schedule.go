// Package schedule reads the text of a scenario: one fault or wait on each line.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elect/elect/check/internal/chaos/network"
	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/spec"
)

const maxSteps = 1 << 18

// roles are the words that stand for processes, beside their ids.
var roles = []string{"all", "leader", "successor", "minority", "others", "last", "all-but-last", "down", "paused", "sender", "receiver"}

var verbs = []string{"start", "kill", "restart", "pause", "resume", "nudge", "cut", "hold", "refuse", "delay", "lose", "heal", "recover", "sleep", "settle",
	"await", "drop", "duplicate", "overtake", "split", "join", "stall"}

// A Step is one line.
type Step struct {
	Line      int
	Verb      string
	Who, Whom []string      // ids and roles
	Fault     network.Fault // without its processes; its Kind is "" unless the verb is one
	Time      time.Duration // that it takes, or may take
	Words     []string      // of the message that is awaited
	Alone     bool          // the sleep or the stall must not see two leaders
}

// Settings are what a saved schedule needs to play as it did. A zero is not set.
type Settings struct {
	Hold, Deadline time.Duration
	Seed           *uint64
}

// Save returns the text of a schedule that Parse has accepted, with these settings in place of its own.
func (s Settings) Save(text string) string {
	var saved strings.Builder
	fmt.Fprintf(&saved, "version 2\nset seed %d\nset hold %v\nset deadline %v\n", *s.Seed, s.Hold, s.Deadline)
	_ = lines.Read("", strings.NewReader(text), func(_ int, line []byte) error { // as it did for Parse
		if words := wordsOf(string(line)); len(words) == 0 || words[0] != "version" && words[0] != "set" {
			fmt.Fprintf(&saved, "%s\n", line)
		}
		return nil
	})
	return saved.String()
}

var separators = strings.NewReplacer(",", " ", "[", " ", "]", " ")

func wordsOf(line string) []string {
	code, _, _ := strings.Cut(strings.ToLower(line), "#")
	return strings.Fields(separators.Replace(code))
}

// Parse reads a schedule for a cluster with the given ids and hold.
func Parse(name, text string, ids []spec.ID, hold time.Duration) (steps []Step, settings Settings, err error) {
	err = lines.Read(name, strings.NewReader(text), func(number int, line []byte) error {
		words := wordsOf(string(line))
		switch {
		case len(words) == 0 || slices.Equal(words, []string{"version", "1"}) || slices.Equal(words, []string{"version", "2"}):
			return nil
		case words[0] == "version":
			return errors.New("only versions 1 and 2 are known: this schedule may need a later elect")
		case words[0] == "set":
			return settings.parse(words[1:])
		case len(steps) == maxSteps:
			return fmt.Errorf("a schedule has at most %d steps", maxSteps)
		}
		step := Step{Line: number, Verb: words[0]}
		if err := step.parse(words[1:], hold); err != nil {
			return err
		} else if steps == nil && step.Verb != "start" && step.Fault.Kind == "" {
			return errors.New(`no process runs yet: begin with "start all" and "settle"`)
		}
		steps = append(steps, step)
		return step.checkProcesses(ids)
	})
	if err == nil && (steps == nil || steps[len(steps)-1].Verb != "settle") {
		err = fmt.Errorf(`%s: a schedule must end in "settle", or its last faults would go unjudged`, name)
	}
	return steps, settings, err
}

func (s *Settings) parse(words []string) (err error) {
	switch {
	case len(words) == 2 && words[0] == "seed":
		seed, err := strconv.ParseUint(words[1], 10, 64)
		if err != nil {
			return fmt.Errorf("the seed %.40q is not a whole number", words[1])
		}
		s.Seed = &seed
	case len(words) > 1 && words[0] == "hold":
		s.Hold, err = onlyDuration(words[1:], 0)
	case len(words) > 1 && words[0] == "deadline":
		s.Deadline, err = onlyDuration(words[1:], 0)
	default:
		return errors.New(`write "set seed 7", "set hold 2s" or "set deadline 20s"`)
	}
	return err
}

func (s *Step) parse(words []string, hold time.Duration) (err error) {
	switch s.Verb {
	case "start", "kill", "restart", "pause", "resume", "nudge":
		s.Who = words
		if len(words) == 0 {
			return fmt.Errorf(`say whom, as in "%s 3" or "%[1]s leader"`, s.Verb)
		}
	case "settle":
		s.Who = words
	case "heal", "recover", "drop", "split", "join":
		if len(words) > 0 {
			return fmt.Errorf("%q stands alone", s.Verb)
		}
	case "duplicate":
		if len(words) > 0 {
			s.Time, err = onlyDuration(words, hold)
		}
	case "overtake":
		s.Time, err = onlyDuration(words, hold)
	case "sleep", "stall":
		var text string
		text, s.Alone = strings.CutSuffix(strings.Join(words, " "), " without overlap")
		s.Time, err = onlyDuration(strings.Fields(text), hold)
	case "await":
		return s.parseAwait(words, hold)
	case "cut", "hold", "refuse", "delay", "lose":
		return s.parseFault(words, hold)
	default:
		return fmt.Errorf("unknown step %.40q: there are %s", s.Verb, strings.Join(verbs, ", "))
	}
	return err
}

func (s *Step) parseAwait(words []string, hold time.Duration) error {
	if d, rest, err := lastDuration(words, hold); err == nil && len(rest) > 0 && rest[len(rest)-1] == "within" {
		s.Time, words = d, rest[:len(rest)-1]
	}
	if i := slices.Index(words, "saying"); i >= 0 {
		words, s.Words = words[:i], words[i+1:]
	}
	i := slices.Index(words, "to")
	if i < 1 || i == len(words)-1 {
		return errors.New(`write "await 3 to 1", or "await 3 to all saying coordinator within 5s"`)
	}
	s.Who, s.Whom = words[:i], words[i+1:]
	return nil
}

func (s *Step) parseFault(words []string, hold time.Duration) (err error) {
	s.Fault.Kind = network.Kind(s.Verb)
	switch s.Fault.Kind {
	case network.Delay:
		s.Fault.Delay, words, err = lastDuration(words, hold)
		if err != nil {
			return err
		}
	case network.Lose:
		words = strings.Fields(strings.ReplaceAll(strings.Join(words, " "), " %", "%"))
		last := len(words) - 1
		if last >= 0 && strings.HasSuffix(words[last], "%") {
			s.Fault.Percent, _ = strconv.ParseFloat(strings.TrimSuffix(words[last], "%"), 64)
		}
		if !(0 < s.Fault.Percent && s.Fault.Percent < 100) {
			return errors.New(`end with a share above 0% and below 100%, as in "lose 3 from others 20%"`)
		}
		words = words[:last]
	}
	i := slices.IndexFunc(words, func(word string) bool { return word == "from" || word == "to" })
	if i < 1 || i == len(words)-1 {
		return fmt.Errorf(`write "%s 3 from 1 2" for both ways, or "%[1]s 3 to 1 2" for one`, s.Verb)
	}
	s.Who, s.Whom, s.Fault.BothWays = words[:i], words[i+1:], words[i] == "from"
	return nil
}

var errDuration = errors.New(`end with a time of at most an hour, such as "200ms", "3s" or "1.5 holds"`)

func onlyDuration(words []string, hold time.Duration) (time.Duration, error) {
	d, rest, err := lastDuration(words, hold)
	if err != nil || d <= 0 || len(rest) > 0 {
		return 0, errDuration
	}
	return d, nil
}

func lastDuration(words []string, hold time.Duration) (d time.Duration, rest []string, err error) {
	n := len(words)
	if n >= 1 {
		d, err = time.ParseDuration(words[n-1])
		rest = words[:n-1]
	}
	if n >= 2 && strings.TrimSuffix(words[n-1], "s") == "hold" {
		var holds float64
		holds, err = strconv.ParseFloat(words[n-2], 64)
		if 0 < holds && holds <= 1e6 {
			return time.Duration(min(holds*float64(hold), float64(24*time.Hour))), words[:n-2], nil
		}
	} else if n >= 2 && err != nil { // as in "200 ms"
		d, err = time.ParseDuration(words[n-2] + words[n-1])
		rest = words[:n-2]
	}
	if err != nil || d <= 0 || d > time.Hour {
		return 0, nil, errDuration
	}
	return d, rest, nil
}

// OnMajority reports whether the step is "settle majority".
func (s Step) OnMajority() bool {
	return s.Verb == "settle" && slices.Equal(s.Who, []string{"majority"})
}

func (s Step) checkProcesses(ids []spec.ID) error {
	for _, word := range slices.Concat(s.Who, s.Whom) {
		if id, ok := ID(word); ok && !slices.Contains(ids, id) {
			return fmt.Errorf("%d is not among the ids %v", id, ids)
		} else if !ok && !slices.Contains(roles, word) && !s.OnMajority() {
			return fmt.Errorf("%.40q is neither an id nor one of %s", word, strings.Join(roles, ", "))
		}
	}
	return nil
}

// ID reads a word that is an id.
func ID(word string) (id spec.ID, ok bool) {
	number, err := strconv.ParseUint(word, 10, 31)
	return spec.ID(number), err == nil
}
