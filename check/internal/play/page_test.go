package play

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/elect/elect/check/internal/testkit/browser"
)

func TestPlayingInABrowser(t *testing.T) {
	server := httptest.NewServer(menu.handler())
	defer server.Close()
	browser.Each(t, func(b *browser.Browser) {
		// follow clicks, and waits for the next page.
		follow := func(selector string, want ...string) {
			b.Eval(browser.Find(selector) + `.scrollIntoView({block: "nearest"})`)
			b.Eval(`window.old = true`)
			b.Click(selector)
			for b.Eval(`!window.old && document.querySelector(".row.now") && document.readyState`) != "complete" {
				time.Sleep(10 * time.Millisecond)
			}
			wantAll(b.T, b.Reads("article"), want...)
		}
		for _, width := range []int{1280, 390} {
			b.Resize(width, 720)
			b.Open(server.URL)
			follow(`[value="crash 1"]`, "Step 1 of 1", "1 crashes.")
			follow(`.actions [name="keep"]`, "Start")
			follow(`[value="crash 3"]`, "3 crashes.")
			follow(`[name="search"]`, "From here it fails in 3 steps")
			follow(`.standing a`, "Step 4 of 4", "single-coordinator is broken now")
			b.Click(".previous")
			b.Click(".previous")
			follow(`p [name="keep"]`, "Step 2 of 2", "What happens next?")
			b.Click("summary")
			b.Eval(`document.querySelector("select").value = "ring"`)
			follow(".setup button", "ring, ids 1,2,3")
		}
	})
}
