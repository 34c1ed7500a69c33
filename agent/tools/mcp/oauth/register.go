package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The ways in which a client proves itself to a token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// registration is how a provider knows Reprise (RFC 7591). A configured secret is not kept in it.
type registration struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret"`
	Method string `json:"token_endpoint_auth_method"`
}

// method is the first of the wanted ones that p takes.
func (p provider) method(wanted ...string) string {
	for _, method := range wanted {
		if slices.Contains(p.AuthMethods, method) {
			return method
		}
	}
	return wanted[0]
}

func (c *Client) register(ctx context.Context, p provider, scopes []string) (r registration, err error) {
	if c.config.ClientID != "" {
		return registration{ID: c.config.ClientID, Method: p.method(authBasic, authPost)}, nil
	}
	request := map[string]any{
		"client_name": "Reprise", "application_type": "native", "redirect_uris": []string{c.config.RedirectURL},
		"grant_types": []string{"authorization_code", "refresh_token"}, "response_types": []string{"code"},
		"token_endpoint_auth_method": p.method(authNone, authBasic, authPost),
	}
	if strings.HasPrefix(c.config.RedirectURL, "https:") {
		request["application_type"] = "web"
	}
	if len(scopes) > 0 {
		request["scope"] = strings.Join(scopes, " ")
	}
	if p.Register == "" {
		err = errors.New("it takes no registrations")
	} else if err = c.web.exchange(ctx, p.Register, request, &r); err == nil && r.ID == "" {
		err = errors.New("it gave no client id")
	}
	if err != nil {
		return r, fmt.Errorf("register with its authorisation server: %w. Make a client there that redirects to %s, and put its id under mcp.%s.oauth; or, if the server takes a key, put that under mcp.%[3]s.headers",
			err, c.config.RedirectURL, c.config.Name)
	}
	r.Method = cmp.Or(r.Method, p.method(authBasic, authPost, authNone))
	return r, nil
}
