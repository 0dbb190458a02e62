package cluster

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/elect/elect/check/internal/chaos/probe"
	"github.com/elect/elect/spec"
)

// usualNames are the forms in which a process is recognised without --name. A later one wins.
var usualNames = []string{"{port}", ":{port}", "{addr}", "localhost:{port}", "{ip}:{port}", "{host}:{port}", "{ip}", "{host}", "node-{id}", "{id}"}

// spellings returns the names of each process, at its own addresses and at those of its proxies.
func (c *Cluster) spellings() (map[string]spec.ID, error) {
	forms := usualNames
	if c.Name != "" {
		forms = []string{c.Name}
	}
	names := map[string]spec.ID{}
	for _, form := range forms {
		owners := map[string][]spec.ID{}
		for _, id := range c.IDs {
			for _, viewer := range c.IDs {
				name, err := c.network.Peer(viewer, id).Fill(form)
				name = normal(name)
				if err != nil {
					return nil, fmt.Errorf("--name: %w", err)
				} else if !slices.Contains(owners[name], id) {
					owners[name] = append(owners[name], id)
				}
			}
		}
		for name, ids := range owners {
			if len(ids) == 1 {
				names[name] = ids[0]
			} else if c.Name != "" {
				return nil, fmt.Errorf("--name gives %.40q for each of %v", name, ids)
			}
		}
	}
	return names, nil
}

// normal spells a name in one way.
func normal(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if number, err := strconv.ParseUint(name, 10, 64); err == nil {
		return strconv.FormatUint(number, 10)
	}
	return name
}

// interpret returns the process that an answer of self names, if it names one.
func (h *history) interpret(self spec.ID, a probe.Answer) spec.Name {
	if a.Name != "" {
		h.names[normal(a.Name)] = self
	}
	if id, known := h.names[normal(a.Leader)]; a.Self {
		return spec.Named(self)
	} else if known {
		return spec.Named(id)
	}
	return spec.Name{}
}
