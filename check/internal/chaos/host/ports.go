// Package host hands out ports that nobody else takes, and lists the sockets that are in use.
package host

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
)

// The blocks lie below the ports that kernels hand out by themselves, so no
// stray connection takes the port of a process while that is down.
const firstPort, blockSize, blocks = 12000, 800, 25

// Blocks are taken in turn, so that a cluster does not meet the last one's
// sockets in TIME_WAIT.
var lastBlock = rand.IntN(blocks)

// Forking is held while a child is started. Until its exec, a child would hold a
// copy of a socket that ClaimPorts has closed.
var Forking sync.Mutex

// Address returns the address of a port on loopback.
func Address(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// ClaimPorts returns n free ports. Until claim is closed it listens on the
// first port of their block, which keeps every other run of the harness out.
func ClaimPorts(n int) (ports []int, claim io.Closer, err error) {
	Forking.Lock()
	defer Forking.Unlock()
	for range blocks {
		lastBlock = (lastBlock + 1) % blocks
		base := firstPort + lastBlock*blockSize
		claim, err = net.Listen("tcp", Address(base))
		if err != nil {
			continue
		}
		ports = nil
		for port := base + 1; port < base+blockSize && len(ports) < n; port++ {
			if listener, err := net.Listen("tcp", Address(port)); err == nil {
				listener.Close()
				ports = append(ports, port)
			}
		}
		if len(ports) == n {
			return ports, claim, nil
		}
		claim.Close()
	}
	return nil, nil, fmt.Errorf("found no %d free ports on 127.0.0.1 from %d to %d", n, firstPort, firstPort+blocks*blockSize)
}
