package mcptest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// Issuer is an authorisation server whose codes and refresh tokens work once.
type Issuer struct {
	*httptest.Server
	mu              sync.Mutex
	challenge       string
	Access, Refresh string
	Issued          int
	Down            bool
}

// Change calls do, which may use the fields.
func (i *Issuer) Change(do func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	do()
}

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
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
		known := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge || i.Refresh != "" && r.FormValue("refresh_token") == i.Refresh
		switch {
		case i.Down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case !known || secret != "canary-client" || r.FormValue("resource") == "":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`, r.Form.Encode())
		default:
			i.Issued++
			i.challenge, i.Access, i.Refresh = "", fmt.Sprint("canary-access-", i.Issued), fmt.Sprint("canary-refresh-", i.Issued)
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"expires_in":3600}`, i.Access, i.Refresh)
		}
	}
}

// NewIssuer starts one for the length of a test.
func NewIssuer(t testing.TB) *Issuer {
	i := &Issuer{}
	i.Server = httptest.NewServer(i)
	t.Cleanup(i.Close)
	return i
}

// Guard answers, for a server at /mcp, a request for its metadata or a message without the latest token. It reports whether it has.
func (i *Issuer) Guard(w http.ResponseWriter, r *http.Request) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case r.URL.Path == "/metadata":
		fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":[%q]}`, r.Host, i.URL)
	case r.Method == http.MethodPost && r.Header.Get("Authorization") != "Bearer "+i.Access:
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	default:
		return false
	}
	return true
}

// Authorise opens a login link, and returns the address that the browser is sent to.
func Authorise(ctx context.Context, link string) (string, error) {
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
