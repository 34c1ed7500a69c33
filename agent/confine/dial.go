package confine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

const dialTimeout = 15 * time.Second

// ErrNotPublic is wrapped by the error of a dial that the rule refused.
var ErrNotPublic = errors.New("not a public address")

// Network is the one way for a tool to dial. It reaches public addresses, and
// others only under a host and port that the operator has listed.
type Network struct{ allow []entry }

// NewNetwork reads an allow list. An entry is a host, *.domain or a URL. A host
// stands for ports 80 and 443 unless :PORT or :* follows.
func NewNetwork(allow []string) (*Network, error) {
	n := &Network{}
	for _, text := range allow {
		e, err := parseEntry(text)
		if err != nil {
			return nil, fmt.Errorf("%.80q cannot be allowed: %w; write a host, host:port, host:*, *.domain or a URL", text, err)
		}
		if !slices.Contains(n.allow, e) {
			n.allow = append(n.allow, e)
		}
	}
	return n, nil
}

// Lists reports whether the allow list covers to.
func (n *Network) Lists(to Endpoint) bool {
	return slices.ContainsFunc(n.allow, func(e entry) bool { return e.covers(to) })
}

// Caution says why a person must approve a request to an endpoint. It is empty for a listed one.
func (n *Network) Caution(to Endpoint) string {
	if n.Lists(to) {
		return ""
	}
	return fmt.Sprintf("%s is not in http.allow, and an address can carry data out.", to)
}

// Entries returns the allow list in its normal form.
func (n *Network) Entries() []string {
	texts := make([]string, len(n.allow))
	for i, e := range n.allow {
		texts[i] = e.String()
	}
	return texts
}

// DialContext connects to host:port over TCP, whatever the proxy variables say. It judges
// each address just before connecting to it, so a name that changes its answer gains nothing.
func (n *Network) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	to, err := ParseEndpoint(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		at, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return n.admit(to, at.Addr())
	}}
	conn, err := dialer.DialContext(ctx, "tcp", to.String())
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err // without "dial tcp" and the address
	}
	return conn, err
}

// admit judges one address that an endpoint's host resolved to.
func (n *Network) admit(to Endpoint, addr netip.Addr) error {
	addr = addr.Unmap()
	switch {
	case isPublic(addr):
		return nil
	case !n.Lists(to):
		return fmt.Errorf("%s is %w; an admin can add %s to http.allow", addr, ErrNotPublic, to)
	case addr.IsLinkLocalUnicast() && to.Host != addr.String():
		// Clouds hand out credentials there, and whoever runs a listed name's DNS could point at it.
		return fmt.Errorf("%s is link-local and %w; it is reached only by number, and only if that is in http.allow", addr, ErrNotPublic)
	}
	return nil
}

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	nat64         = netip.MustParsePrefix("64:ff9b::/96")

	// special holds the ranges that are set aside: all of IPv4's, and IPv6's within globalUnicast.
	special = prefixes(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
		192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
		168.63.129.16/32
		2001::/23 2001:db8::/32 2002::/16 3fff::/20`)  // 168.63.129.16 is Azure's host agent
)

func prefixes(list string) (parsed []netip.Prefix) {
	for text := range strings.FieldsSeq(list) {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

// isPublic reports whether addr is on the open internet. An IPv4 address inside an IPv6
// one counts as itself if it is mapped or translated; the tunnelled forms are never public.
func isPublic(addr netip.Addr) bool {
	if addr = addr.Unmap(); nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return (addr.Is4() || globalUnicast.Contains(addr)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(addr) })
}
