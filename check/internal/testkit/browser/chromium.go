package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"time"
)

// chromium is driven over a pipe, by the DevTools protocol.
type chromium struct{ b *Browser }

func startChromium(b *Browser, program, profile string) {
	flags := append(strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --remote-debugging-pipe`), "--user-data-dir="+profile, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	theirInput, commands, err := os.Pipe()
	b.must(err)
	defer theirInput.Close()
	replies, theirOutput, err := os.Pipe()
	b.must(err)
	defer theirOutput.Close()
	b.T.Cleanup(func() { replies.Close() })
	b.must(replies.SetReadDeadline(time.Now().Add(patience)))
	cmd := exec.Command(program, append(flags, "about:blank")...)
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	b.start(cmd, func() { commands.Close() })

	var session any
	reader := bufio.NewReader(replies)
	b.driver = chromium{b}
	b.send = func(command fields) error {
		if session != nil {
			command["sessionId"] = session
		}
		text, err := json.Marshal(command)
		if err == nil {
			_, err = commands.Write(append(text, 0))
		}
		return err
	}
	b.receive = func() ([]byte, error) {
		text, err := reader.ReadBytes(0)
		return bytes.TrimSuffix(text, []byte{0}), err
	}
	tab := b.call("Target.createTarget", fields{"url": "about:blank"})["targetId"]
	session = b.call("Target.attachToTarget", fields{"targetId": tab, "flatten": true})["sessionId"]
}

func (c chromium) Resize(width, height int) {
	c.b.call("Emulation.setDeviceMetricsOverride", fields{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (c chromium) Press(key string) {
	// The browser's own response to a key goes by its code, or by the text that it types.
	code := map[string]int{
		"Tab": 9, "Enter": 13, " ": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
	}[key]
	text := map[string]string{"Enter": "\r", " ": " "}[key]
	c.b.call("Input.dispatchKeyEvent", fields{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text})
	c.b.call("Input.dispatchKeyEvent", fields{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
}

func (c chromium) Emulate(medium, scheme string) bool {
	c.b.call("Emulation.setEmulatedMedia", fields{"media": medium, "features": []fields{{"name": "prefers-color-scheme", "value": scheme}}})
	return true
}

func (c chromium) navigate(address string) { c.b.call("Page.navigate", fields{"url": address}) }

func (c chromium) evaluate(expression string) string {
	return c.b.call("Runtime.evaluate", fields{"expression": expression, "awaitPromise": true})["result"].(fields)["value"].(string)
}

func (c chromium) clickAt(x, y float64, count int) {
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		c.b.call("Input.dispatchMouseEvent", fields{"type": kind, "x": x, "y": y, "button": "left", "clickCount": count})
	}
}
