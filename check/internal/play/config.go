package play

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Limits that keep a page quick and legible.
const (
	maxProcesses = 8
	maxBudget    = 9
	maxSteps     = 1000
)

// longestPause outlasts every timer of the reference algorithms.
const longestPause = 2 * time.Second

// A Menu is what a page offers to play.
type Menu struct {
	Algorithms []model.Algorithm

	// Program is set if the rules are those of somebody's program. It has the settings that the program needs.
	Program *spec.Config
}

// A setting is a number in the form and in the address.
type setting struct {
	Name, Label string
	Value, Max  int

	apply func(c *spec.Config, value int)
}

// opening has the budgets of a first page that are not those of the flags: with these, there is more to play.
var opening = map[*model.Fault]int{model.Recoveries: 1, model.Stalls: 1}

// switches are the settings that are on or off, by the names that a policy gives them.
var switches = []struct {
	name, label string
	field       func(*spec.Config) *bool
}{
	{"heartbeats", "heartbeats", func(c *spec.Config) *bool { return &c.Heartbeats }},
	{"keep-highest", "the highest stays up", func(c *spec.Config) *bool { return &c.KeepHighest }},
	{"calm", "faults only when calm", func(c *spec.Config) *bool { return &c.Calm }},
	{"restart-lower", "only lower ones restart", func(c *spec.Config) *bool { return &c.RestartLower }},
	{"blind", "blind silence", func(c *spec.Config) *bool { return &c.Blind }},
}

// settingsOf returns all that an algorithm's world heeds, with the values of a first page.
func settingsOf(a model.Algorithm) (all []setting) {
	for _, f := range model.Faults() {
		if !a.Takes(f) {
			continue
		}
		s := setting{f.Name, f.Many, cmp.Or(opening[f], f.Default), maxBudget, f.Allow}
		if f == model.Pauses {
			s.Label += " of up to " + longestPause.String()
		}
		all = append(all, s)
	}
	for _, s := range switches {
		if slices.Contains(a.Settings(), s.name) {
			all = append(all, setting{s.name, s.label, 0, 1, func(c *spec.Config, n int) { *s.field(c) = n == 1 }})
		}
	}
	return all
}

// A setup is a configuration as the form holds it.
type setup struct {
	Name     string
	Choices  []model.Algorithm
	IDs      string
	Settings []setting

	algorithm model.Algorithm
	program   bool
	config    spec.Config
}

// setupOf reads a configuration from an address. What is missing has its default, and
// what the algorithm has no use for is left out. After an error it still fills a form.
func (m Menu) setupOf(query url.Values) (setup, error) {
	a, unknown := m.choose(query.Get("algorithm"))
	s := setup{Name: a.Name, Choices: m.Algorithms, Settings: settingsOf(a), algorithm: a, program: m.Program != nil}
	if s.program {
		s.config = *m.Program
	}
	s.IDs = cmp.Or(strings.Join(strings.Fields(strings.ReplaceAll(query.Get("ids"), ",", " ")), ","), "1,2,3")
	ids, err := spec.ParseIDs(s.IDs)
	if len(ids) > maxProcesses {
		err = fmt.Errorf("%d processes are too many to play: the limit is %d", len(ids), maxProcesses)
	}
	s.config.Algorithm, s.config.IDs = a.Name, ids

	for i := range s.Settings {
		field := &s.Settings[i]
		err = cmp.Or(err, field.read(strings.TrimSpace(query.Get(field.Name))))
		field.apply(&s.config, field.Value)
	}
	if s.config.Timing.Pauses > 0 {
		s.config.Timing.Pause = longestPause
	}
	return s, cmp.Or(unknown, err)
}

// choose returns the algorithm with a name. With none, and after an error, it is the first.
func (m Menu) choose(name string) (model.Algorithm, error) {
	var names []string
	name = strings.TrimSpace(name)
	for _, a := range m.Algorithms {
		if name == "" || strings.EqualFold(a.Name, name) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return m.Algorithms[0], fmt.Errorf("unknown algorithm %.40q: the algorithms are %s", name, strings.Join(names, ", "))
}

func (s *setting) read(text string) error {
	if text == "" {
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > s.Max {
		return fmt.Errorf("%s is %.40q: it must be from 0 to %d", s.Name, text, s.Max)
	}
	s.Value = n
	return nil
}

// query is the inverse of setupOf, with the events of a run.
func (s setup) query(steps []spec.Step) url.Values {
	query := url.Values{"algorithm": {s.Name}, "ids": {s.IDs}}
	for _, field := range s.Settings {
		query.Set(field.Name, strconv.Itoa(field.Value))
	}
	for _, step := range steps {
		query.Add("do", step.Event.String())
	}
	return query
}
