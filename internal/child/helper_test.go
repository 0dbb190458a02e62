package child

import (
	"fmt"
	"strings"
	"testing"
)

var echo = Helper{Name: "(echo)", Main: func(args []string) int {
	fmt.Print(args)
	return 7
}}

var testHelpers []Helper // of one system's tests

func TestMain(m *testing.M) {
	Serve(Watchdog, Guard, echo)
	Serve(testHelpers...)
	m.Run()
}

func TestAHelperGetsItsArgumentsAndGivesItsStatus(t *testing.T) {
	cmd, err := echo.Command("a", "b")
	if err != nil {
		t.Fatal(err)
	}
	output, err := cmd.Output()
	if string(output) != "[a b]" || fmt.Sprint(err) != "exit status 7" {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestAHelperThatWasNotOfferedCannotStart(t *testing.T) {
	_, err := Helper{Name: "(other)"}.Command()
	if err == nil || !strings.Contains(err.Error(), "does not offer") {
		t.Errorf("got %v", err)
	}
}
