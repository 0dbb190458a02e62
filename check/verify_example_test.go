package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/elect/elect/check"
	"github.com/elect/elect/spec"
)

// myBully stands for your own election code. It has a bug: once it has had an
// OK, it waits for the result with no timer armed.
type myBully struct {
	id  spec.ID
	ids []spec.ID
	out spec.Output
}

func (p *myBully) Step(in spec.Input) (spec.Output, error) {
	p.out.Send = nil
	switch {
	case in.Op == spec.OpStart:
		// State holds whatever else the process remembers, which here is nothing.
		*p = myBully{id: in.ID, ids: in.IDs, out: spec.Output{State: "{}"}}
		p.elect()
	case in.Timer == spec.Answer:
		p.out.Leader, p.out.Timers = spec.Named(p.id), 0
		p.send(spec.Coordinator, func(q spec.ID) bool { return q < p.id })
	case in.Op == spec.OpTimeout:
		p.elect()
	case in.Message.Is(spec.Election):
		p.send(spec.OK, func(q spec.ID) bool { return q == in.From })
		if _, named := p.out.Leader.ID(); named {
			p.elect()
		}
	case in.Message.Is(spec.OK) && p.out.Timers.Has(spec.Answer):
		p.out.Timers = 0 // spec.Armed(spec.Result) would be right
	case in.Message.Is(spec.Coordinator):
		p.out.Leader, p.out.Timers = spec.Named(in.From), spec.Armed(spec.Silence)
	}
	return p.out, nil
}

func (p *myBully) elect() {
	p.out.Leader, p.out.Timers = spec.Name{}, spec.Armed(spec.Answer)
	p.send(spec.Election, func(q spec.ID) bool { return q > p.id })
}

func (p *myBully) send(kind string, to func(spec.ID) bool) {
	for _, q := range p.ids {
		if to(q) {
			p.out.Send = append(p.out.Send, spec.Send{To: q, Message: spec.Message{Kind: kind}})
		}
	}
}

// In a test, fail on an error and on any verdict but spec.Holds, and print result.Text.
func ExampleVerify() {
	result, err := check.Verify(context.Background(), "bully", &myBully{}, check.VerifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	if result.Verdict == spec.Fails {
		fmt.Println(result.Verdict, result.Trace.Fails)
		for _, step := range result.Trace.Steps[result.Trace.Boot:] {
			fmt.Println(step.Event)
		}
	}
	// Output:
	// fails converges
	// crash 3
	// timeout 1 silence
	// deliver 1->2
	// crash 2
	// deliver 2->1
}
