package main

import "testing"

func TestAFlagForcesEachMethod(t *testing.T) {
	requireOutput(t, "check bully --method plain", 0, "Searched all 18 states")
	requireOutput(t, "check bully --method Diagrams --json", 0, `"method":"diagrams","states":18,"states_exact":"18"`)
	requireOutput(t, "check bully-probe -n 2 --method diagrams --json", 0, `"method":"diagrams","nodes":`) // and no count
	requireOutput(t, "check bully --recoveries 1 --calm --diagrams", 1, "the plain search decided the rest")
	requireOutput(t, "check ring --method partial-order --json", 0, `"method":"partial-order","reduced_states":`)
	requireOutput(t, "check lease -n 2 --method symmetry --json", 0, `"method":"symmetry","reduced_states":`)
	requireOutput(t, "check ring --method symmetry", 2, "the methods are plain, partial-order, diagrams")
	requireOutput(t, "check bully-probe --method symmetry", 2, "the methods are plain, diagrams")
	requireOutput(t, "check bully --method plain --diagrams", 2, "method")
}
