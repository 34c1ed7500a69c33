package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

const (
	loginLife   = time.Hour
	linkReuse   = 10 * time.Minute // so that asking twice does not void the link that someone has open
	maxCallback = 16 << 10         // bytes
)

// terms are what a login settles, and a refresh needs again.
type terms struct {
	Provider provider
	Client   registration
	Resource string
	Redirect string
	Scopes   []string
}

// login is one that waits for a person.
type login struct {
	Terms                 terms
	State, Verifier, Link string
	Began                 time.Time
}

// Login returns the link at which a person authorises Reprise.
func (c *Client) Login(ctx context.Context) (link string, err error) {
	c.logins.Lock()
	defer c.logins.Unlock()
	open, err := load[login](ctx, c, loginName)
	if err != nil {
		return "", err
	}
	held, err := load[grant](ctx, c, grantName)
	if err != nil {
		return "", err
	}
	t, err := c.discover(ctx, held.Terms.Scopes)
	if err != nil {
		return "", err
	}
	switch {
	case t.like(open.Terms) && time.Since(open.Began) < linkReuse:
		return open.Link, nil
	case t.like(held.Terms) && open.State == "": // a login that was never finished may mean that the provider forgot the client
		t.Client = held.Terms.Client
	default:
		if t.Client, err = c.register(ctx, t.Provider, t.Scopes); err != nil {
			return "", err
		}
	}
	l := login{Terms: t, State: c.config.Name + "." + rand.Text(), Verifier: oauth2.GenerateVerifier(), Began: time.Now()}
	request := oauth2.Config{ClientID: t.Client.ID, Endpoint: oauth2.Endpoint{AuthURL: t.Provider.Authorize}, RedirectURL: t.Redirect, Scopes: t.Scopes}
	l.Link = request.AuthCodeURL(l.State, oauth2.S256ChallengeOption(l.Verifier), oauth2.SetAuthURLParam("resource", t.Resource))
	if err := save(ctx, c, loginName, l); err != nil {
		return "", err
	}
	return l.Link, nil
}

func (t terms) like(other terms) bool {
	return t.Provider.Issuer == other.Provider.Issuer && t.Provider.Token == other.Provider.Token &&
		t.Redirect == other.Redirect && slices.Equal(t.Scopes, other.Scopes)
}

// discover works out all the terms but the client.
func (c *Client) discover(ctx context.Context, granted []string) (terms, error) {
	demand := c.Demand()
	r, err := c.web.findResource(ctx, demand.Metadata)
	if err != nil {
		return terms{}, err
	}
	p, err := c.web.findProvider(ctx, r)
	if err != nil {
		return terms{}, err
	}
	scopes := r.Scopes
	switch {
	case demand.Insufficient:
		scopes = union(c.config.Scopes, granted, demand.Scopes)
	case len(c.config.Scopes) > 0:
		scopes = c.config.Scopes
	case len(demand.Scopes) > 0:
		scopes = demand.Scopes
	}
	// Some providers give no refresh token without it. By itself it would displace their default scopes.
	if offline := "offline_access"; len(scopes) > 0 && slices.Contains(p.Scopes, offline) {
		scopes = union(scopes, []string{offline})
	}
	return terms{Provider: p, Resource: r.ID, Redirect: c.config.RedirectURL, Scopes: union(scopes)}, nil
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// ServerOf names the server whose login has the given state.
func ServerOf(state string) string {
	name, _, _ := strings.Cut(state, ".")
	return name
}

// ErrNoLogin reports an address that belongs to no open login.
var ErrNoLogin = errors.New("that address does not belong to an open login; a link works once, for an hour, and a newer one replaces it. Ask for a new link")

// Finish trades the code in the address that the browser was sent to for a token.
func (c *Client) Finish(ctx context.Context, callback string) error {
	address, err := url.Parse(strings.Trim(callback, "<>` \t\r\n"))
	if len(callback) > maxCallback || err != nil || !address.Query().Has("state") || address.Query().Has("code_challenge") {
		return errors.New("that is not the address that the browser was sent to after the login; copy all of it from the address bar, even if the page did not load")
	}
	c.logins.Lock()
	defer c.logins.Unlock()
	l, err := load[login](ctx, c, loginName)
	if err != nil {
		return err
	}
	query := address.Query()
	switch p := l.Terms.Provider; {
	case time.Since(l.Began) > loginLife || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(l.State)) == 0:
		return ErrNoLogin
	case (p.NamesItself || query.Has("iss")) && query.Get("iss") != p.Issuer: // RFC 9207
		return errors.New("the answer did not come from the authorisation server that was asked; open the link again")
	case query.Has("error") || query.Get("code") == "":
		return fmt.Errorf("the authorisation server did not grant access%s; open the link to try again", reason(query.Get("error")))
	}
	ctx = context.WithoutCancel(ctx) // the code works only once
	g, err := c.redeem(ctx, l.Terms, url.Values{
		"grant_type": {"authorization_code"}, "code": {query.Get("code")}, "code_verifier": {l.Verifier}, "redirect_uri": {l.Terms.Redirect},
	})
	if err != nil {
		return fmt.Errorf("%w; open the link to try again", err)
	}
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if err := save(ctx, c, grantName, g); err != nil {
		return err
	}
	c.hold(g)
	c.Note(Challenge{})
	return save(ctx, c, loginName, login{})
}
