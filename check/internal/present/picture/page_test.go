package picture

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/testkit/browser"
)

// TestPage shares each browser among its parts, since starting it takes the longest.
func TestPage(t *testing.T) {
	browser.Each(t, func(b *browser.Browser) {
		parent := b.T
		for name, test := range map[string]func(*testing.T, *browser.Browser){
			"steps": testStepping, "long run": testLongRun, "text": testForeignText, "themes": testThemes,
			"address": testAddress, "phone": testPhone, "circle": testCircle, "print": testPrint,
			"timeline": testTimeline, "faulty line": testFaultyLine, "keyboard": testKeyboard,
		} {
			parent.Run(name, func(t *testing.T) {
				b.T = t
				test(t, b)
			})
		}
	})
}

func open(b *browser.Browser, run Source, fragment string) {
	name := filepath.Join(b.T.TempDir(), "run.html")
	must(0, os.WriteFile(name, []byte(drawn(HTML, run)), 0o644))
	b.Open("file://" + name + fragment)
}

// nodes is the look of each process that can be seen in the circle.
const nodes = `[...document.querySelectorAll(".cluster .node")].filter(n => n.getBoundingClientRect().width > 0)
	.map(n => n.textContent + " " + n.classList[1]).sort().join(", ")`

func testStepping(t *testing.T, b *browser.Browser) {
	open(b, twoCoordinators(), "")
	wantAll(t, b.Reads("aside"), "Step 4 of 4 Start", "Breaks single-coordinator", "2 → 1  COORDINATOR", "3 → 2  COORDINATOR")
	for _, move := range []struct{ input, told, circle string }{
		{"ArrowRight", "Step 4", "1 follows, 2 leads, 3 leads"},
		{"ArrowLeft", "Step 3 of 4 Claim", "1 follows, 2 leads, 3 down"},
		{"ArrowUp", "Step 2 of 4 Suspect", "1 follows, 2 nobody, 3 down"},
		{"Home", "Start", "1 follows, 2 follows, 3 leads"},
		{".previous", "Start", "1 follows, 2 follows, 3 leads"},
		{".next", "Step 1", "1 follows, 2 follows, 3 down"},
		{"ArrowDown", "Step 2", "1 follows, 2 nobody, 3 down"},
		{"End", "Step 4", "1 follows, 2 leads, 3 leads"},
		{`.row[data-from="1"] rect`, "Step 1", "1 follows, 2 follows, 3 down"},
		{".slider", "Step 2", "1 follows, 2 nobody, 3 down"},
		{"ArrowRight", "Step 3", "1 follows, 2 leads, 3 down"}, // by one, though the slider has the focus
	} {
		if strings.ContainsAny(move.input, ".") {
			b.Click(move.input)
		} else {
			b.Press(move.input)
		}
		if told, circle := b.Reads(".told"), b.Eval(nodes); !strings.HasPrefix(told, move.told) || strings.Count(told, "Step") > 1 || circle != move.circle {
			t.Fatalf("after %s it tells %q, and shows %q", move.input, told, circle)
		}
	}
	if flights := b.Reads(".flights ul"); flights != "2 → 1  COORDINATOR" {
		t.Errorf("in flight: %q", flights)
	}
}

// collisions counts the pairs of labels in which a letter of one is on a letter of the other.
const collisions = `(() => {
	const labels = [...document.querySelectorAll(".label:not(.crowded)")].map(label => [...label.children].flatMap(text => {
		const place = text.getScreenCTM();
		return [...text.textContent].map((_, i) => text.getExtentOfChar(i))
			.map(r => new DOMPoint(r.x + r.width / 2, r.y + r.height / 2).matrixTransform(place));
	}));
	const meet = (a, b) => Math.abs(a[0].y - b[0].y) < 200 && a.some(p => b.some(q => Math.hypot(p.x - q.x, p.y - q.y) < 6));
	return labels.flatMap((a, i) => labels.slice(0, i).filter(b => meet(a, b))).length;
})()`

func testLongRun(t *testing.T, b *browser.Browser) {
	const inView = `(r => r.top >= document.querySelector(".heads").getBoundingClientRect().bottom - 1 &&
		r.bottom <= document.querySelector("main").getBoundingClientRect().bottom)(document.querySelector(".row.now rect").getBoundingClientRect())`
	open(b, busy(4), "#200")
	for _, move := range [][2]string{{"Shift", "Step 200 "}, {"PageUp", "Step 190 "}, {"PageUp", "Step 180 "}, {"Home", "Start"}, {"PageDown", "Step 10 "}} {
		b.Press(move[0])
		if !strings.HasPrefix(b.Reads(".told"), move[1]) || b.Eval(inView) != true {
			t.Errorf("after %s it tells %q, and the row is in view: %v", move[0], b.Reads(".told"), b.Eval(inView))
		}
	}
	if n, hidden := b.Eval(collisions), b.Eval(`document.querySelectorAll(".crowded").length`); n != 0.0 || hidden != 0.0 {
		t.Errorf("%v pairs of labels collide, and %v labels found no room", n, hidden)
	}
	b.Eval(`document.querySelector(".label").after(document.querySelector(".label").cloneNode(true))`)
	if b.Eval(collisions) != 1.0 {
		t.Error("a label on top of another goes unnoticed")
	}
}

func testForeignText(t *testing.T, b *browser.Browser) {
	open(b, foreign(), "")
	wantAll(t, b.Reads("h1"), markupText)
	wantAll(t, b.Reads(".told"), "Step 2", "expected\tgot", "≠ sends\tnothing\t", "<SCRIPT>X</SCRIPT>")
	if n := b.Eval(`document.querySelectorAll("script, img, a, br, [src], [href]").length`); n != 1.0 {
		t.Errorf("%v elements run, link or load something; only the page's script should", n)
	}
}

func testThemes(t *testing.T, b *browser.Browser) {
	eachLeads := "algorithm bully; ids 1 2 3 4 5 6 7 8"
	for id := 8; id > 1; id-- {
		eachLeads += fmt.Sprintf("; crash %d; timeout %d; settle", id, id-1)
	}
	for _, source := range []Source{twoCoordinators(), overHTTP(), play(eachLeads)} {
		open(b, source, "")
		b.CheckThemes()
	}
}

func testAddress(t *testing.T, b *browser.Browser) {
	travel := func(how string) func() {
		return func() {
			b.Eval(`new Promise(arrived => { addEventListener("hashchange", () => arrived()); ` + how + ` })`)
		}
	}
	step := func() { b.Press("ArrowRight") }
	run := twoCoordinators()
	run.Others = []Run{stuck()}
	open(b, run, "")
	for i, move := range []struct {
		do            func()
		address, told string
	}{
		{travel(`location.hash = "#1"`), "#1", "Step 1 of 4"},
		{step, "#2", "Step 2 of 4"},
		{travel(`history.back()`), "", "Step 4 of 4"},
		{travel(`history.forward()`), "#2", "Step 2 of 4"},
		{travel(`location.hash = "#99"`), "#4", "Step 4 of 4"},
		{func() { b.Click(".previous") }, "#3", "Step 3 of 4"},
		{func() { b.Click(`a[href="#converges"]`) }, "#converges:4", "stays so for ever"},
		{travel(`location.hash = "#CONVERGES:1"`), "#converges:1", "too early"},
		{travel(`history.go(-2)`), "#3", "Step 3 of 4 Claim"},
	} {
		move.do()
		b.Eval(`new Promise(requestAnimationFrame)`)
		if address, told := b.Eval(`location.hash`), b.Reads(".told"); address != move.address || !strings.Contains(told, move.told) {
			t.Fatalf("after move %d the address is %q, and it tells %q", i, address, told)
		}
	}
}

// reachable is whether a finger on the middle of an element would be on the part of the page that holds it.
func reachable(selector string) string {
	return `(e => (r => document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2))(e.getBoundingClientRect())
		?.closest("svg, button, .told") === e.closest("svg, button, .told"))(` + browser.Find(selector) + `)`
}

func testPhone(t *testing.T, b *browser.Browser) {
	b.Resize(390, 660)
	defer b.Resize(1280, 800)
	for _, run := range []Run{twoCoordinators(), scenario("bully-classic")} {
		open(b, run, "#2")
		b.Click(".next")
		for _, picture := range []string{".spot:nth-of-type(4)", ".cluster"} {
			for _, part := range []string{picture, ".told .now p", ".previous", ".next"} {
				if b.Eval(reachable(part)) != true {
					t.Errorf("%s: %s cannot be reached", run.Title, part)
				}
			}
			size := b.Eval(browser.Find(".diagram, .cluster") + `.getScreenCTM().a`).(float64)
			if size < 0.69 || b.Eval(`document.documentElement.scrollWidth <= 390 && document.documentElement.scrollHeight <= 660`) != true {
				t.Errorf("%s: the picture is at %.2f of its size, or the page does not fit", run.Title, size)
			}
			b.Click(".circle")
		}
		wantAll(t, b.Reads(".told"), "Step 3 of")
	}
}

// testCircle measures, at each step, the labels as the browser has set them.
func testCircle(t *testing.T, b *browser.Browser) {
	const faults = `[...document.querySelectorAll(".row")].flatMap((_, step) => {
		document.dispatchEvent(new KeyboardEvent("keydown", {key: step ? "ArrowRight" : "Home"}));
		const boxes = s => [...document.querySelectorAll(".cluster .now " + s)].map(e => e.getBoundingClientRect());
		const chips = boxes(".chip text"), others = boxes(":not(.chip) > text");
		const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
		const sound = chips.length === document.querySelectorAll(".link.now").length && !chips.some(a => [...chips, ...others].some(b => meet(a, b)));
		return sound ? [] : [step];
	}).join()`
	for _, name := range []string{"bully-classic", "ring-two-initiators"} {
		open(b, scenario(name), "")
		if b.Eval(faults) != "" {
			t.Errorf("%s: a label is missing or covered at the steps %v", name, b.Eval(faults))
		}
	}
}

// overlaps lists the texts of the diagram, other than labels of arrows, that lie on each other or past its edge.
const overlaps = `(() => {
	const edge = document.querySelector(".diagram").getBoundingClientRect();
	const texts = [...document.querySelectorAll(".row text, .diagram .badge text")].map(e => [e.textContent, e.getBoundingClientRect()]);
	const meet = (a, b) => a !== b && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 5 && b.top < a.bottom - 5;
	return texts.filter(([, a]) => a.right > edge.right || texts.some(([, b]) => meet(a, b))).map(([text]) => text).join("; ");
})()`

func testTimeline(t *testing.T, b *browser.Browser) {
	defer b.Resize(1280, 800)
	for _, width := range []int{1280, 390} {
		b.Resize(width, 720)
		for _, timeline := range []Timeline{overHTTP(), faultUponFault(), lostAnnouncement()} {
			open(b, timeline, "")
			if texts, labels := b.Eval(overlaps), b.Eval(collisions); texts != "" || labels != 0.0 {
				t.Errorf("at %d px, %v pairs of labels collide, and these texts: %v", width, labels, texts)
			}
			if !b.Shows("header .alarm") || !b.Shows(".told .now p") || b.Eval(`document.documentElement.scrollWidth <= innerWidth`) != true {
				t.Errorf("at %d px, the verdict or the last step is out of view, or the page is too wide", width)
			}
		}
		wantAll(t, b.Reads(".told"), "In the end, 1 names 3", "thread 1 in recvfrom <port 9001>")
		open(b, lostAnnouncement(), "#3")
		wantAll(t, b.Reads(".told"), "Drop the message from 2 to 1.", `2 sends ["coordinator", 2] to 1 (lost).`, "2 | leader is 2")
	}
}

func testFaultyLine(t *testing.T, b *browser.Browser) {
	defer b.Resize(1280, 800)
	for _, width := range []int{1280, 390} {
		b.Resize(width, 720)
		for _, run := range []Run{waiting(false), waiting(true)} {
			open(b, run, "")
			wantAll(t, b.Reads(".told"), "bully.py:37: self.heard.wait()")
			if !b.Shows(".told .now pre") {
				t.Errorf("at %d px, the line is out of view", width)
			}
		}
	}
}

// testKeyboard reads the end of a long quotation, and works each control, without the mouse.
func testKeyboard(t *testing.T, b *browser.Browser) {
	const lastLineInView = `(r => r.bottom <= Math.min(innerHeight, document.querySelector(".told").getBoundingClientRect().bottom) + 1)
		(document.querySelector(".told .now pre").getBoundingClientRect())`
	timeline := lostAnnouncement()
	timeline.Problem += strings.Repeat("\n  another thread", 40)
	defer b.Resize(1280, 800)
	for _, width := range []int{1280, 390} {
		b.Resize(width, 720)
		open(b, timeline, "")
		b.TabTo(".previous")
		b.Press("Enter")
		wantAll(t, b.Reads(".told"), "Step 6 of 7")
		b.TabTo(".next")
		b.Press(" ")
		b.TabTo(".told")
		for presses := 0; b.Eval(lastLineInView) != true; presses++ {
			if presses == 100 {
				t.Fatalf("at %d px, the end of the quotation does not come into view", width)
			}
			b.Press("PageDown")
			b.Eval(`new Promise(requestAnimationFrame)`)
		}
		b.Press("ArrowLeft")
		wantAll(t, b.Reads(".told"), "Step 6 of 7")
	}
	open(b, timeline, "")
	b.TabTo(".circle")
	b.Press(" ")
	if !b.Shows(".cluster") {
		t.Error("the circle does not open")
	}
}

func testPrint(t *testing.T, b *browser.Browser) {
	if !b.Emulate("print", "dark") {
		t.Skip("this browser cannot be told to lay out for paper")
	}
	defer b.Emulate("screen", "light")
	open(b, scenario("ring-two-initiators"), "")
	b.Eval(`dispatchEvent(new Event("beforeprint"))`)
	const printed = `[...document.querySelectorAll(".part")].flatMap(part => [...part.querySelectorAll(".number")].filter(e => {
		const [r, sheet] = [e, part].map(e => e.getBoundingClientRect());
		return r.height > 0 && sheet.top <= r.top && r.bottom <= sheet.bottom;
	})).map(e => e.textContent).join(" ")`
	var want []string
	for n := range must(scenario("ring-two-initiators").tell(Window)).Total {
		want = append(want, fmt.Sprint(n+1))
	}
	if got := b.Eval(printed); got != strings.Join(want, " ") || b.Eval(`getComputedStyle(document.body).backgroundColor`) != "rgb(255, 255, 255)" {
		t.Errorf("the paper is not white, or it has the steps %v", got)
	}
	wantAll(t, b.Reads("article"), "Step 1 of", "Step "+want[len(want)-1]+" of")
}
