// Package browser drives headless Chromium and Firefox for tests of the pages. It
// speaks the few commands that are needed, which spares users a large dependency.
// Neither browser can look up a name, so they reach only files and 127.0.0.1.
package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
)

// patience bounds all that one browser is asked to do.
const patience = 4 * time.Minute

// A Browser is one tab. Its methods fail T, which a subtest sets to itself.
type Browser struct {
	T *testing.T
	driver
	send    func(command fields) error
	receive func() ([]byte, error)
	sent    int
}

// A driver has what differs between the protocols.
type driver interface {
	Resize(width, height int)
	Press(key string) // as KeyboardEvent.key names it

	// Emulate sets the medium, "screen" or "print", and the colour scheme. It reports whether it can.
	Emulate(medium, scheme string) bool

	navigate(address string)
	evaluate(expression string) (json string)
	clickAt(x, y float64, count int) // count is 2 for the second click of a double one
}

type fields = map[string]any

// Each runs a test in each browser, in a deep run.
func Each(t *testing.T, test func(*Browser)) {
	testenv.NeedsDeep(t)
	if runtime.GOOS == "windows" {
		t.Skip("browsers are not started on Windows")
	}
	for _, kind := range []struct {
		programs []string
		start    func(b *Browser, program, profile string)
	}{
		{[]string{"chromium", "chromium-browser", "google-chrome"}, startChromium},
		{[]string{"firefox", "firefox-esr"}, startFirefox},
	} {
		t.Run(kind.programs[0], func(t *testing.T) {
			for _, name := range kind.programs {
				if program, err := exec.LookPath(name); err == nil {
					b := &Browser{T: t}
					profile, err := os.MkdirTemp("", "elect-browser") // not t.TempDir: a browser's children may still write there
					b.must(err)
					t.Cleanup(func() { os.RemoveAll(profile) })
					kind.start(b, program, profile)
					b.Resize(1280, 800)
					test(b)
					return
				}
			}
			testenv.Missing(t, "one of %v on the PATH", kind.programs)
		})
	}
}

func (b *Browser) must(err error) {
	b.T.Helper()
	if err != nil {
		b.T.Fatal(err)
	}
}

// start runs a browser until the test ends, and then asks it to quit.
func (b *Browser) start(cmd *exec.Cmd, quit func()) {
	b.must(cmd.Start())
	b.T.Cleanup(func() {
		defer time.AfterFunc(20*time.Second, func() { cmd.Process.Kill() }).Stop()
		quit()
		cmd.Wait()
	})
}

func (b *Browser) call(method string, params fields) fields {
	b.T.Helper()
	b.sent++
	b.must(b.send(fields{"id": b.sent, "method": method, "params": params}))
	for {
		var reply struct {
			ID     int
			Result fields
			Error  any
		}
		text, err := b.receive()
		b.must(err)
		b.must(json.Unmarshal(text, &reply))
		if reply.Error != nil && strings.HasSuffix(method, ".evaluate") && pageGone.Match(text) {
			return b.call(method, params) // on the next page; patience bounds this
		} else if reply.Error != nil || reply.Result["exceptionDetails"] != nil {
			b.T.Fatalf("%s %v: %s", method, params, text)
		} else if reply.ID == b.sent {
			return reply.Result
		}
	}
}

// pageGone matches how the browsers say that the page was left while an expression ran.
var pageGone = regexp.MustCompile(`navigated or closed|context was destroyed|Cannot find (default execution )?context|destroyed before query`)

// Eval returns the value of an expression, or of the promise that it gives, as JSON holds it.
func (b *Browser) Eval(expression string) (value any) {
	b.T.Helper()
	b.must(json.Unmarshal([]byte(b.evaluate("Promise.resolve("+expression+").then(value => JSON.stringify(value ?? null))")), &value))
	return value
}

// Open loads a page, and waits until its script has run.
func (b *Browser) Open(address string) {
	b.navigate(address)
	for b.Eval(`document.readyState`) != "complete" {
		time.Sleep(10 * time.Millisecond) // patience bounds this
	}
}

// Find returns an expression for the first element of a selector that is displayed.
func Find(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.getBoundingClientRect().width > 0)`, selector)
}

// Click moves the mouse to the middle of an element, and clicks whatever is there.
func (b *Browser) Click(selector string) {
	b.T.Helper()
	x, y := b.middle(selector)
	b.clickAt(x, y, 1)
}

// DoubleClick clicks twice in one place, and calls between after the first click.
// Firefox counts the clicks itself, and takes them for two if between is slow.
func (b *Browser) DoubleClick(selector string, between func()) {
	b.T.Helper()
	x, y := b.middle(selector)
	b.clickAt(x, y, 1)
	between()
	b.clickAt(x, y, 2)
}

func (b *Browser) middle(selector string) (x, y float64) {
	b.T.Helper()
	at := b.Eval(`(r => [r.x + r.width / 2, r.y + r.height / 2])(` + Find(selector) + `.getBoundingClientRect())`).([]any)
	return at[0].(float64), at[1].(float64)
}

// Shows reports whether the middle of an element is on the screen, with nothing on top of it.
func (b *Browser) Shows(selector string) bool {
	b.T.Helper()
	x, y := b.middle(selector)
	return b.Eval(fmt.Sprintf(`%s.contains(document.elementFromPoint(%g, %g))`, Find(selector), x, y)) == true
}

// Focused reports whether what has the focus matches a selector.
func (b *Browser) Focused(selector string) bool {
	b.T.Helper()
	return b.Eval(fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) == true
}

// TabTo presses Tab until the focus is on an element of a selector.
func (b *Browser) TabTo(selector string) {
	b.T.Helper()
	for presses := 0; !b.Focused(selector); presses++ {
		if presses == 50 {
			b.T.Fatalf("Tab does not reach %s", selector)
		}
		b.Press("Tab")
	}
}

// Reads returns the text that can be seen in an element.
func (b *Browser) Reads(selector string) string {
	b.T.Helper()
	return b.Eval(Find(selector) + `.innerText`).(string)
}
