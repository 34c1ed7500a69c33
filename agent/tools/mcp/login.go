package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/reprise/reprise/agent/tools/mcp/oauth"
	"github.com/reprise/reprise/internal/suggest"
)

// pasteRedirect does not load. A person copies it from the address bar.
const pasteRedirect = "http://127.0.0.1:33418/callback"

// LoginNeededError is a [Pool.Problems] entry, or a call's error, that [Pool.Login] resolves.
type LoginNeededError struct {
	Server string
	// More reports that its tools are on, but one of them needs a scope that the last login did not give.
	More bool
}

func (e *LoginNeededError) Error() string {
	if e.More {
		return "MCP server " + e.Server + " needs more access for some calls; an admin can give it with !login " + e.Server
	}
	return "MCP server " + e.Server + " is off until an admin logs in to it with !login " + e.Server
}

func (s *server) newOAuth(options Options) *oauth.Client {
	given := cmp.Or(s.OAuth, &OAuth{})
	return oauth.New(oauth.Config{
		Name: s.Name, Server: webAddress(s.URL), Store: options.Vault,
		ClientID: given.ClientID, Scopes: given.Scopes, RedirectURL: cmp.Or(given.RedirectURL, options.RedirectURL, pasteRedirect),
		ClientSecret: func(ctx context.Context) (string, error) {
			return s.secrets.fill(ctx, "client_secret", given.ClientSecret)
		},
	})
}

// loginWouldHelp tells a demand for OAuth from the refusal of a key in a header.
func (s *server) loginWouldHelp(status int, demand oauth.Challenge) bool {
	if status == http.StatusForbidden {
		return s.oauth != nil && demand.Insufficient
	}
	return s.oauth != nil && (s.OAuth != nil || len(s.Headers) == 0 || demand.Metadata != "")
}

func (p *Pool) withOAuth(name string) (*server, error) {
	var names []string
	for _, s := range p.servers {
		if s.Name == name && s.oauth == nil {
			return nil, fmt.Errorf("MCP server %s has no login; that takes a url and no Authorization header", name)
		} else if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return nil, fmt.Errorf("no MCP server is named %.80q%s", name, suggest.Hint(name, names))
}

// Login returns the link at which a person authorises Reprise to use a server. Everyone
// then uses it with the rights of whoever opens the link, so send it only to an admin.
func (p *Pool) Login(ctx context.Context, server string) (link string, err error) {
	s, err := p.withOAuth(server)
	if err != nil {
		return "", err
	}
	if s.awaitStart(ctx); ctx.Err() != nil { // its refusal says where to log in
		return "", context.Cause(ctx)
	}
	link, err = s.oauth.Login(ctx)
	return link, s.loginFailed(err)
}

// Finish completes a [Pool.Login] with the address that the browser was sent to.
// When it returns nil, the server's tools are on.
func (p *Pool) Finish(ctx context.Context, server, callbackURL string) error {
	s, err := p.withOAuth(server)
	if err != nil {
		return err
	}
	if err := s.oauth.Finish(ctx, callbackURL); err != nil {
		return s.loginFailed(err)
	}
	if conn := s.state().conn; conn != nil {
		conn.retire(errors.New("it has a new login")) // a session, and its tools, may belong to one account
	}
	if _, err = s.connection(ctx); err != nil { // that start may have begun before the login
		_, err = s.connection(ctx)
	}
	if _, refused := errors.AsType[*LoginNeededError](err); refused {
		return s.loginFailed(fmt.Errorf("it refuses the token that the login gave; check the account, and mcp.%s.oauth.scopes", s.Name))
	}
	return err
}

func (s *server) loginFailed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("log in to MCP server %s: %w", s.Name, s.secrets.scrub(err))
}

// Callback finishes the login of whichever server a browser comes back from. Anyone may
// reach it: only the state in a login's link makes it act, or say more than that it failed.
func (p *Pool) Callback() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if r.Method != http.MethodGet {
			w.Header().Set("Allow", http.MethodGet)
			http.Error(w, "Open the login link in a browser.", http.StatusMethodNotAllowed)
			return
		}
		name := oauth.ServerOf(r.URL.Query().Get("state"))
		_, unknown := p.withOAuth(name)
		switch err := p.Finish(r.Context(), name, r.URL.String()); {
		case unknown != nil || errors.Is(err, oauth.ErrNoLogin):
			http.Error(w, oauth.ErrNoLogin.Error()+".", http.StatusBadRequest)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		default:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprintln(w, "Reprise is logged in. You can close this page.")
		}
	})
}
