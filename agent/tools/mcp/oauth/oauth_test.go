package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWhichEndpointsAreTrusted(t *testing.T) {
	w := web{server: &url.URL{Scheme: "http", Host: "mcp.internal:8080"}}
	for address, want := range map[string]bool{
		"https://login.example.org/token": true, "http://MCP.internal:9000/token": true,
		"http://localhost:1/token": true, "http://127.0.0.1/token": true, "http://[::1]/token": true,
		"http://login.example.org/token": false, "http://192.0.2.1/token": false, "http://localhost.example.org": false,
		"http://mcp.internal@example.org": false, "javascript:1": false, "file://localhost/token": false, "/token": false, "": false,
	} {
		if _, err := w.endpoint(address); (err == nil) != want {
			t.Errorf("%q gives %v", address, err)
		}
	}
}

type memory map[string][]byte

func (m memory) Get(_ context.Context, name string) ([]byte, error) { return m[name], nil }

func (m memory) Put(_ context.Context, name string, value []byte) error {
	m[name] = value
	return nil
}

// client is for a server that is its own provider, with the given metadata and token endpoint.
func client(t *testing.T, metadata string, token http.HandlerFunc) *Client {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/token" {
			token(w, r)
			return
		}
		fmt.Fprintf(w, `{"authorization_servers":["http://%s"],"issuer":"http://%[1]s","authorization_endpoint":"http://%[1]s/authorize","token_endpoint":"http://%[1]s/token"%s}`, r.Host, metadata)
	}))
	t.Cleanup(s.Close)
	server, _ := url.Parse(s.URL)
	return New(Config{Name: "a", Server: server, Store: memory{}, ClientID: "id", ClientSecret: func(context.Context) (string, error) { return "canary", nil }})
}

// callback starts a login and returns the address that it would end at.
func callback(t *testing.T, c *Client) string {
	link, err := c.Login(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	address, _ := url.Parse(link)
	return "/?code=canary&state=" + address.Query().Get("state")
}

func TestUnsafeMetadataGivesNoLink(t *testing.T) {
	for metadata, want := range map[string]string{
		`,"token_endpoint":"http://other.invalid/token"`: "neither https",
		`,"authorization_endpoint":"javascript:1"`:       "neither https",
		`,"issuer":"https://other.invalid"`:              "claims to be",
		`,"resource":"https://other.invalid"`:            "for another address",
		`,"code_challenge_methods_supported":["plain"]`:  "S256",
	} {
		if link, err := client(t, metadata, nil).Login(t.Context()); link != "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %q, %v", metadata, link, err)
		}
	}
}

func TestACodeFollowsNoRedirectToAnotherOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin got a request") }))
	defer other.Close()
	c := client(t, "", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+"/?canary", http.StatusTemporaryRedirect)
	})
	if err := c.Finish(t.Context(), callback(t, c)); !errors.Is(err, ErrRedirect) || strings.Contains(err.Error(), "canary") {
		t.Error(err)
	}
}

func TestALoginLapses(t *testing.T) {
	c := client(t, "", nil)
	address := callback(t, c)
	l, _ := load[login](t.Context(), c, loginName)
	l.Began = l.Began.Add(-loginLife - time.Second)
	_ = save(t.Context(), c, loginName, l)
	if err := c.Finish(t.Context(), address); !errors.Is(err, ErrNoLogin) || callback(t, c) == address {
		t.Error(err)
	}
}

func TestATokenIsRenewedBeforeItIsRefused(t *testing.T) {
	c := client(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("refresh_token") == "r" {
			fmt.Fprint(w, `{"access_token":"new","expires_in":3600}`)
		} else {
			fmt.Fprint(w, `{"access_token":"old","refresh_token":"r","expires_in":-1}`)
		}
	})
	if err := c.Finish(t.Context(), callback(t, c)); err != nil {
		t.Fatal(err)
	}
	if token, err := c.Token(t.Context(), ""); token != "new" || c.held().Refresh != "r" {
		t.Errorf("got %q, %v", token, err)
	}
}

func FuzzChallenge(f *testing.F) {
	f.Add(`scope="admin", \`, "a:b c")
	f.Fuzz(func(t *testing.T, realm, scope string) {
		quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		got := ParseChallenge(http.Header{"Www-Authenticate": {`Bearer scope="` + quote(scope) + `", realm="` + quote(realm) + `",error=insufficient_scope`}})
		if !slices.Equal(got.Scopes, strings.Fields(scope)) || !got.Insufficient || got.Metadata != "" {
			t.Errorf("got %+v", got)
		}
	})
}
