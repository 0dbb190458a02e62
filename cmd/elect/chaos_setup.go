package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/elect/elect/internal/settings"
	"github.com/elect/elect/internal/text"
)

const maxChaosFile = 8 << 20 // bytes

// readSetup takes from the set-up file what the command line has not given.
func (f *chaosFlags) readSetup(flags *pflag.FlagSet) error {
	f.WorkDir = filepath.Dir(f.setup)
	given := map[string]bool{"command": len(f.Command) > 0}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Name] = true })
	for _, rivals := range [][]string{{"processes", "ids"}, {"scenario", "schedule", "schedules"}, {"network", "direct"}} {
		if slices.ContainsFunc(rivals, func(name string) bool { return given[name] }) {
			for _, name := range rivals {
				given[name] = true
			}
		}
	}
	given["env"], given["file"] = false, false // these add up
	empty := true
	err := settings.Read(f.setup, settings.TOML, maxChaosFile, func(v *settings.Value) error {
		empty = false
		if given[v.Name()] {
			return nil
		}
		if err := f.set(flags, v); err != nil {
			return fmt.Errorf("%.40s: %w", v.Key, err)
		}
		return nil
	})
	if err == nil && empty {
		return fmt.Errorf("%s: the file is empty", f.setup)
	}
	return err
}

func (f *chaosFlags) set(flags *pflag.FlagSet, v *settings.Value) error {
	switch v.Name() {
	case "version":
		if v.Text != "1" {
			return errors.New("only version 1 is known: this file may need a later elect")
		}
		return nil
	case "command":
		words, flat := v.Words()
		if v.Kind != settings.List || !flat || words == nil {
			return errors.New(`it must be a list of words, as in ["./server", "--id", "{id}"]`)
		}
		f.Command = words
		return nil
	case "env":
		return setTable(f.Env, flags, v)
	case "files":
		return setTable(f.Files, flags, v)
	case "schedules":
		return setTable(f.Schedules, flags, v)
	}
	return f.setFlag(flags, v)
}

func setTable(table map[string]string, flags *pflag.FlagSet, v *settings.Value) error {
	if v.Kind != settings.Table {
		return fmt.Errorf("it must be a table, which begins with the line [%s]", v.Name())
	}
	for _, entry := range v.Items {
		switch {
		case entry.Kind == settings.Table:
			return fmt.Errorf(`a name with a dot needs quotes, as in "%.40s.conf"`, entry.Key)
		case flags.Lookup(entry.Key) != nil || entry.Key == "command":
			return fmt.Errorf("%s is a setting, and must stand above the first table", entry.Key)
		case entry.Kind == settings.List:
			return fmt.Errorf("%.40s takes one value, and no list", entry.Key)
		}
		table[entry.Key] = entry.Text
	}
	return nil
}

func (f *chaosFlags) setFlag(flags *pflag.FlagSet, v *settings.Value) error {
	name := v.Name()
	words, flat := v.Words()
	if v.Kind == settings.Text {
		words = []string{v.Text}
	}
	flag := flags.Lookup(name)
	switch {
	case flag == nil || name == "setup" || name == "help":
		return errors.New("there is no such setting: the keys are command, env, files, schedules and the flags of elect chaos")
	case v.Kind == settings.Table || !flat:
		return errors.New("it takes no table, and no list of lists")
	case name == "ids":
		words = []string{strings.Join(words, ",")}
	case v.Kind == settings.List && !strings.HasPrefix(flag.Value.Type(), "stringA") && name != "scenario" && name != "faults":
		return errors.New("it takes one value, and no list")
	}
	for _, word := range words {
		if slices.Contains([]string{"file", "schedule", "keep", "save-dir"}, name) && word != "" && !filepath.IsAbs(word) {
			word = filepath.Join(f.WorkDir, word)
		}
		if err := flags.Set(name, word); err != nil {
			return err
		}
	}
	return nil
}

// readLists adds what --env, --file and --schedule give.
func (f *chaosFlags) readLists() error {
	for _, entry := range f.env {
		name, value, found := strings.Cut(entry, "=")
		if !found {
			return fmt.Errorf("--env %.40q is not NAME=VALUE", entry)
		}
		f.Env[name] = value
	}
	for _, path := range f.files {
		if err := readInto(f.Files, filepath.Base(path), path); err != nil {
			return err
		}
	}
	for _, path := range f.schedules {
		if err := readInto(f.Schedules, strings.TrimSuffix(filepath.Base(path), ".schedule"), path); err != nil {
			return err
		}
	}
	return nil
}

// readInto keeps a file's bytes as they are, since a template need not be text.
func readInto(into map[string]string, name, path string) error {
	if _, taken := into[name]; taken {
		return fmt.Errorf("%s: another file is called %s too", path, name)
	}
	data, err := text.ReadBytes(path, maxChaosFile)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	into[name] = string(data)
	return nil
}
