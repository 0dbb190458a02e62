// Package script reads and runs scenarios: short texts that choose each event
// of a run, and may say what they expect of it.
package script

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// maxSteps bounds a script's commands, and the steps that are held in memory.
const maxSteps = 100_000

// A Script is a parsed scenario. Its Config allows just the faults that it uses.
type Script struct {
	Title     string // the first comment
	Config    spec.Config
	name      string
	own       []model.Algorithm
	algorithm model.Algorithm
	commands  []command
}

// A command is an event, or else one of the words settle and expect.
type command struct {
	line   int
	word   string
	event  spec.Event
	sends  string  // what follows "=>", if anything
	leader spec.ID // for expect
}

// Parse reads a script, whose algorithm may be one of own. The name is for error messages.
func Parse(name string, r io.Reader, own ...model.Algorithm) (*Script, error) {
	s := &Script{name: name, own: own}
	if err := lines.Read(name, r, s.parseLine); err != nil {
		return nil, err
	}
	if err := s.hasHeader(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

var separators = strings.NewReplacer("->", " ", "→", " ", ",", " ")

func (s *Script) parseLine(number int, line []byte) error {
	text, comment, _ := strings.Cut(string(line), "#")
	text, sends, expects := strings.Cut(text, "=>")
	words := strings.Fields(separators.Replace(strings.ToLower(text)))
	if len(words) == 0 && !expects {
		if s.Title == "" && s.Config.Algorithm == "" {
			s.Title = strings.TrimSpace(comment)
		}
		return nil
	}
	c := command{line: number, sends: strings.TrimSpace(sends)}
	var err error
	switch {
	case len(words) == 0 || expects && c.sends == "":
		return errors.New(`"=>" goes between an event and what it sends, as in "timeout 2 => ELECTION to 3" or "=> nothing"`)
	case words[0] == "version" || words[0] == "algorithm" || words[0] == "ids" || words[0] == "heartbeats":
		err = s.parseSetting(words[0], words[1:])
	default:
		err = s.parseCommand(&c, words[0], words[1:])
	}
	if err == nil && expects && c.event.Kind == "" {
		return fmt.Errorf(`%s is not an event, so it takes no "=>"`, words[0])
	}
	return err
}

func (s *Script) parseSetting(word string, args []string) (err error) {
	c := &s.Config
	switch value := strings.Join(args, " "); {
	case s.commands != nil:
		return fmt.Errorf("%s must come before the first event", word)
	case word == "algorithm" && c.Algorithm != "", word == "ids" && c.IDs != nil:
		return fmt.Errorf("%s is given twice", word)
	case word == "version" && value != "1":
		return fmt.Errorf("unknown script version %.40q: this program reads version 1", value)
	case word == "algorithm":
		if err := s.choose(value); err != nil {
			return err
		}
	case word == "ids":
		c.IDs, err = spec.ParseIDs(args...)
		if err != nil {
			return err
		}
	case word == "heartbeats" && value != "":
		return errors.New(`"heartbeats" stands alone on its line; leave it out to turn them off`)
	case word == "heartbeats":
		c.Heartbeats = true
	}
	if s.hasHeader() == nil {
		_, err = s.algorithm.World(*c)
	}
	return err
}

func (s *Script) choose(name string) (err error) {
	if i := slices.IndexFunc(s.own, func(a model.Algorithm) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
		s.algorithm = s.own[i]
	} else {
		s.algorithm, err = model.Lookup(name)
	}
	s.Config.Algorithm = s.algorithm.Name
	return err
}

func (s *Script) hasHeader() error {
	if s.Config.Algorithm == "" || s.Config.IDs == nil {
		return errors.New(`a script begins with two lines such as "algorithm bully" and "ids 1 2 3"`)
	}
	return nil
}

// forms has an example of each command. Its words after the first are ids, but
// for a timer's name.
var forms = map[string]string{
	"deliver": "deliver 1->2", "lose": "lose 1->2", "skip": "skip 1->2", "drop": "drop 1->2",
	"timeout": "timeout 2", "early": "early 2", "crash": "crash 3", "recover": "recover 3",
	"settle": "settle", "expect": "expect 3",
}

func (s *Script) parseCommand(c *command, word string, args []string) error {
	form, known := forms[word]
	if !known {
		return fmt.Errorf("unknown command %.40q: the commands are deliver, timeout, crash, lose, recover, early, skip, drop, settle and expect", word)
	}
	if err := s.hasHeader(); err != nil {
		return err
	}
	if len(s.commands) == maxSteps {
		return fmt.Errorf("the script is longer than the limit of %d commands", maxSteps)
	}
	kind := spec.EventKind(word)
	if (kind == spec.Timeout || kind == spec.Early) && len(args) == 2 {
		if err := c.event.Timer.UnmarshalText([]byte(args[1])); err != nil {
			return err
		}
		args = args[:1]
	}
	if len(args) != len(strings.Fields(separators.Replace(form)))-1 {
		return fmt.Errorf("%s is written as in %q", word, form)
	}
	ids, err := spec.ParseIDs(args...)
	if err != nil {
		return err
	}
	if word == "expect" && !slices.Contains(s.Config.IDs, ids[0]) {
		return fmt.Errorf("%d is not among the ids %v", ids[0], s.Config.IDs)
	}
	ids = append(ids, 0, 0)
	switch word {
	case "settle", "expect":
		c.word, c.leader = word, ids[0]
	default:
		c.event.Kind, c.event.P, c.event.Q = kind, ids[0], ids[1]
		s.allow(kind)
	}
	s.commands = append(s.commands, *c)
	return nil
}

func (s *Script) allow(kind spec.EventKind) {
	switch kind {
	case spec.Crash:
		s.Config.Crashes++
	case spec.Recover:
		s.Config.Recoveries++
	case spec.Early, spec.Skip:
		s.Config.Early++
	case spec.Drop:
		s.Config.Drops++
	}
}
