package narrate

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/elect/elect/check/internal/explore"
)

// reached says which rules a reduction saw taken, if it knows.
func reached(names []string, cover explore.Cover) string {
	if !cover.Complete || cover.Reached == nil || names == nil {
		return ""
	}
	idle := slices.DeleteFunc(slices.Clone(names), func(rule string) bool { return slices.Contains(cover.Reached, rule) })
	if len(idle) > 0 {
		return fmt.Sprintf("\nRules never taken: %s.\n", strings.Join(idle, ", "))
	}
	return "\nEvery rule is taken.\n"
}

// method says how a report's runs were covered, in sentences.
func method(r *explore.Report) (text string) {
	name := map[explore.Method]string{explore.Diagrams: "decision diagrams", explore.PartialOrder: "partial-order reduction", explore.Symmetry: "symmetry reduction"}[r.Method]
	switch {
	case r.Method == explore.Plain:
		return Coverage(r)
	case r.Method == explore.Diagrams && r.Cover.States == nil && r.Cover.Complete:
		text = "Decision diagrams cover every state."
	case r.Method == explore.Diagrams && r.Cover.States != nil && !r.Cover.Complete:
		return fmt.Sprintf("The %s ended the search, with at least %s in decision diagrams.", r.Cover.Cut, states(r.Cover.States))
	case !r.Cover.Complete:
		return fmt.Sprintf("The %s ended the search by %s.", r.Cover.Cut, name)
	case r.Method == explore.Diagrams:
		text = strings.Replace(fmt.Sprintf("Decision diagrams cover all %s.", states(r.Cover.States)), "all 1 ", "the 1 ", 1)
	default:
		text = fmt.Sprintf("A search by %s stored %s in place of the full graph.", name, states(big.NewInt(r.Cover.Reduced)))
	}
	if r.Cover.Cut != "" {
		text += fmt.Sprintf("\nThat did not decide every property, and the %s ended the plain search for the rest.", r.Cover.Cut)
	} else if slices.ContainsFunc(slices.Collect(maps.Values(r.Properties)), func(f explore.Finding) bool { return f.Method == "" }) {
		text += "\nThat did not decide every property, and the plain search decided the rest."
	}
	return text
}

func states(n *big.Int) string {
	if n.Cmp(big.NewInt(1)) == 0 {
		return "1 state"
	}
	return humanize.BigComma(new(big.Int).Set(n)) + " states"
}
