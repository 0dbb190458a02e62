// Package soak holds only tests. They run "elect node --fenced -- COMMAND" as real
// processes on the virtual clock, through thousands of faults and changes of the
// members, and check that no two commands run at once and that no token falls.
package soak
