package mcp

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const maxServerName = 32

// serverName has no "__" and does not end in "_", so no two servers' tools can share a name.
var serverName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*$`)

// The values of [Config.Transport].
const (
	TransportHTTP = "http"
	TransportSSE  = "sse"
)

// Config says how to reach one server: by Command or at URL.
type Config struct {
	Name string
	// Timeout ends a call. Zero means a minute.
	Timeout time.Duration

	Command []string
	// Env is added to the few variables that every child gets. A value may hold {{secret:LABEL}}.
	Env map[string]string
	// Dir is where the server runs; empty for the bot's own folder.
	Dir string

	URL string
	// Transport, if empty, is streamable HTTP, or SSE where that is refused.
	Transport string
	// Headers go with each request to URL's origin. A value may hold {{secret:LABEL}}.
	Headers map[string]string
	// OAuth may be nil: a server that asks for OAuth gets it, unless Headers has Authorization.
	OAuth *OAuth
}

// OAuth is what a server's metadata cannot tell.
type OAuth struct {
	// ClientID, if empty, is got by registering.
	ClientID string
	// ClientSecret may hold {{secret:LABEL}}.
	ClientSecret string
	// Scopes, if empty, are those that the server asks for.
	Scopes []string
	// RedirectURL, if empty, is [Options.RedirectURL].
	RedirectURL string
}

// Vault keeps what must stay secret.
type Vault interface {
	// Get returns nil, and no error, for a name that was never put.
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, value []byte) error
	// Fill replaces each {{secret:LABEL}} in text, which is bound for server.
	Fill(ctx context.Context, server, text string) (string, error)
}

// Options are what a pool's servers share.
type Options struct {
	// Vault is first used by [Pool.Run]. Without one there is no OAuth and no {{secret:LABEL}}.
	Vault Vault
	// RedirectURL is where a browser reaches [Pool.Callback]. If it is empty, the
	// browser is sent to a loopback address that does not load, and a person pastes that.
	RedirectURL string
}

// Check reports why no server could start from c.
func (c Config) Check() error {
	switch {
	case len(c.Name) > maxServerName || !serverName.MatchString(c.Name):
		return fmt.Errorf("%q cannot name an MCP server; start with a letter, and use up to %d letters, digits, hyphens and single underscores between them", c.Name, maxServerName)
	case c.Timeout < 0:
		return fmt.Errorf("mcp.%s.timeout is negative; use a duration such as 1m, or leave it out", c.Name)
	case c.URL != "":
		return c.checkRemote()
	case len(c.Command) == 0:
		return fmt.Errorf("MCP server %s has no command; set mcp.%[1]s.command to a program and its arguments, or mcp.%[1]s.url to an address", c.Name)
	case c.Transport != "" || len(c.Headers) > 0 || c.OAuth != nil:
		return fmt.Errorf("mcp.%s has a command, so transport, headers and oauth do not apply; remove them, or use url", c.Name)
	}
	return nil
}

func (c Config) checkRemote() error {
	for name := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("mcp.%s.headers has a name that is not valid; write each header as Name: value", c.Name)
		}
	}
	switch address := webAddress(c.URL); {
	case len(c.Command) > 0 || len(c.Env) > 0 || c.Dir != "":
		return fmt.Errorf("mcp.%s has a url, so command, env and dir do not apply; remove them, or the url", c.Name)
	case address == nil || strings.Contains(c.URL, "{{"):
		return fmt.Errorf("mcp.%s.url must be an http or https address with no password or secret in it; put credentials under headers", c.Name)
	case c.Transport != "" && c.Transport != TransportHTTP && c.Transport != TransportSSE:
		return fmt.Errorf("mcp.%s.transport is %q; use http or sse, or leave it out to try both", c.Name, c.Transport)
	case c.OAuth == nil:
		return nil
	case !c.mayUseOAuth():
		return fmt.Errorf("mcp.%s has both oauth and an Authorization header; remove one", c.Name)
	case c.OAuth.ClientSecret != "" && c.OAuth.ClientID == "":
		return fmt.Errorf("mcp.%s.oauth has a client secret and no client id; add the id", c.Name)
	case c.OAuth.RedirectURL != "" && webAddress(c.OAuth.RedirectURL) == nil:
		return fmt.Errorf("the redirect address in mcp.%s.oauth must start with http:// or https://", c.Name)
	}
	return nil
}

func (c Config) mayUseOAuth() bool {
	for name := range c.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return c.URL != ""
}

// webAddress is nil unless text is an http or https address without credentials.
func webAddress(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return nil
	}
	return address
}
