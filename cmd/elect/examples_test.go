package main

import (
	"strings"
	"testing"
)

func TestTheExampleProgramsPassVerify(t *testing.T) {
	startsProcesses(t)
	for _, example := range []struct{ algorithm, interpreter, file string }{
		{"bully", "python3", "bully.py"},
		{"ring", "node", "ring.js"},
		{"bully-probe", "python3", "bully_probe.py"},
	} {
		t.Run(example.file, func(t *testing.T) {
			t.Setenv("PYTHONUNBUFFERED", "") // If set, it would hide a missing flush.
			modes := []string{"--strict", "--strict --heartbeats", "", "--heartbeats"}
			if example.algorithm == "bully-probe" {
				modes = []string{"--strict", "-n 3 --faults crash,restart --max-time 1h"} // it does not survive a lost message
			}
			for _, mode := range modes {
				args := append([]string{"verify", example.algorithm}, strings.Fields(mode)...)
				args = append(args, "--save-dir=", "--reply-timeout=1m", "--", example.interpreter, "../../docs/examples/"+example.file)
				if stdout, stderr, status := elect(t.Context(), "", args...); status != 0 || !strings.Contains(stdout, "Holds") {
					t.Fatalf("%v: status %d\n%s%s", args, status, stdout, stderr)
				}
			}
		})
	}
}
