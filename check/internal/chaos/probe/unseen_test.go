package probe

import (
	"regexp"
	"strings"
	"testing"
)

func TestATokenBetweenTwoQuestionsIsKept(t *testing.T) {
	format := Format{Pattern: regexp.MustCompile(`leader (\d+) token (?P<token>\d+)`)}
	ask := format.Output(strings.NewReader("leader 2 token 1\nleader 2 token 7\nleader 2 token 7\n"), 0, false)
	if got, _ := ask.Ask(); got.Token != 7 || got.Unseen == nil || got.Unseen.Token != 1 || got.Unseen.Unseen != nil {
		t.Errorf("%+v", got)
	}
	if got, _ := ask.Ask(); got.Unseen != nil {
		t.Error("it is given twice")
	}
}
