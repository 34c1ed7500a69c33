// Package oauth gets and renews the token with which Reprise uses one remote MCP server.
//
// Everything that it needs later is in its store, so a login can start in one
// process and end in another. Its errors quote no token, code or response.
package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"sync"
)

// Store keeps values encrypted. Get returns nil for a name that was never put.
type Store interface {
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, value []byte) error
}

// Config describes the server, and Reprise as its client.
type Config struct {
	Name   string
	Server *url.URL
	Store  Store

	ClientID     string // empty to register
	ClientSecret func(context.Context) (string, error)
	Scopes       []string
	RedirectURL  string
}

// Client holds the one authorisation for a server.
type Client struct {
	config Config
	web    web

	logins sync.Mutex // orders Login and Finish

	renewing sync.Mutex // a refresh token may work only once
	mu       sync.Mutex
	grant    grant
	older    string // the access token before this one, which a running call may still echo
	demand   Challenge
}

// New does no I/O.
func New(config Config) *Client {
	return &Client{config: config, web: newWeb(config.Server)}
}

// owner is what a stored value was made for. Once the config says otherwise, the value is ignored.
type owner struct{ Server, ClientID string }

func (c *Client) owner() owner { return owner{c.config.Server.String(), c.config.ClientID} }

type stored[T any] struct {
	For   owner
	Value T
}

const (
	grantName = "token"
	loginName = "login"
)

func (c *Client) key(name string) string { return "mcp/" + c.config.Name + "/" + name }

// load returns the zero value if there is none.
func load[T any](ctx context.Context, c *Client, name string) (none T, err error) {
	data, err := c.config.Store.Get(ctx, c.key(name))
	if err != nil {
		return none, fmt.Errorf("read the stored %s: %w", name, err)
	}
	var s stored[T]
	if json.Unmarshal(data, &s) == nil && s.For == c.owner() {
		return s.Value, nil
	}
	return none, nil
}

func save[T any](ctx context.Context, c *Client, name string, value T) error {
	data, err := json.Marshal(stored[T]{c.owner(), value})
	if err == nil {
		err = c.config.Store.Put(ctx, c.key(name), data)
	}
	if err != nil {
		return fmt.Errorf("store the %s: %w", name, err)
	}
	return nil
}
