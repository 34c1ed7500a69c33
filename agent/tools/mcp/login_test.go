package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/mcptest"
)

// guarded is a site that wants the issuer's latest token. Its reading tool echoes it.
func guarded(t *testing.T) (*site, *mcptest.Issuer) {
	i := mcptest.NewIssuer(t)
	return newSite(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
		switch {
		case i.Guard(w, r):
		case message.Get("params.name").Str == "read":
			respond(w, message, `{"content":[{"type":"text","text":"you are `+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")+`"}]}`)
		default:
			return false
		}
		return true
	}), i
}

// browse starts a login, and returns the address that the browser is sent to.
func browse(ctx context.Context, p *Pool) (string, error) {
	link, err := p.Login(ctx, "web")
	if err != nil {
		return "", err
	}
	return mcptest.Authorise(ctx, link)
}

func logIn(ctx context.Context, p *Pool) error {
	address, err := browse(ctx, p)
	if err != nil {
		return err
	}
	return p.Finish(ctx, "web", address)
}

func needsLogin(p *Pool) bool {
	_, needs := errors.AsType[*LoginNeededError](errors.Join(p.Problems()...))
	return needs
}

func TestALoginSurvivesRestarts(t *testing.T) {
	s, _ := guarded(t)
	vault := newVault()
	p, tools := startWith(t, vault, s.config())
	if !needsLogin(p) || tools != nil {
		t.Fatal(p.Problems(), tools)
	}
	address, err := browse(t.Context(), p)
	if _, again := p.Login(t.Context(), "web"); err != nil || again != nil { // asking again voids nothing
		t.Fatal(err, again)
	}

	p, _ = startWith(t, vault, s.config())
	for wrong, want := range map[string]string{
		"canary-code": "copy all of it", address + "x": "Ask for a new link", address + "&iss=https://other.invalid": "did not come from",
		address + "&error=access_denied": "(access_denied)",
	} {
		wantError(t, p.Finish(t.Context(), "web", wrong), false, want)
	}
	if err := p.Finish(t.Context(), "web", " <"+address+">\n"); err != nil || p.Problems() != nil {
		t.Fatal(err, p.Problems())
	}
	wantError(t, p.Finish(t.Context(), "web", address), false, "works once")
	wantText(t, use(t, p.Tools(t.Context()), "web__read", `{}`).Raw, "you are [hidden]")

	_, tools = startWith(t, vault, s.config())
	use(t, tools, "web__change", `{}`)

	other := newSite(t, func(_ http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		wantText(t, r.Header.Get("Authorization"))
		return false
	})
	_, tools = startWith(t, vault, other.config()) // the same name at another address
	use(t, tools, "web__change", `{}`)
}

func TestTheCallbackFinishesALogin(t *testing.T) {
	s, _ := guarded(t)
	p, _ := start(t, s.config())
	address, err := browse(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	visit := func(address string) string {
		w := httptest.NewRecorder()
		p.Callback().ServeHTTP(w, httptest.NewRequest(http.MethodGet, address, nil))
		return fmt.Sprint(w.Code, " ", w.Body)
	}
	if guess := visit("/?code=1&state=web.1"); guess != visit("/?code=1&state=none.1") || !needsLogin(p) {
		t.Errorf("a guess gets %q", guess)
	}
	wantText(t, visit(address), "200 Reprise is logged in")
	use(t, p.Tools(t.Context()), "web__change", `{}`)
}

func TestTokensAreRenewed(t *testing.T) {
	s, i := guarded(t)
	vault := newVault()
	p, _ := startWith(t, vault, s.config())
	if err := logIn(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	tools := p.Tools(t.Context())
	_, theirs := startWith(t, vault, s.config())

	i.Change(func() { i.Access = "expired" })
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if _, err := try(t.Context(), tools, "web__change", `{}`); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	use(t, theirs, "web__change", `{}`) // another process takes up the new token
	i.Change(func() {
		if i.Issued != 2 || s.calls.Load() != 9 {
			t.Errorf("%d tokens and %d calls", i.Issued, s.calls.Load())
		}
	})

	i.Change(func() { i.Access, i.Down = "expired", true })
	_, err := try(t.Context(), tools, "web__change", `{}`)
	if wantError(t, err, false, "HTTP 503"); needsLogin(p) {
		t.Error("an outage cost the login")
	}
	i.Change(func() { i.Down = false })
	use(t, tools, "web__change", `{}`)

	i.Change(func() { i.Access, i.Refresh = "revoked", "" })
	_, err = try(t.Context(), tools, "web__change", `{}`)
	if wantError(t, err, false, "until an admin logs in"); !needsLogin(p) || p.Tools(t.Context()) != nil {
		t.Error(p.Problems())
	}
	if err := logIn(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	use(t, tools, "web__change", `{}`)
}

func TestOnlyARemoteServerHasALogin(t *testing.T) {
	p := NewPool([]Config{{Name: "files", Command: []string{"cat"}}}, Options{Vault: newVault()}, quiet)
	for name, want := range map[string]string{"files": "has no login", "file": `"files"`} {
		_, err := p.Login(t.Context(), name)
		wantError(t, err, false, want)
	}
}
