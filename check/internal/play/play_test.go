package play

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/worlds"
	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

var menu = Menu{Algorithms: worlds.Algorithms()}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// get asks the handler directly. The headers are names and values in turn.
func get(address string, headers ...string) (status int, body string) {
	request, reply := httptest.NewRequest("GET", "http://127.0.0.1"+strings.ReplaceAll(address, " ", "+"), nil), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	menu.handler().ServeHTTP(reply, request)
	return reply.Code, reply.Body.String()
}

// reads returns a page's text without its markup.
func reads(address string) string {
	_, page := get(address)
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text[max(0, len(text)-5000):])
		}
	}
}

// wander plays some events at random, from the configuration of an address.
func wander(address string, seed uint64, steps int) *game {
	random, g := rand.New(rand.NewPCG(seed, 0)), must(menu.replay(must(url.ParseQuery(address))))
	for range steps {
		if offers := must(g.offers()); offers != nil {
			query := g.query(g.steps())
			query.Add("do", offers[random.IntN(len(offers))].Event)
			g = must(menu.replay(query))
		}
	}
	return g
}

func TestThePropertiesStandAsTheRunLeavesThem(t *testing.T) {
	const two = "/?do=crash 3&do=timeout 2 silence&do=timeout 2 answer&do=recover 3"
	for address, want := range map[string][]string{
		"/":                      {"At first, 1, 2 and 3 name 3.", "3 crashes.", "single-coordinator is not broken so far", "converges is undecided"},
		two + "&keep=1":          {"Step 1 of 1", "2 notices that its leader 3 is down.", "converges is undecided"},
		two:                      {"Step 4 of 4", "single-coordinator is broken now"},
		two + "&do=deliver 3->2": {"single-coordinator was broken at step 4"},
		"/?algorithm= RING &ids=7 , 5&do=CRASH  7":                                              {"ring, ids 7,5", "7 crashes."},
		"/?algorithm=lease&do=nominate 1&do=deliver 1->2&do=deliver 2->1":                       {"token 1", "single-holder is not broken so far"},
		"/?early=1&drops=1&do=early 2 silence&do=drop 2->3&do=timeout 2 answer&do=deliver 2->1": {"converges fails in this run", "stays so for ever"},
	} {
		wantAll(t, reads(address), want...)
	}
}

var waysToFail = regexp.MustCompile(`<a href="(.*?)">From here it fails`)

func TestTheWayToAFailureLeadsThere(t *testing.T) {
	for address, want := range map[string][]string{
		"/?do=crash 3": {"single-coordinator is broken now", "highest-wins is broken now"},
		"/?algorithm=ring-active&do=crash 3&do=timeout 1 silence":         {"highest-wins is broken now", "repeats for ever"},
		"/?algorithm=lease&crashes=0&early=1&do=nominate 3&do=nominate 1": {"single-holder is broken now", "newest-token is broken now"},
	} {
		_, page := get(address + "&search=")
		links := waysToFail.FindAllStringSubmatch(page, -1)
		if len(links) != len(want) {
			t.Fatalf("%s: there are the ways %v", address, links)
		}
		for i, link := range links {
			wantAll(t, reads(html.UnescapeString(link[1])), want[i])
		}
	}
	wantAll(t, reads("/?do=crash 3&do=recover 3&do=deliver 3->1&search="), "From here it holds.", "Searched all 2 states")
}

// naive searches from a state in the plain model, for the number of states and each property's distance.
func naive(w explore.World, from model.State) (states int, distances map[spec.Property]int) {
	seen, distances := map[string]bool{from.Key(): true}, map[spec.Property]int{}
	for depth, level := 0, []model.State{from}; level != nil; depth++ {
		var next []model.State
		for _, s := range level {
			for _, property := range w.About().Safety {
				if _, known := distances[property]; !known {
					if _, clause := w.Breach(s, property); clause != "" {
						distances[property] = depth
					}
				}
			}
			for _, e := range w.Enabled(s) {
				if after, _, _ := w.Apply(s, e); !seen[after.Key()] {
					seen[after.Key()], next = true, append(next, after)
				}
			}
		}
		level = next
	}
	return len(seen), distances
}

func TestASearchFromAnyStateIsTheNaiveOne(t *testing.T) {
	// The first has been through more local states than one word of a row has bits for.
	games := []*game{wander("algorithm=ring&ids=1,2,3,4,5,6&crashes=0&early=2", 1, 22)}
	for _, c := range menu.Algorithms {
		for seed := range uint64(6) {
			games = append(games, wander("ids=2,1&nominations=1&early=1&algorithm="+c.Name, seed, 1+int(seed)))
		}
	}
	for _, g := range games {
		report := must(g.search(t.Context()))
		states, want := naive(g.world, g.now())
		got := map[spec.Property]int{}
		for _, property := range g.world.About().Safety {
			if f := report.Properties[property]; f.Verdict == spec.Fails {
				got[property] = f.Steps
			}
		}
		if fmt.Sprint(report.States, got) != fmt.Sprint(states, want) {
			t.Errorf("%s: %d states and %v, want %d and %v", g.query(g.steps()), report.States, got, states, want)
		}
	}
}

func TestASavedRunIsTheSameRun(t *testing.T) {
	for _, c := range menu.Algorithms {
		for seed := range uint64(4) {
			g := wander(fmt.Sprintf("ids=9,31,2&early=2&drops=1&cuts=1&pauses=1&heartbeats=%d&algorithm=%s", seed%2, c.Name), seed, 6*int(seed))
			_, file := get("/?save=&" + g.query(g.steps()).Encode())
			var again spec.Trace
			if g.scripted() {
				again = must(must(script.Parse("saved", strings.NewReader(file))).Run(nil))
			} else {
				again = must(tracefile.Read("saved", strings.NewReader(file)))
			}
			if !slices.EqualFunc(again.Steps, g.trace.Steps, func(a, b spec.Step) bool { return a.Event == b.Event && a.Output.Matches(b.Output) }) {
				t.Errorf("this plays as another run:\n%s", file)
			}
		}
	}
}

func TestASavedFailureFailsInTheSameWay(t *testing.T) {
	for _, address := range []string{
		"/?do=crash 3",
		"/?algorithm=ring-active&do=crash 3&do=timeout 1 silence",
		"/?crashes=0&early=1&drops=1",
		"/?algorithm=lease&crashes=0&stalls=0&resignations=0&early=1&do=nominate 3&do=nominate 1",
	} {
		_, page := get(address + "&search=")
		links := waysToFail.FindAllStringSubmatch(page, -1)
		if links == nil {
			t.Errorf("%s: there is no way to a failure", address)
		}
		for _, link := range links {
			way := html.UnescapeString(link[1])
			wantAll(t, reads(way), "Save counterexample")
			g := must(menu.replay(must(url.ParseQuery(way[2:]))))
			_, file := get(way + "&save=counterexample")
			saved := must(tracefile.Read("saved", strings.NewReader(file)))
			if verdict, text, err := tracefile.Replay(saved); verdict != spec.Fails || saved.Loop != g.trace.Loop || !strings.Contains(text, "it breaks "+string(g.broken())) {
				t.Errorf("%s: %v, %v:\n%s", way, verdict, err, text)
			}
			if g.trace.Fails != "" && strings.Contains(reads(way), "Save script") {
				t.Errorf("%s: it offers a script, which would lose the failure", way)
			}
		}
	}
}

// leased has 1 as the holder, with the grants of the first few others.
func leased(processes, grants int) string {
	address := "/?algorithm=lease&do=nominate 1&ids=" + strings.Trim(fmt.Sprint(fixture.Ascending(processes)), "[]")
	for q := 2; q < 2+grants; q++ {
		address += fmt.Sprintf("&do=deliver 1->%d&do=deliver %[1]d->1", q)
	}
	return address
}

func TestAPausedHolderIsTakenOver(t *testing.T) {
	for _, processes := range []int{3, 4, maxProcesses} {
		for _, grants := range []int{processes / 2, processes - 1} {
			address := leased(processes, grants)
			_, page := get(address + "&pause=")
			wantAll(t, page, "has taken over from 1. That is safe", "refuses a late write with token 1", "single-holder</b> is not broken")
			if strings.Contains(page, `class="way lost"`) {
				t.Errorf("%s: a message that is held up is drawn as lost", address)
			}
		}
	}
	wantAll(t, reads(leased(3, 2)+"&do=nominate 2&pause="), "2 has taken over from 1")
	wantAll(t, reads(leased(3, 2)+"&do=crash 3&pause="), "1's lease has ended, but nobody has taken over")
	wantAll(t, reads("/?algorithm=lease&pause="), "there is no holder to pause")

	tooEarly := reads(leased(3, 1) + "&early=1&do=early 2 grant&do=nominate 3&do=deliver 3->2&do=deliver 2->3&do=deliver 3->2&do=deliver 2->3")
	if !strings.Contains(tooEarly, "single-holder is broken now") || strings.Contains(tooEarly, "That is safe") {
		t.Error("a takeover beyond the drift bound is called safe, or breaks nothing")
	}
}

func TestWhatCannotBePlayedIsRefusedWithAReason(t *testing.T) {
	for address, want := range map[string]string{
		"/?algorithm=raft":        `unknown algorithm "raft"`,
		"/?ids=1,<b>":             `"<b>" is not an id`,
		"/?ids=1,1":               "twice",
		"/?ids=1,2,3,4,5,6,7,8,9": "the limit is 8",
		"/?crashes=-1":            `crashes is "-1": it must be from 0 to 9`,
		"/?do=crash 3&do=crash 2": `step 2, "crash 2", is not among the events`,
		"/?do=%zz":                "cannot be read",
		"/?" + strings.Repeat("do=x&", maxSteps+1): "longer than the limit",
	} {
		if status, page := get(address); status != http.StatusBadRequest || strings.Contains(page, "<b>") {
			t.Errorf("%.60s: status %d, or its text became markup", address, status)
		}
		wantAll(t, reads(address), want, "Start again")
	}
}

func TestOnlyItsOwnPagesAreAnswered(t *testing.T) {
	for headers, want := range map[string]int{
		"Host localhost:8080":                               http.StatusOK,
		"Host elsewhere.invalid":                            http.StatusForbidden,
		"Sec-Fetch-Site cross-site Sec-Fetch-Dest document": http.StatusOK,
		"Sec-Fetch-Site cross-site Sec-Fetch-Dest image":    http.StatusForbidden,
	} {
		if status, _ := get("/", strings.Fields(headers)...); status != want {
			t.Errorf("%s: status %d", headers, status)
		}
	}
}
