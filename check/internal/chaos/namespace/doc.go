// Package namespace gives each process a host of its own: a network namespace
// with an address and a host name, joined to the others by a router. It changes
// nothing in the machine's own network.
//
// The hosts are made in a process that has been started by Isolate. It is the first
// of a PID namespace, so when it ends the kernel kills all that runs on the hosts.
package namespace
