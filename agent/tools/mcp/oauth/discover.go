package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// resource is a server's own metadata (RFC 9728).
type resource struct {
	ID      string   `json:"resource"`
	Issuers []string `json:"authorization_servers"`
	Scopes  []string `json:"scopes_supported"`
}

// provider is an authorisation server's metadata (RFC 8414).
type provider struct {
	Issuer      string   `json:"issuer"`
	Authorize   string   `json:"authorization_endpoint"`
	Token       string   `json:"token_endpoint"`
	Register    string   `json:"registration_endpoint"`
	Scopes      []string `json:"scopes_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	PKCE        []string `json:"code_challenge_methods_supported"`
	NamesItself bool     `json:"authorization_response_iss_parameter_supported"`
}

// first returns the first of the documents that exists and is complete, or the zero value.
func first[T any](ctx context.Context, w web, complete func(T) bool, addresses ...string) (none T, err error) {
	for _, address := range slices.Compact(addresses) {
		var document T
		if err := w.exchange(ctx, address, nil, &document); err == nil && complete(document) {
			return document, nil
		} else if err != nil && !errors.Is(err, errAbsent) {
			return none, err
		}
	}
	return none, nil
}

func pathOf(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") }

// findResource reads the server's metadata, at the address that it gave or the usual ones.
func (w web) findResource(ctx context.Context, given string) (resource, error) {
	usual := Origin(w.server) + "/.well-known/oauth-protected-resource"
	addresses := []string{cmp.Or(given, usual+pathOf(w.server)), usual + pathOf(w.server), usual}
	r, err := first(ctx, w, func(r resource) bool { return len(r.Issuers) > 0 }, addresses...)
	if err != nil {
		return r, err
	}
	r.ID = cmp.Or(r.ID, Origin(w.server)+pathOf(w.server))
	// Otherwise a server could collect a token that is meant for another.
	if id, err := url.Parse(r.ID); err != nil || Origin(id) != Origin(w.server) || !strings.HasPrefix(pathOf(w.server)+"/", pathOf(id)+"/") {
		return r, fmt.Errorf("its OAuth metadata is for another address, %.200q; use that as its url if it is the same server", r.ID)
	}
	return r, nil
}

// findProvider reads the metadata of r's authorisation server. Under MCP
// 2025-03-26 none is named: it is the server itself, and may have no metadata.
func (w web) findProvider(ctx context.Context, r resource) (provider, error) {
	named, name := len(r.Issuers) > 0, Origin(w.server)
	if named {
		name = strings.TrimSuffix(r.Issuers[0], "/")
	}
	issuer, err := w.endpoint(name)
	if err != nil {
		return provider{}, err
	}
	root, path := Origin(issuer), pathOf(issuer)
	p, err := first(ctx, w, func(p provider) bool { return p.Authorize != "" && p.Token != "" },
		root+"/.well-known/oauth-authorization-server"+path,
		root+"/.well-known/openid-configuration"+path,
		root+path+"/.well-known/openid-configuration")
	switch {
	case err != nil:
		return p, err
	case p.Token == "" && !named:
		return provider{Issuer: root, Authorize: root + "/authorize", Token: root + "/token", Register: root + "/register"}, nil
	case p.Token == "":
		return p, fmt.Errorf("its authorisation server, %.200q, publishes no OAuth metadata", name)
	case named && strings.TrimSuffix(p.Issuer, "/") != name:
		return p, fmt.Errorf("its authorisation server, %.200q, claims to be %.200q", name, p.Issuer)
	case p.PKCE != nil && !slices.Contains(p.PKCE, "S256"):
		return p, errors.New("its authorisation server does not offer PKCE with S256, which MCP requires")
	}
	if _, err = w.endpoint(p.Authorize); err == nil {
		_, err = w.endpoint(p.Token)
	}
	return p, err
}
