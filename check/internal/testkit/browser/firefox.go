package browser

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/websocket"
)

// firefox is driven by WebDriver BiDi.
type firefox struct {
	b   *Browser
	tab any
}

func startFirefox(b *Browser, program, profile string) {
	const origin = "http://127.0.0.1"
	b.must(os.WriteFile(filepath.Join(profile, "user.js"), []byte(`user_pref("network.dns.disabled", true);`), 0o644))
	messages, theirs, err := os.Pipe()
	b.must(err)
	b.T.Cleanup(func() { messages.Close() })
	b.must(messages.SetReadDeadline(time.Now().Add(patience)))
	cmd := exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	cmd.Stderr, cmd.Env = theirs, append(os.Environ(), "HOME="+profile)
	var socket *websocket.Conn
	b.start(cmd, func() {
		if socket == nil || b.send(fields{"id": 0, "method": "browser.close", "params": fields{}}) != nil {
			cmd.Process.Kill()
		}
	})
	theirs.Close()

	for reader := bufio.NewReader(messages); socket == nil; {
		line, err := reader.ReadString('\n')
		b.must(err)
		if _, address, ok := strings.Cut(strings.TrimSpace(line), "WebDriver BiDi listening on "); ok {
			socket, err = websocket.Dial(address+"/session", "", origin)
			b.must(err)
		}
	}
	go io.Copy(io.Discard, messages)
	b.must(socket.SetDeadline(time.Now().Add(patience)))
	b.send = func(command fields) error { return websocket.JSON.Send(socket, command) }
	b.receive = func() (text []byte, err error) {
		err = websocket.Message.Receive(socket, &text)
		return text, err
	}
	b.call("session.new", fields{"capabilities": fields{}})
	b.driver = firefox{b, b.call("browsingContext.create", fields{"type": "tab"})["context"]}
}

func (f firefox) Resize(width, height int) {
	f.b.call("browsingContext.setViewport", fields{"context": f.tab, "viewport": fields{"width": width, "height": height}})
}

func (f firefox) perform(device string, actions ...fields) {
	f.b.call("input.performActions", fields{"context": f.tab, "actions": []fields{{"type": device, "id": device, "actions": actions}}})
}

func (f firefox) Press(key string) {
	code := map[string]string{
		"Tab": "\ue004", "Enter": "\ue006", " ": " ", "Shift": "\ue008", "PageUp": "\ue00e", "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011",
		"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015",
	}[key]
	f.perform("key", fields{"type": "keyDown", "value": code}, fields{"type": "keyUp", "value": code})
}

func (firefox) Emulate(string, string) bool { return false }

func (f firefox) navigate(address string) {
	f.b.call("browsingContext.navigate", fields{"context": f.tab, "url": address, "wait": "complete"})
}

func (f firefox) evaluate(expression string) string {
	return f.b.call("script.evaluate", fields{"expression": expression, "target": fields{"context": f.tab}, "awaitPromise": true})["result"].(fields)["value"].(string)
}

func (f firefox) clickAt(x, y float64, _ int) {
	f.perform("pointer", fields{"type": "pointerMove", "x": int(x), "y": int(y)}, fields{"type": "pointerDown", "button": 0}, fields{"type": "pointerUp", "button": 0})
}
