package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
)

// Ports are drawn from below the range that Linux and macOS hand out, so no
// outgoing connection or httptest server takes one before its server binds it.
const (
	firstPort = 12000
	portCount = 20000
)

// FreeAddrs returns n distinct loopback addresses that were free a moment ago.
func FreeAddrs(n int) ([]string, error) {
	var (
		addrs   []string
		lastErr error
	)
	for range n + 100 {
		if len(addrs) == n {
			return addrs, nil
		}
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount)))
		if err != nil {
			lastErr = err
			continue
		}
		defer func() { _ = listener.Close() }() // held until all are chosen
		addrs = append(addrs, listener.Addr().String())
	}
	return nil, fmt.Errorf("find a free port: %w", lastErr)
}

// StartListening starts a program that listens on n loopback addresses. If
// another process takes one first, it tries again with others, so configure
// may be called more than once.
func StartListening(n int, configure func(addrs []string) ProcessOptions) (*Process, error) {
	for attempt := 1; ; attempt++ {
		addrs, err := FreeAddrs(n)
		if err != nil {
			return nil, err
		}
		process, err := StartProcess(configure(addrs))
		if err == nil || attempt == 5 || !strings.Contains(strings.ToLower(err.Error()), "address already in use") {
			return process, err
		}
	}
}

func portOf(addr string) string { return addr[strings.LastIndexByte(addr, ':')+1:] }
