package oauth

import (
	"net/http"
	"regexp"
	"strings"
)

// Challenge is what a server says when it refuses a request (RFC 6750, RFC 9728).
type Challenge struct {
	Metadata string
	Scopes   []string
	// Insufficient reports a good token that lacks a scope.
	Insufficient bool
}

var (
	authParam = regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))`)
	escaped   = regexp.MustCompile(`\\(.)`)
)

// ParseChallenge reads a response's WWW-Authenticate headers.
func ParseChallenge(header http.Header) (c Challenge) {
	for _, match := range authParam.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		switch value := escaped.ReplaceAllString(match[2], "$1") + match[3]; strings.ToLower(match[1]) {
		case "resource_metadata":
			c.Metadata = value
		case "scope":
			c.Scopes = strings.Fields(value)
		case "error":
			c.Insufficient = value == "insufficient_scope"
		}
	}
	return c
}

// Note keeps a challenge for the next [Client.Login].
func (c *Client) Note(demand Challenge) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if demand.Metadata == "" {
		demand.Metadata = c.demand.Metadata
	}
	if demand.Insufficient && c.demand.Insufficient {
		demand.Scopes = union(c.demand.Scopes, demand.Scopes)
	}
	c.demand = demand
}

// Demand is the latest challenge that no login has met.
func (c *Client) Demand() Challenge {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.demand
}
