package confine

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const (
	maxURL  = 16 << 10 // bytes
	maxHost = 253
)

// Endpoint is a host and port in one spelling: lower case, ASCII, no final dot.
type Endpoint struct {
	Host string
	Port uint16
}

func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }

// Secure is where a site on the usual HTTP port is served over HTTPS. Any other endpoint stays as it is.
func (e Endpoint) Secure() Endpoint {
	if e.Port == 80 {
		e.Port = 443
	}
	return e
}

// ParseEndpoint reads host:port.
func ParseEndpoint(address string) (to Endpoint, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return to, errors.New("it is not a host and a port")
	}
	if to.Host, err = parseHost(host); err != nil {
		return to, err
	}
	to.Port, err = parsePort(port)
	return to, err
}

// ParseURL reads a web address, and says where it leads. Its errors do not quote the address.
func ParseURL(text string) (*url.URL, Endpoint, error) {
	if len(text) > maxURL {
		return nil, Endpoint{}, fmt.Errorf("it is longer than %d KiB", maxURL>>10)
	}
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return nil, Endpoint{}, errors.Unwrap(err)
	}
	usual := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	switch {
	case usual == "" || u.Host == "":
		return nil, Endpoint{}, errors.New("it must start with http:// or https:// and a host")
	case u.User != nil: // in https://listed@other, a reader sees the wrong host
		return nil, Endpoint{}, errors.New("it must not hold a user name or password")
	}
	to, err := ParseEndpoint(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual)))
	if err != nil {
		return nil, Endpoint{}, err
	}
	// So that whoever is handed u cannot read another host in it.
	u.Host = strings.TrimSuffix(to.String(), ":"+usual)
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, to, nil
}

var (
	hostForm = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// numberForm ends a name that browsers and C libraries read as an address, such as 0x7f.1.
	numberForm = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	toASCII    = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII
)

func parseHost(host string) (string, error) {
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	name, err := toASCII(host)
	if err == nil {
		_, err = toASCII(name) // some text that is no name passes once
	}
	switch name = strings.TrimSuffix(name, "."); {
	case err != nil || len(name) > maxHost || !hostForm.MatchString(name):
		return "", errors.New("its host is not a valid name or address")
	case numberForm.MatchString(name):
		return "", errors.New("its host is neither a name nor an address in the usual form, such as 192.0.2.1")
	}
	return name, nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("its port is not a number from 1 to 65535")
	}
	return uint16(port), nil
}

// entry is one item of an allow list.
type entry struct {
	Endpoint        // with no port for 80 and 443
	subdomains bool // of Host, at any depth, and not Host itself
	anyPort    bool
}

func parseEntry(text string) (e entry, err error) {
	text = strings.TrimSpace(text)
	scheme, rest, isURL := strings.Cut(text, "://")
	if isURL {
		if e.Port = map[string]uint16{"http": 80, "https": 443}[strings.ToLower(scheme)]; e.Port == 0 {
			return e, errors.New("only http and https are spoken")
		}
		text = rest
	}
	text, path, _ := strings.Cut(text, "/")
	if path != "" && !isURL {
		return e, errors.New("a path or a range of addresses cannot be listed")
	}
	text, e.subdomains = strings.CutPrefix(text, "*.")
	host, port, err := net.SplitHostPort(text)
	switch {
	case err != nil:
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	case port == "*":
		e.Port, e.anyPort = 0, true
	default:
		if e.Port, err = parsePort(port); err != nil {
			return e, err
		}
	}
	if e.Host, err = parseHost(host); err != nil {
		return e, err
	}
	if _, err := netip.ParseAddr(e.Host); err == nil && e.subdomains {
		return e, errors.New("an address has no subdomains")
	}
	return e, nil
}

func (e entry) covers(to Endpoint) bool {
	port := e.anyPort || e.Port == to.Port || e.Port == 0 && to.Secure().Port == 443
	if e.subdomains {
		return port && strings.HasSuffix(to.Host, "."+e.Host)
	}
	return port && to.Host == e.Host
}

func (e entry) String() string {
	text := e.Endpoint.String()
	if e.Port == 0 {
		text = strings.TrimSuffix(text, ":0")
	}
	if e.anyPort {
		text += ":*"
	}
	if e.subdomains {
		text = "*." + text
	}
	return text
}
