package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
)

// issuer is an authorisation server whose codes and refresh tokens work once.
type issuer struct {
	*httptest.Server
	mu              sync.Mutex
	challenge       string
	access, refresh string
	issued, life    int
	down            bool
}

func (i *issuer) change(do func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	do()
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register"}`, i.URL)
	case "/register":
		fmt.Fprint(w, `{"client_id":"id","client_secret":"canary-client"}`)
	case "/authorize":
		i.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=canary-code&state="+r.FormValue("state"), http.StatusFound)
	case "/token":
		_, secret, _ := r.BasicAuth()
		known := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge || i.refresh != "" && r.FormValue("refresh_token") == i.refresh
		switch {
		case i.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case !known || secret != "canary-client" || r.FormValue("resource") == "":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`, r.Form.Encode())
		default:
			i.issued++
			i.challenge, i.access, i.refresh = "", fmt.Sprint("canary-access-", i.issued), fmt.Sprint("canary-refresh-", i.issued)
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"expires_in":%d}`, i.access, i.refresh, i.life)
		}
	}
}

// guarded is a site that wants the issuer's latest token. Its reading tool echoes it.
func guarded(t *testing.T) (*site, *issuer) {
	i := &issuer{life: 3600}
	i.Server = httptest.NewServer(i)
	t.Cleanup(i.Close)
	return newSite(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
		i.mu.Lock()
		defer i.mu.Unlock()
		switch {
		case r.URL.Path == "/metadata":
			fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":[%q]}`, r.Host, i.URL)
		case r.Method != http.MethodPost:
			return false
		case r.Header.Get("Authorization") != "Bearer "+i.access:
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/metadata"`)
			w.WriteHeader(http.StatusUnauthorized)
		case message.Get("params.name").Str == "read":
			respond(w, message, `{"content":[{"type":"text","text":"you are `+i.access+`"}]}`)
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
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	return response.Header.Get("Location"), response.Body.Close()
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

	i.change(func() { i.access = "expired" })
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
	i.change(func() {
		if i.issued != 2 || s.calls.Load() != 9 {
			t.Errorf("%d tokens and %d calls", i.issued, s.calls.Load())
		}
	})

	i.change(func() { i.access, i.down = "expired", true })
	_, err := try(t.Context(), tools, "web__change", `{}`)
	if wantError(t, err, false, "HTTP 503"); needsLogin(p) {
		t.Error("an outage cost the login")
	}
	i.change(func() { i.down = false })
	use(t, tools, "web__change", `{}`)

	i.change(func() { i.access, i.refresh = "revoked", "" })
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
