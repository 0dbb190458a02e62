package picture

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestABreachIsDatedFromBeforeTheWindow(t *testing.T) {
	run := play("algorithm bully; ids 1 2 3; crash 3; timeout 2; timeout 2; recover 3; deliver 2->1; deliver 3->1; deliver 3->2; settle")
	for from, want := range map[int]string{
		4: "Step 4 breaks single-coordinator",
		6: "single-coordinator has been broken since step 4",
		7: "Step 4 breaks single-coordinator", // it is over by then
	} {
		run.From = from
		s := must(run.tell(Window))
		wantAll(t, s.Ending, want)
		if s.Frames[1].Number != from || s.Total != 7 {
			t.Errorf("from %d, it counts step %d of %d", from, s.Frames[1].Number, s.Total)
		}
	}
	run.From = 6
	wantAll(t, drawn(HTML, run), "Step 6 of 7", "Has broken single-coordinator since step 4")
	if text := drawn(HTML, run) + drawn(Mermaid, run); strings.Contains(text, "Step 6 breaks") || strings.Contains(text, "Breaks single") {
		t.Error("the breach is blamed on a step that did not cause it")
	}

	again := play("algorithm bully; ids 1 2" + strings.Repeat("; crash 2; settle; recover 2; settle", 2))
	if frames := must(again.tell(Window)).Frames; !strings.HasPrefix(frames[9].Breaks[0], "Breaks single-coordinator") {
		t.Errorf("a second breach is told as %q", frames[9].Breaks)
	}
}

func TestBlameIsOnThoseThatBreakTheProperty(t *testing.T) {
	for name, want := range map[string]string{
		"bully/counterexample-1_2_3-e1d1-single-coordinator.jsonl": "[[] [] [] [2 3]]",
		"bully/counterexample-1_2_3-e1d1-highest-wins.jsonl":       "[[] [] [] [2]]",
		"bully/counterexample-1_2_3-e1d1-converges.jsonl":          "[[] [] [] [] [1 2]]",
	} {
		var blamed []any
		for _, f := range must(Run{Trace: published(name)[0]}.tell(Window)).Frames {
			blamed = append(blamed, f.offenders)
		}
		if got := fmt.Sprint(blamed); got != want {
			t.Errorf("%s: it blames %s", name, got)
		}
	}
	// With no verdict, those that break any: 2 and 3 lead, and 1 names 2.
	s := must(play("algorithm bully; ids 0 1 2 3; crash 3; timeout 2; timeout 2; deliver 2->1; recover 3").tell(Window))
	if got := fmt.Sprint(s.Frames[5].offenders); got != "[1 2 3]" {
		t.Errorf("it blames %s", got)
	}
}

func TestALastStateThatStaysSaysSo(t *testing.T) {
	wantAll(t, drawn(SVG, stuck()), ">stays so for ever<")
	if strings.Contains(drawn(HTML, twoCoordinators())+drawn(HTML, endless()), "stays so") {
		t.Error("a state that does not stay is said to")
	}
}

func TestChipsKeepClear(t *testing.T) {
	for _, run := range []Run{scenario("bully-classic"), scenario("ring-two-initiators"), busy(1)} {
		s := must(run.tell(Window))
		c := circle(s)
		for frame := range s.Frames {
			var taken []box
			for _, n := range c.Nodes {
				if n.From <= frame && frame <= n.To {
					taken = append(taken, box{n.Part.Head.At, n.Part.Head.Width, 2 * nodeRadius})
				}
			}
			for _, l := range c.Links {
				if chip := (box{l.Part.Chip.At, l.Part.Chip.Width, 16}); l.From <= frame && frame <= l.To {
					if l.Part.Chip.Text == "" || slices.ContainsFunc(taken, chip.meets) {
						t.Errorf("%s, step %d: the chip %+v is missing or covered", run.Title, frame, l.Part.Chip)
					}
					taken = append(taken, chip)
				}
			}
		}
	}
}

func TestInitialsTellKindsApart(t *testing.T) {
	s := &story{}
	for _, text := range strings.Fields("OK RENEW(1) REFUSE(2) ASK(1) PING PING2") {
		s.messages = append(s.messages, &message{text: text})
	}
	if got := fmt.Sprint(s.initials()); got != "map[ASK:A OK:OK PING:PING PING2:PING2 REFUSE:REF RENEW:REN]" {
		t.Error(got)
	}
}
