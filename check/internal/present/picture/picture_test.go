package picture

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/elect/elect/check/internal/format/script"
	"github.com/elect/elect/check/internal/format/tracefile"
	"github.com/elect/elect/check/internal/testkit/fixture"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// play runs a script whose lines end in semicolons.
func play(text string) Run {
	return Run{Trace: must(must(script.Parse("test", strings.NewReader(strings.ReplaceAll(text, ";", "\n")))).Run(nil))}
}

var publishedFiles = os.DirFS("../../../../spec/traces")

func published(name string) []spec.Trace {
	return must(tracefile.ReadAll(name, strings.NewReader(string(must(fs.ReadFile(publishedFiles, name))))))
}

func twoCoordinators() Run {
	return Run{Trace: published("bully/counterexample-1_2_3-c1r1-single-coordinator.jsonl")[0]}
}

func endless() Run {
	return Run{Trace: published("ring-active/counterexample-1_2_3-c1r1-converges.jsonl")[0]}
}

func stuck() Run {
	return Run{Trace: published("bully/counterexample-1_2_3-e1d1-converges.jsonl")[0]}
}

func scenario(name string) Run {
	return Run{Trace: must(must(script.Parse(name, bytes.NewReader(must(os.ReadFile("../../../../spec/scenarios/"+name+".txt"))))).Run(nil))}
}

// busy has 8 processes, and over 50 steps in each round.
func busy(rounds int) Run {
	return play("algorithm bully; ids 0 1 2 3 4 5 6 7" + strings.Repeat("; crash 7; timeout 0; settle; recover 7; settle", rounds))
}

func drawn(format func(io.Writer, Source) error, run Source) string {
	var text strings.Builder
	must(0, format(&text, run))
	return text.String()
}

// readSVG returns an SVG's text and the names of its elements. It must be well formed.
func readSVG(t *testing.T, svg string) (text string, elements []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		switch token, err := decoder.Token(); token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
		case xml.CharData:
			text += string(token) + "\n"
		case nil:
			if err != io.EOF {
				t.Fatal(err)
			}
			return text, slices.Compact(slices.Sorted(slices.Values(elements)))
		}
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func TestEachMessageMeetsItsFate(t *testing.T) {
	for text, want := range map[string][]string{
		"algorithm ring; ids 1 2 3 4; crash 4; timeout 2; skip 2->3; deliver 2->3; deliver 3->4; drop 2->4; deliver 3->1; crash 1; lose 1->2; timeout 3": {
			"2->3 at 2, received at 4, back at [3]", "2->4 at 3, dropped at 6", "3->4 at 4, returned at 5",
			"3->1 at 5, received at 7", "1->2 at 7, dropped at 9", "3->4 at 10, flying at 11",
		},
		"algorithm bully; ids 1 2 3; crash 3; timeout 1; crash 2": {"1->2 at 2, refused at 3", "1->3 at 2, refused at 2"},
	} {
		var got []string
		for _, m := range must(play(text).tell(Window)).messages {
			fate := []string{"flying", "received", "returned", "refused", "dropped"}[m.fate]
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%d->%d at %d, %s at %d, back at %v", m.from, m.to, m.sent, fate, m.ended, m.skips), ", back at []"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestPublishedTracesAreDrawnInFull(t *testing.T) {
	pattern := "*/*example*.jsonl"
	if testenv.Deep() {
		pattern = "*/*.jsonl"
	}
	names := must(fs.Glob(publishedFiles, pattern))
	if len(names) == 0 {
		t.Fatal("there are no traces")
	}
	for _, name := range names {
		for _, trace := range published(name) {
			d := layOut(must(Run{Trace: trace}.tell(Window)))
			for i, f := range d.Frames[1:] {
				sent := slices.DeleteFunc(slices.Clone(d.messages), func(m *message) bool { return m.sent != i+1 })
				step := trace.Steps[len(trace.Steps)-d.Last()+i]
				in := step.Input
				arrives := slices.ContainsFunc(d.messages, func(m *message) bool {
					return m.ended == i+1 && m.fate == received && m.from == in.From && step.Process.Is(m.to) && m.text == in.Message.String()
				})
				if len(sent) != len(step.Output.Send) || arrives != (in.Op == spec.OpReceive) {
					t.Errorf("%s: the arrows are wrong for step %d: %s", name, f.Number, f.Sentence)
				}
			}
			if svg := drawn(SVG, Run{Trace: trace}); regexp.MustCompile("NaN|Inf|ZgotmplZ").MatchString(svg) {
				t.Errorf("%s: the SVG holds a value that is none", name)
			}
		}
	}
}

func TestWhatIsWrongStandsOut(t *testing.T) {
	d := layOut(must(twoCoordinators().tell(Window)))
	var ringed []point
	for _, m := range d.Marks {
		if m.Kind == "offender" {
			ringed = append(ringed, m.At)
		}
	}
	if !slices.Equal(ringed, []point{d.at(2, 4), d.at(3, 4)}) || d.Opening() != 4 || d.Loop != nil {
		t.Errorf("rings at %v, and it opens at %d", ringed, d.Opening())
	}

	run := endless()
	d = layOut(must(run.tell(Window)))
	if start := d.Last() - run.Loop + 1; d.Loop == nil || d.Loop.Top != d.Rows[start].Top || d.Opening() != start {
		t.Errorf("the loop is %v, and should begin at step %d", d.Loop, start)
	}
	wantAll(t, drawn(SVG, run), "repeats for ever", "It never settles")
	wantAll(t, drawn(Mermaid, run), "loop for ever\n  p2->>p3: ELECTION(2)\n  Note over p3: Step 11 [Record]", "  end\n")
	if part := must(run.tell(run.Loop - 1)); layOut(part).Loop != nil {
		t.Error("a part of the loop is drawn as the whole")
	}

	wantAll(t, drawn(SVG, play("algorithm bully; ids 1 2; crash 2; settle; recover 2; settle")), "Step 4 breaks single-coordinator", `class="row breach"`)
	if svg := drawn(SVG, play("algorithm bully; ids 1 2; crash 2; settle")); regexp.MustCompile(`class="[a-z ]*(breach|fault|offender|verdict)`).MatchString(svg) {
		t.Error("a sound run is drawn with a fault")
	}
}

func TestExpectedStandsBesideGot(t *testing.T) {
	send := func(kind string, to ...spec.ID) *spec.Output {
		out := &spec.Output{}
		for _, q := range to {
			out.Send = append(out.Send, spec.Send{To: q, Message: spec.Message{Kind: kind}})
		}
		return out
	}
	for want, got := range map[string]*spec.Output{
		"OK to 1":                              send("ok", 1),
		"OK to 1, 2":                           send("ok", 2, 1), // the order is no difference
		`[{"to":1,"message":{"kind":"OK"}},{"`: send("OK", 1, 2),
	} {
		run := play("algorithm bully; ids 1 2 3; crash 3; timeout 1")
		run.Fault = &Fault{Text: "Wrong.", Expected: send("ok", 1, 2), Got: got}
		if d := must(run.tell(Window)).Differences[2]; !strings.HasPrefix(d.Got, want) || (d.Expected == d.Got) != (want == "OK to 1, 2") {
			t.Errorf("%+v, want %s", d, want)
		}
	}
}

func TestALongRunIsAWindow(t *testing.T) {
	run := busy(6)
	total := len(run.Steps) - run.Boot
	s := must(run.tell(Window))
	if len(s.Frames) != Window+1 || s.Frames[Window].Number != total {
		t.Errorf("%d frames, up to step %d of %d", len(s.Frames), s.Frames[s.Last()].Number, total)
	}
	run.From = 20
	s = must(run.tell(Window))
	wantAll(t, s.Subtitle+s.Ending, fmt.Sprint("steps 20 to 319 of ", total), "goes on")
	if s.messages[0].sent != 0 {
		t.Error("what was in flight before the window is missing")
	}
	for _, run.From = range []int{-1, total + 1} {
		if _, err := run.tell(Window); err == nil {
			t.Errorf("it begins at step %d", run.From)
		}
	}

	ids := strings.Trim(fmt.Sprint(fixture.Ascending(20)), "[]")
	if text := drawn(Mermaid, play("algorithm ring; ids "+ids+strings.Repeat("; early 1; settle", 8))); len(text) > mermaidLimit || len(text) < mermaidLimit/2 {
		t.Errorf("Mermaid gets %d bytes", len(text))
	}
}

func TestARunThatCannotHappenIsRefused(t *testing.T) {
	impossible, misfit := twoCoordinators(), twoCoordinators()
	impossible.Steps = impossible.Steps[1:]
	misfit.Loop = 1000
	for _, run := range []Run{impossible, misfit, {}} {
		if err := HTML(io.Discard, run); err == nil {
			t.Errorf("it draws %+v", run.Config)
		}
	}
}

const markupText = "</TEXT></SVG></TITLE><SCRIPT>X</SCRIPT><IMG SRC=X> & \"' ]]> ; #35; %% $$X$$ ``` <BR/>"

// foreign has markup, and what XML cannot hold, in every place that takes text.
func foreign() Run {
	const text = markupText + "\nend\x00\ufffe\u202e\xff"
	run := play("algorithm bully; ids 1 2 3; crash 3; timeout 1")
	last := &run.Steps[len(run.Steps)-1]
	last.Output.Send = []spec.Send{{To: 2, Message: spec.Message{Kind: text, Extra: `{"a":"<img>"}`}}, {To: 1, Message: spec.Message{Kind: "<a>"}}, {To: 3}}
	run.Title, last.Rule = text, text
	run.Fault = &Fault{Text: text, Expected: &spec.Output{}, Got: &last.Output}
	return run
}

func TestTextStaysText(t *testing.T) {
	text, elements := readSVG(t, drawn(SVG, foreign()))
	wantAll(t, text, markupText+`\nend\x00\ufffe\u202e`)
	if want := strings.Fields("circle desc g path rect style svg text title"); !slices.Equal(elements, want) {
		t.Errorf("the SVG has the elements %v", elements)
	}

	if page := strings.ToLower(drawn(HTML, foreign())); strings.Count(page, "<script") != 1 || strings.Contains(page, "<img") || strings.Contains(page, "<a>") {
		t.Error("the page has foreign elements")
	}

	const words = `([a-zA-Z0-9 .,'()\[\]-]|#\d+;|<br/>)*`
	statement := regexp.MustCompile(`^(sequenceDiagram|  (participant p\d as \d|rect rgba\(.*\)|end|(Note over p\d(,p\d)?|p\d[-x>)]+p\d): ` + words + `))\n$`)
	diagram := drawn(Mermaid, foreign())
	for line := range strings.Lines(diagram) {
		if !statement.MatchString(line) {
			t.Errorf("Mermaid might heed %q", line)
		}
	}
	wantAll(t, html.UnescapeString(strings.ReplaceAll(diagram, "#", "&#")), "$$X$$ ```")
}

func TestOrdinaryTextIsNotSpelledOut(t *testing.T) {
	if got := plain("Lië\u00a0👨\u200d💻 and more", 8); got != "Lië 👨\u200d💻 …" {
		t.Errorf("%q", got)
	}
}

func TestWrapKeepsEveryCharacter(t *testing.T) {
	text := "1 sends " + strings.Repeat("語", 30) + " to 2, and waits for an answer."
	lines := wrap(text, 10, 100)
	if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") ||
		slices.ContainsFunc(lines, func(line string) bool { return width(line, 10) > 100 }) {
		t.Errorf("%q", lines)
	}
}

func BenchmarkPage(b *testing.B) {
	for run := busy(5); b.Loop(); {
		drawn(HTML, run)
	}
}
