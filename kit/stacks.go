package kit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// A goroutine is the stack of one, as a dump or a panic prints it.
type goroutine string

func (g goroutine) header() string {
	header, _, _ := strings.Cut(string(g), "\n")
	return header
}

// state is such as "runnable", "IO wait" or "select (durable)".
func (g goroutine) state() string {
	_, states, _ := strings.Cut(g.header(), "[")
	state, _, _ := strings.Cut(states, ",")
	return state
}

// bubble returns the number of g's bubble, or 0.
func (g goroutine) bubble() (number int) {
	_, text, _ := strings.Cut(g.header(), "synctest bubble ")
	_, _ = fmt.Sscanf(text, "%d", &number) // it may be in none
	return number
}

func (g goroutine) durable() bool { return strings.Contains(g.state(), "durable") }

func (g goroutine) waitsForMutex() bool { return strings.Contains(g.state(), "Mutex") }

func (g goroutine) usesRealNetwork() bool { return strings.Contains(string(g), "\nnet.(*netFD).") }

// allGoroutines returns those of the latest bubble, but for the caller.
func allGoroutines() []goroutine {
	dump := make([]byte, 2048*(32+runtime.NumGoroutine()))
	size := runtime.Stack(dump, true)
	for size == len(dump) {
		dump = make([]byte, 4*size)
		size = runtime.Stack(dump, true)
	}
	var all []goroutine
	latest := 0
	for stack := range strings.SplitSeq(string(dump[:size]), "\n\n") {
		all = append(all, goroutine(stack))
		latest = max(latest, goroutine(stack).bubble())
	}
	return slices.DeleteFunc(all[1:], func(g goroutine) bool { return g.bubble() != latest })
}

// waitForMutexes reports whether a mutex is all that keeps the goroutines from being durably blocked.
func waitForMutexes(goroutines []goroutine) bool {
	busy := func(g goroutine) bool { return !g.durable() && !g.waitsForMutex() }
	return slices.ContainsFunc(goroutines, goroutine.waitsForMutex) && !slices.ContainsFunc(goroutines, busy)
}

var framePattern = regexp.MustCompile(`(?m)^(.+)\n\t(.+):(\d+)`)

// ownLines returns the lines of the user's module that g has passed through, the latest first.
func (g goroutine) ownLines() (lines []string) {
	for _, frame := range framePattern.FindAllStringSubmatch(string(g), -1) {
		function, file := strings.TrimPrefix(frame[1], "created by "), frame[2]
		if isOwn(function, file) {
			number, _ := strconv.Atoi(frame[3]) // it is digits
			lines = append(lines, quoteLine(file, number))
		}
	}
	return lines
}

// place is ownLines as a text for a report, or the whole stack if there are none.
func (g goroutine) place() string {
	lines := g.ownLines()
	if lines == nil {
		return string(g)
	}
	return "at " + strings.Join(lines[:min(len(lines), 8)], "\nfrom ")
}

var (
	kitPackage             = reflect.TypeFor[Member]().PkgPath()
	ownModule, testPackage = importPaths()
)

func importPaths() (module, test string) {
	info, found := debug.ReadBuildInfo()
	if !found {
		info = &debug.BuildInfo{}
	}
	test = strings.TrimSuffix(info.Path, ".test")
	return cmp.Or(info.Main.Path, test), test
}

func isOwn(function, file string) bool {
	function = strings.ReplaceAll(function, "%2e", ".")
	if strings.HasPrefix(function, kitPackage+".") || filepath.Dir(file) == kitDir {
		return strings.HasSuffix(file, "_test.go")
	}
	rest, found := strings.CutPrefix(function, ownModule)
	return found && strings.IndexAny(rest, "./_") == 0
}

// kitDir finds the kit's code where it was inlined in the user's.
var kitDir = func() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(file)
}()

// quoteLine returns "FILE:LINE: CODE", with the file as seen from the test's folder.
func quoteLine(file string, number int) string {
	from := startDir
	if !filepath.IsAbs(file) { // it was built with -trimpath
		from = testPackage
	}
	if relative, err := filepath.Rel(from, file); err == nil {
		file = relative
	}
	place := fmt.Sprint(file, ":", number)
	source, _ := os.ReadFile(filepath.Join(startDir, file)) // without it there is still the place
	if lines := strings.Split(string(source), "\n"); 0 < number && number < len(lines) {
		return place + ": " + strings.TrimSpace(lines[number-1])
	}
	return place
}

// waitingLines returns the user's line at which each goroutine waits.
func waitingLines(goroutines []goroutine) (lines []string) {
	for _, g := range goroutines {
		ownStack, _, _ := strings.Cut(string(g), "\ncreated by ")
		own := goroutine(ownStack).ownLines()
		if own != nil && !strings.Contains(ownStack, "\ntesting/synctest.Test(") {
			lines = append(lines, own[0])
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// shortenPanic replaces the stack in the text of a panic with the user's lines.
func shortenPanic(text string) string {
	message, stack, found := strings.Cut(text, "\n\ngoroutine ")
	if !found {
		return text
	}
	stack, _, _ = strings.Cut(stack, "\n\n")
	return message + "\n" + goroutine("goroutine "+stack).place()
}

// refuseRealNetwork names the user's line. That may be in a goroutine that waits
// for the one with the socket, as with an http.Transport or the lookup of a name.
func refuseRealNetwork(goroutines []goroutine) {
	rank := func(g goroutine) (points int) {
		if g.usesRealNetwork() {
			points++
		}
		inNet := strings.Contains(string(g), "\nnet.") || strings.Contains(string(g), "\nnet/http.(*Transport).getConn(")
		if inNet && g.ownLines() != nil {
			points += 2
		}
		return points
	}
	culprit := slices.MaxFunc(goroutines, func(a, b goroutine) int { return rank(a) - rank(b) })
	refuse("the program uses a real socket, which the kit cannot imitate. Give it the Member's Listen and Dial.\n%s", culprit.place())
}

// explainHang finds the goroutines that keep a step from ending.
func explainHang(goroutines []goroutine) (text string) {
	for _, g := range goroutines {
		if g.durable() || strings.Contains(string(g), kitPackage+".(*life).quiesce(") {
			continue
		}
		reason := "A goroutine waits for something outside the program, such as a channel that was not made in Create"
		switch state := g.state(); {
		case strings.HasPrefix(state, "runn"):
			reason = "A goroutine is in a busy loop"
		case g.waitsForMutex():
			reason = "A goroutine waits for a mutex. That is a deadlock, or its owner sleeps or waits for a peer, which synctest cannot run"
		case state == "IO wait" || state == "syscall":
			reason = "A goroutine waits for a file, another program or the keyboard"
		}
		text += "\n" + reason + ":\n" + g.place()
	}
	return text
}
