package search

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/internal/testenv"
)

// price is 0, 1 or 2, or leaves the event out.
func price(e Edge) int { return int(e.Event%4) - 1 }

// naiveCost relaxes every arc until a loop that costs something must have shown.
func (g graph) naiveCost() (want Cost) {
	const none = -1
	least, most := slices.Repeat([]int{none}, len(g)+1), slices.Repeat([]int{none}, len(g)+1)
	reached, ended := map[int]bool{0: true}, len(g)
	arrive := func(at, low, high int) {
		if g[at].marks&Unsettled == 0 {
			at = ended
		}
		most[at] = max(most[at], high)
		if least[at] == none || low < least[at] {
			least[at] = low
		}
	}
	if g[0].marks&Unsettled != 0 {
		arrive(0, 0, 0)
	}
	var before []int
	for round := range 4 * len(g) {
		if round == 3*len(g) {
			before = slices.Clone(most)
		}
		for from, v := range g {
			for _, a := range v.arcs {
				reached[a.to] = reached[a.to] || reached[from]
				switch p := price(Edge{Event: uint32(a.event)}); {
				case p < 0 || !reached[from]:
				case v.marks&Unsettled == 0 && g[a.to].marks&Unsettled != 0:
					arrive(a.to, p, p)
				case most[from] != none:
					arrive(a.to, least[from]+p, most[from]+p)
				}
			}
		}
	}
	if slices.Max(most) == none {
		return Cost{}
	} else if !slices.Equal(most, before) {
		return Cost{Stretches: true, Least: least[ended], Most: -1}
	}
	return Cost{Stretches: true, Least: least[ended], Most: slices.Max(most)}
}

func TestCostAgreesWithRelaxation(t *testing.T) {
	seen := map[[2]bool]int{}
	testenv.Rapid(t, 2000, func(t *rapid.T) {
		g := make(graph, rapid.IntRange(1, 8).Draw(t, "states"))
		for i := range g {
			if rapid.IntRange(0, 3).Draw(t, "unsettled") > 0 {
				g[i].marks = Unsettled
			}
			for _, event := range rapid.SliceOfNDistinct(rapid.ByteRange('a', 'h'), 0, 3, rapid.ID).Draw(t, "events") {
				g[i].arcs = append(g[i].arcs, arc{event, rapid.IntRange(0, len(g)-1).Draw(t, "to")})
			}
		}
		got, want := run(t, g.system(), Options{Cost: price, Limits: Limits{Workers: 1}}).Cost, g.naiveCost()
		want.Prefix, want.Path = got.Prefix, got.Path
		seen[[2]bool{got.Most < 0, got.Least < 0}]++
		way, paid := g.walk(0, slices.Concat(got.Prefix, got.Path))[len(got.Prefix):], 0
		for i, e := range got.Path {
			paid += price(e)
			if price(e) < 0 || i > 0 && g[way[i]].marks&Unsettled == 0 {
				t.Fatalf("%+v is no stretch", got)
			}
		}
		if !reflect.DeepEqual(*got, want) || got.Most >= 0 && paid != got.Most || got.Most < 0 && (paid == 0 || way[0] != way[len(way)-1]) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
	if len(seen) != 4 {
		t.Errorf("met only %v", seen)
	}
}
