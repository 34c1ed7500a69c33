package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// renewEarly is how long before its end a token is renewed, or half its life if that is less.
const renewEarly = time.Minute

// grant is what a login gave.
type grant struct {
	Terms           terms
	Access, Refresh string
	Issued, Renew   time.Time // Renew is zero if the provider named no end
}

func (g grant) usable(refused string) bool {
	return g.Access != "" && g.Access != refused && (g.Renew.IsZero() || g.Refresh == "" || time.Now().Before(g.Renew))
}

func (c *Client) held() grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.grant
}

func (c *Client) hold(g grant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.Access != c.grant.Access {
		c.older = cmp.Or(c.grant.Access, c.older)
	}
	c.grant = g
}

// Secrets lists the values that must not be shown. Some may be empty.
func (c *Client) Secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return []string{c.grant.Access, c.older, c.grant.Refresh, c.grant.Terms.Client.Secret}
}

// Token returns an access token other than the one that the server has just
// refused, if any. It is empty if only a login can get one.
func (c *Client) Token(ctx context.Context, refused string) (string, error) {
	if g := c.held(); g.usable(refused) {
		return g.Access, nil
	}
	c.renewing.Lock()
	defer c.renewing.Unlock()
	g, err := c.latest(ctx)
	if err != nil || g.usable(refused) {
		return g.Access, err
	}
	if g.Refresh == "" {
		return "", nil
	}
	ctx = context.WithoutCancel(ctx) // the answer may hold the only refresh token that still works
	next, err := c.redeem(ctx, g.Terms, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
	if errors.Is(err, errDenied) {
		// Another process may have used the refresh token first. So the refusal is not stored, and loses to its grant.
		c.hold(grant{Issued: g.Issued})
		g, err = c.latest(ctx)
		return g.Access, err
	} else if err != nil {
		return "", fmt.Errorf("renew its token: %w", err)
	}
	c.hold(next)
	return next.Access, save(ctx, c, grantName, next)
}

// latest takes up the stored grant if it is newer, as when another process made it.
func (c *Client) latest(ctx context.Context) (grant, error) {
	g, err := load[grant](ctx, c, grantName)
	if err == nil && g.Issued.After(c.held().Issued) {
		c.hold(g)
	}
	return c.held(), err
}

var errDenied = errors.New("the authorisation server gave no token")

// redeem asks the token endpoint for a grant.
func (c *Client) redeem(ctx context.Context, t terms, params url.Values) (grant, error) {
	secret, err := c.config.ClientSecret(ctx)
	if err != nil {
		return grant{}, err
	}
	params.Set("resource", t.Resource)
	// Of x/oauth2's flows, only this one lets a refresh name the resource, as MCP requires.
	request := clientcredentials.Config{
		ClientID: t.Client.ID, ClientSecret: cmp.Or(t.Client.Secret, secret),
		TokenURL: t.Provider.Token, EndpointParams: params, AuthStyle: oauth2.AuthStyleInParams,
	}
	if t.Client.Method == authNone {
		request.ClientSecret = ""
	} else if t.Client.Method == authBasic && request.ClientSecret != "" {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, c.web.client))
	if failure, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := failure.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return grant{}, fmt.Errorf("the authorisation server answered HTTP %d", status)
		}
		return grant{}, fmt.Errorf("%w%s", errDenied, reason(failure.ErrorCode))
	} else if _, ok := errors.AsType[*url.Error](err); ok {
		return grant{}, fmt.Errorf("reach the authorisation server: %w", Bare(err))
	} else if err != nil || !httpguts.ValidHeaderFieldValue(token.AccessToken) {
		return grant{}, errors.New("the authorisation server's answer holds no token")
	}
	// Without the monotonic reading, times compare the same before and after they are stored.
	g := grant{Terms: t, Access: token.AccessToken, Refresh: cmp.Or(token.RefreshToken, params.Get("refresh_token")), Issued: time.Now().Round(0)}
	if !token.Expiry.IsZero() {
		g.Renew = token.Expiry.Add(-min(renewEarly, time.Until(token.Expiry)/2)).Round(0)
	}
	return g, nil
}
