package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// The ports lie below those that the system hands out, or a connection could take one before its server has.
const firstPort, ports = 20_000, 12_000

var (
	offset = rand.Uint32N(ports) // apart from other test processes
	given  atomic.Uint32
)

// FreeAddress is a loopback address for another process to listen on.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", firstPort+(offset+given.Add(1))%ports)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
