package search

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/elect/elect/internal/testenv"
)

func TestMistakesOfHomeMadeCheckers(t *testing.T) {
	good := func(arcs ...arc) vertex { return vertex{0, arcs} }
	bad := func(arcs ...arc) vertex { return vertex{Unsettled, arcs} }
	restless := func(arcs ...arc) vertex { return vertex{Restless, arcs} }
	for _, c := range []struct {
		name  string
		graph graph
		fails bool
	}{
		{"a violation on a cycle", graph{good(arc{'a', 1}), good(arc{'a', 2}), bad(arc{'b', 1})}, true},
		{"a violation where two paths rejoin", graph{good(arc{'a', 1}, arc{'b', 2}), good(arc{'a', 3}), bad(arc{'a', 3}), good(arc{'c', 0})}, true},
		{"paths that rejoin make no cycle", graph{bad(arc{'a', 1}, arc{'b', 2}), bad(arc{'a', 3}), bad(arc{'a', 3}), good()}, false},
		{"only a part of the component is fair, and it is bad", graph{bad(arc{'a', 1}), good(arc{'a', 0}, arc{'X', 2}), good(arc{'a', 0}, arc{'e', 3}), good()}, true},
		{"only a part of the component is fair, and it is good", graph{good(arc{'a', 1}), good(arc{'a', 0}, arc{'X', 2}), bad(arc{'a', 0}, arc{'e', 3}), good()}, false},
		{"an exit that is open now and then is taken", graph{bad(arc{'a', 1}), bad(arc{'a', 0}, arc{'e', 2}), good()}, false},
		{"an exit that is a fault need not be taken", graph{bad(arc{'a', 1}), bad(arc{'a', 0}, arc{'X', 2}), good()}, true},
		{"a dead end lasts for ever", graph{good(arc{'a', 1}), bad()}, true},
		{"so does a state with only faults", graph{bad(arc{'X', 1}), good()}, true},
		{"a self-loop does not take its event", graph{bad(arc{'a', 1}, arc{'e', 0}), bad(arc{'a', 0}, arc{'e', 2}), good()}, false},
		{"a self-loop does not enable its event", graph{bad(arc{'a', 0}, arc{'X', 1}), good()}, true},
		{"the loop takes each event that it enables", graph{bad(arc{'a', 1}, arc{'b', 2}), good(arc{'a', 0}), good(arc{'a', 0}, arc{'c', 1})}, true},
		{"a bad state out of reach", graph{good(), bad()}, false},
		{"restless now and then", graph{restless(arc{'a', 1}), good(arc{'a', 0})}, false},
		{"restless for ever, inside a larger component", graph{restless(arc{'a', 1}), restless(arc{'a', 0}, arc{'X', 2}), good(arc{'a', 0})}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			lasso := run(t, c.graph.system(), Options{Liveness: true}).Lasso
			if brute := c.graph.bruteForce() >= 0; (lasso != nil) != c.fails || brute != c.fails {
				t.Fatalf("found %v, and by brute force %t; want %t", lasso, brute, c.fails)
			}
			if lasso != nil {
				if err := c.graph.checkLasso(lasso); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestAPassShowsWhetherItsPremiseWasReached(t *testing.T) {
	vacuous := graph{{0, nil}, {Unsettled, []arc{{'a', 0}}}}
	earned := graph{{0, []arc{{'X', 1}}}, {Unsettled, []arc{{'a', 2}}}, {}}
	for want, g := range []graph{vacuous, earned} {
		if result := run(t, g.system(), Options{Liveness: true}); result.Lasso != nil || result.Marked(Unsettled) != int64(want) {
			t.Errorf("%v: lasso %v with %d unsettled states, want none with %d", g, result.Lasso, result.Marked(Unsettled), want)
		}
	}
}

func TestAgainstBruteForce(t *testing.T) {
	var passes, ends, loops int
	testenv.Rapid(t, 2000, func(t *rapid.T) {
		g := make(graph, rapid.IntRange(1, 7).Draw(t, "states"))
		for s := range g {
			g[s].marks = rapid.SampledFrom([]Marks{0, Restless, Unsettled, FirstMark, Restless | Unsettled}).Draw(t, "marks")
			for _, event := range []byte("abcX") {
				if to := rapid.IntRange(-len(g), len(g)-1).Draw(t, "to"); to >= 0 {
					g[s].arcs = append(g[s].arcs, arc{event, (s + 1 + to) % len(g)})
				}
			}
		}
		result := run(t, g.system(), Options{Liveness: true, Witness: FirstMark})

		shortest := -1
		for s, d := range g.distances(0, anywhere) {
			if d >= 0 && g[s].marks == FirstMark && (shortest < 0 || d < shortest) {
				shortest = d
			}
		}
		if path, found := result.Paths[FirstMark]; found != (shortest >= 0) || found && (len(path) != shortest || g[g.walk(0, path)[shortest]].marks != FirstMark) {
			t.Fatalf("%v: the path is %v, and the shortest has %d steps", g, path, shortest)
		}

		nearest := g.bruteForce()
		if result.Lasso == nil {
			passes++
			if nearest >= 0 {
				t.Fatalf("%v: missed a violation", g)
			}
			return
		}
		if err := g.checkLasso(result.Lasso); err != nil || len(result.Lasso.Prefix) != nearest {
			t.Fatalf("%v: %v; the prefix is %v, and the shortest has %d steps", g, err, result.Lasso.Prefix, nearest)
		}
		if result.Lasso.Loop == nil {
			ends++
		} else {
			loops++
		}
	})
	if min(passes, ends, loops) < 100 {
		t.Errorf("the graphs are too alike: %d pass, %d have a dead end, %d a loop", passes, ends, loops)
	}
}
