package hermetic

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// ErrNotLoopback is the error for an address that tests may not reach.
var ErrNotLoopback = errors.New("tests may only connect to loopback")

// DialContext is net.Dialer.DialContext for loopback addresses. It refuses
// every other one before any packet, even a DNS query, is sent.
func DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	address, err := loopback(address)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	return dialer.DialContext(ctx, network, address)
}

// loopback returns address with a literal loopback IP as its host.
func loopback(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		if name := strings.ToLower(host); name == "localhost" || strings.HasSuffix(name, ".localhost") {
			return net.JoinHostPort("127.0.0.1", port), nil
		}
		if ip, err := netip.ParseAddr(host); err == nil && ip.IsLoopback() {
			return address, nil
		}
	}
	return "", fmt.Errorf("dial %s: %w", address, ErrNotLoopback)
}
