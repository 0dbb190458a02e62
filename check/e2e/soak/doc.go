// Package soak has only tests. They run "elect node --fenced -- COMMAND" as real
// processes on the virtual clock, through thousands of faults and changes of the
// members, and check that no two commands run at once and that no token falls.
//
// The long soak kills, pauses and cuts off nodes and guards, loses folders and changes
// the members, 10,000 times in all. It also fails if the cluster does not recover, and
// mistakes that are planted in the node fail it.
//
//	ELECT_LONG=1 go test -v -timeout 1h ./check/e2e/soak
package soak
