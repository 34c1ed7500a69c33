package config

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

// listen reads an address. A bare port is on loopback.
func (r *reader) listen(c document.Cursor) string {
	address := r.setting(c)
	if document.IsNumber(address) {
		address = net.JoinHostPort("127.0.0.1", address)
	}
	_, port, _ := net.SplitHostPort(address) // a failure leaves no port
	if _, err := strconv.ParseUint(port, 10, 16); address != "" && err != nil {
		c, _ = r.override(c)
		c.Fail("must be a port such as 8080, or an address such as 0.0.0.0:8080")
	}
	return address
}

func (r *reader) publicURL(c document.Cursor) string {
	address := strings.TrimRight(r.text(c), "/")
	if u, err := url.Parse(address); address != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		c.Fail("must be a URL such as https://reprise.example.org")
	}
	return address
}
