package play

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/testkit/browser"
	"github.com/elect/elect/spec"
)

// A player is a browser at a game's server.
type player struct {
	*browser.Browser
	server string
}

// TestPlayingInABrowser shares each browser among its parts, since starting it takes the longest.
func TestPlayingInABrowser(t *testing.T) {
	server := httptest.NewServer(menu.handler())
	defer server.Close()
	browser.Each(t, func(b *browser.Browser) {
		parent := b.T
		for _, part := range []struct {
			name  string
			width int
			both  bool // browsers differ in what it tests, so Firefox runs it too
			test  func(player)
		}{
			{"mouse", 390, true, testMouse},
			{"keyboard", 1280, true, testKeyboard},
			{"keyboard", 390, false, testKeyboard},
			{"form", 1280, true, testForm},
			{"double click", 1280, true, testDoubleClick},
			{"pause", 390, false, testPause},
			{"saving", 390, false, testSaving},
			{"themes", 1280, false, testThemes},
		} {
			if !part.both && strings.HasSuffix(parent.Name(), "firefox") {
				continue
			}
			parent.Run(fmt.Sprint(part.name, " at ", part.width), func(t *testing.T) {
				b.T = t
				b.Resize(part.width, 720)
				part.test(player{b, server.URL})
			})
		}
	})
}

func (p player) open(address string) { p.Open(p.server + strings.ReplaceAll(address, " ", "+")) }

// turn does something that leads to another page, and requires texts of that page.
func (p player) turn(do func(), want ...string) {
	p.T.Helper()
	// A page that comes back from the browser's cache must not count as the old one.
	p.Eval(`(window.old = true, addEventListener("pageshow", () => { window.old = false }))`)
	do()
	for p.Eval(`!window.old && document.querySelector(".row.now") && document.readyState`) != "complete" {
		time.Sleep(10 * time.Millisecond)
	}
	wantAll(p.T, p.Reads("article"), want...)
}

func (p player) follow(selector string, want ...string) {
	p.T.Helper()
	p.Eval(browser.Find(selector) + `.scrollIntoView({block: "nearest"})`)
	p.turn(func() { p.Click(selector) }, want...)
}

func (p player) enter(want ...string) {
	p.T.Helper()
	p.turn(func() { p.Press("Enter") }, want...)
}

func (p player) mustShow(selectors ...string) {
	p.T.Helper()
	for _, selector := range selectors {
		if !p.Shows(selector) {
			p.T.Errorf("%s is out of view", selector)
		}
	}
}

func (p player) mustFocus(selector string) {
	p.T.Helper()
	if !p.Focused(selector) {
		p.T.Fatalf("the focus is not on %s, but on %.100s", selector, p.Eval(`document.activeElement.outerHTML`))
	}
}

func testMouse(p player) {
	p.open("/")
	p.follow(`[value="crash 1"]`, "Step 1 of 1", "1 crashes.")
	p.follow(".undo", "Start")
	p.follow(`[value="crash 3"]`, "3 crashes.")
	p.follow(`[name="search"]`, "From here it fails in 3 steps")
	p.mustShow(".found li:first-child a", ".found li:last-child", ".found > p")
	p.follow(".found a", "Step 4 of 4", "single-coordinator is broken now")
	p.mustShow(".undo", `[value="script"]`)
	p.Click(".previous")
	p.Click(".previous")
	p.follow(`p [name="keep"]`, "Step 2 of 2", "What happens next?")
	p.Click("summary")
	p.mustShow(".setup button")
	p.Eval(`document.querySelector("select").value = "ring"`)
	p.follow(".setup button", "ring, ids 1,2,3")
}

func testKeyboard(p player) {
	p.open("/")
	p.Press("ArrowDown")
	p.Press("ArrowDown")
	p.mustFocus(`[value="crash 3"]`)
	p.enter("3 crashes.")
	p.mustFocus(".events button:first-of-type")
	p.enter("Step 2 of 2")
	p.Press("ArrowUp")
	p.mustFocus(".events button:first-of-type")

	p.Press("ArrowLeft")
	p.mustFocus(`p.now [name="keep"]`)
	p.Press("ArrowRight")
	p.mustFocus(".events button:first-of-type")

	p.TabTo(".undo")
	p.enter("Step 1 of 1")
	p.mustFocus(".undo")
	p.TabTo(`[name="search"]`)
	p.enter("From here it fails")
	p.Press("Tab")
	p.mustFocus(".found a")
	p.enter("single-coordinator is broken now")
	p.mustFocus(".events button")
}

func testForm(p player) {
	const form = `["select", "[name=crashes]"].map(s => document.querySelector(".setup " + s).value).join()`
	agrees := func(after string) {
		if got := p.Eval(form); got != "bully,1" {
			p.T.Errorf("after %s the game is of bully with 1 crash, and the form has %v", after, got)
		}
	}
	change := func() {
		p.Click("summary")
		p.Eval(`(document.querySelector("select").value = "ring", document.querySelector(".setup [name=crashes]").value = 2)`)
	}
	p.open("/?do=crash 3")
	change()
	p.turn(func() { p.Eval(`setTimeout(() => location.reload())`) }, "bully, ids 1,2,3, 1 crash")
	agrees("a refresh")
	change()
	p.follow(".setup button", "ring, ids 1,2,3, 2 crashes")
	p.turn(func() { p.Eval(`setTimeout(() => history.back())`) }, "bully, ids 1,2,3, 1 crash")
	agrees("Back")
}

func testDoubleClick(p player) {
	p.open("/?do=crash 3")
	const watch = `void ["click", "submit"].map(type => addEventListener(type, event => {
		window[type + "Seen"] = event.detail ?? true;
		if (type === "submit") event.preventDefault();
	}))`
	p.DoubleClick(".events button", func() {
		for p.Eval(`document.querySelectorAll(".row").length === 3 && document.readyState`) != "complete" {
			time.Sleep(10 * time.Millisecond)
		}
		p.Eval(watch)
	})
	if clicks := p.Eval(`window.clickSeen`); clicks == 1.0 {
		p.T.Skip("the next page came too late for the browser to count a double click")
	} else if clicks != 2.0 || p.Eval(`window.submitSeen`) != nil {
		p.T.Errorf("click number %v played another event", clicks)
	}
}

func testPause(p player) {
	p.open(leased(3, 1))
	wantAll(p.T, p.Reads(".play"), "gets-leader is undecided")
	p.follow(`[name="pause"]`, "3 leads with token 2", "3 has taken over from 1. That is safe")
	p.mustShow(".takeover")
	p.follow(`[name="pause"]`, "has taken over from 3")
}

func testSaving(p player) {
	p.open("/?algorithm=ring-active&do=crash 3&do=timeout 1 silence&search=")
	p.follow(".found li:last-child a", "converges fails in this run")
	p.mustShow(`[name="save"]`)
	query := p.Eval(`(save => new URLSearchParams(new FormData(save.form, save)).toString())(document.querySelector("[name=save]"))`)
	_, file := get(fmt.Sprint("/?", query))
	verdict, text, err := tracefile.Replay(must(tracefile.Read("saved", strings.NewReader(file))))
	wrong := strings.TrimPrefix(p.Reads("header .alarm"), "The property converges fails. ")
	if verdict != spec.Fails || !strings.Contains(text, wrong) {
		p.T.Errorf("%v, %v; the page says %q, and the file:\n%s", verdict, err, wrong, text)
	}
}

func testThemes(p player) {
	for _, address := range []string{"/?do=crash 3&search=", "/?crashes=many"} {
		p.open(address)
		p.Eval(`document.querySelector("details")?.toggleAttribute("open")`)
		p.CheckThemes()
	}
}
