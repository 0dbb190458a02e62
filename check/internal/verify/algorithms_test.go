package verify_test

import (
	"testing"

	"github.com/elect/elect/check"
	"github.com/elect/elect/internal/testenv"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

func TestTheClassroomBullyIsNoBullyHalt(t *testing.T) {
	testenv.NeedsDeep(t)
	bully, _ := model.Lookup("bully")
	halt, _ := model.Lookup("bully-halt")
	expect(t, spec.Holds)(check.Verify(t.Context(), halt.Name, halt.Rules.Process(), check.VerifyOptions{}))
	expect(t, spec.Fails, "there are 2 coordinators")(check.Verify(t.Context(), "bully-halt", bully.Rules.Process(), check.VerifyOptions{}))
}

// A ladder of crashes would not require converges of it at all.
func TestChangRobertsMustConvergeWithoutFaults(t *testing.T) {
	a, _ := model.Lookup("chang-roberts")
	expect(t, spec.Holds)(check.Verify(t.Context(), a.Name, a.Rules.Process(), check.VerifyOptions{}))
	var unannounced model.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		out, rule, err := a.Rules(self, ids, from, in)
		if rule == "Follow" {
			out.Send = nil
		}
		return out, rule, err
	}
	found := expect(t, spec.Fails)(check.Verify(t.Context(), a.Name, unannounced.Process(), check.VerifyOptions{}))
	if found.Trace.Fails != spec.Converges {
		t.Error(found.Text)
	}
}
