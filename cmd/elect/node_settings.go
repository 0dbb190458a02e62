package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/elect/elect/internal/settings"
)

const maxSettings = 256 << 10 // bytes of a file

func variableOf(flag string) string {
	return "ELECT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// withoutSettings returns an environment that sets no flag of a node.
func withoutSettings(env []string) []string {
	nodeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, variableOf(flag.Name)+"=") })
	})
	return env
}

// applySettings gives each of a node's flags that cmd has, and that was not typed,
// its value from the environment or else from the file. It returns the file's command.
func applySettings(cmd *cobra.Command, known *pflag.FlagSet) (command []string, err error) {
	set := func(name, value string) error {
		flag := cmd.Flags().Lookup(name)
		value = strings.TrimSpace(value)
		if flag == nil || flag.Changed || value == "" {
			return nil
		}
		if flag.Value.Type() == "bool" {
			value = cmp.Or(map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)], value)
		}
		return cmd.Flags().Set(name, value)
	}
	known.VisitAll(func(flag *pflag.Flag) {
		if variable := variableOf(flag.Name); err == nil && flag.Name != "help" {
			err = set(flag.Name, os.Getenv(variable))
			if err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	path, _ := cmd.Flags().GetString("config")
	if err != nil || path == "" {
		return nil, err
	}
	err = settings.Read(path, settings.YAML, maxSettings, func(v *settings.Value) error {
		name := v.Name()
		if name != "command" && (known.Lookup(name) == nil || name == "config" || name == "help") {
			return fmt.Errorf("%.40q is not a setting: they are the flags of elect node, and command", v.Key)
		}
		words, err := wordsOf(v)
		if err != nil {
			return err
		}
		if name == "command" {
			command = words
			return nil
		}
		return set(name, strings.Join(words, ","))
	})
	return command, err
}

// wordsOf returns what a node's setting says.
func wordsOf(v *settings.Value) ([]string, error) {
	name := v.Name()
	words, flat := v.Words()
	switch {
	case v.Kind == settings.Null:
		return nil, nil
	case v.Kind == settings.List && flat && (name == "peers" || name == "command"):
		return words, nil
	case name == "command":
		return nil, errors.New("command is a list of words, as in [./work, --fast]")
	case v.Kind == settings.Text:
		return []string{v.Text}, nil
	case name != "peers":
		return nil, fmt.Errorf("%s takes one value: quote it if it begins with [, { or *", name)
	case !flat:
		return nil, errors.New(`peers has a line "ID: HOST:PORT" for each, or is a list of ID=HOST:PORT`)
	}
	for i, peer := range v.Items {
		words[i] = peer.Key + "=" + peer.Text
	}
	return words, nil
}
