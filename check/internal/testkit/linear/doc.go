// Package linear records what concurrent clients see of a cluster, and has Porcupine judge
// it: the register, and leadership as a lock with rising tokens. Its tests run the example
// register in virtual time and as real processes.
//
// With ELECT_DEEP=1, they run Bully and Ring under kills, pauses and cuts: in virtual time
// with 3 to 5 nodes and 1,000 seeds each in the long tier, and as real processes. No clock drifts there, no
// unsynced write is lost, and only the real processes are truly frozen. Their leadership
// is sampled every 20 ms, so a shorter overlap can be missed.
//
// Without `--fenced`, a partition breaks the register: "-run TestSplitBrain -picture
// '$PWD/split-brain.html'" draws such a history.
package linear
