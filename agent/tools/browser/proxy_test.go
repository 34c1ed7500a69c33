package browser

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"
)

// secureSite serves handler over TLS, with a certificate that the machine trusts for 127.0.0.1 only.
func secureSite(t *testing.T, handler http.Handler, http2 bool) *httptest.Server {
	s := httptest.NewUnstartedServer(handler)
	s.EnableHTTP2 = http2
	s.StartTLS()
	t.Cleanup(s.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots)
	return s
}

func TestAClickWhoseConnectionDropsIsSentOnce(t *testing.T) {
	plain := newSite(t)
	sites := []*httptest.Server{plain.Server, secureSite(t, plain.Config.Handler, false), secureSite(t, plain.Config.Handler, true)}
	plain.page("/", `<form method=post action=/pay><button>Form</button></form><a href=/pay>Link</a>
		<button onclick="fetch('/pay', {method: 'PUT', headers: {'Idempotency-Key': 1}})">Script</button><button onclick="fetch('/slow', {method: 'PUT'})">Slow</button>`)
	plain.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	var paid atomic.Int32
	plain.HandleFunc("/pay", func(_ http.ResponseWriter, r *http.Request) {
		paid.Add(1)
		for _, s := range sites {
			if strings.HasSuffix(s.URL, r.Host) {
				s.CloseClientConnections()
			}
		}
	})
	misnamed := strings.Replace(sites[1].URL, "127.0.0.1", "localhost", 1)
	u := newUser(t, sites[0].URL, sites[1].URL, sites[2].URL, misnamed)
	for _, s := range sites {
		for _, label := range []string{"Form", "Link", "Script"} {
			u.do("open", address(s.URL))
			cutOff := u.fails("click", fmt.Sprintf(`{"element":%q}`, label), "no answer came")
			if times := paid.Swap(0); times != 1 || !cutOff {
				t.Errorf("%s on %s took effect %d times; cut off: %v", label, s.URL, times, cutOff)
			}
		}
	}
	u.do("click", `{"element":"Slow"}`, "still under way")
	u.fails("open", address(misnamed), "certificate is valid for")
}

// What the proxy takes apart and puts together again must reach each side as it was.
func TestAPageWorksThroughTheProxy(t *testing.T) {
	plain := newSite(t)
	secure := secureSite(t, plain.Config.Handler, true)
	plain.page("/", "Home")
	plain.Handle("/socket", websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }))
	plain.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	plain.HandleFunc("/echo/", func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		http.SetCookie(w, &http.Cookie{Name: "seen", Value: "yes", Secure: r.TLS != nil, Path: "/"})
		fmt.Fprintf(w, "%s %d %s", r.RequestURI, size, r.Header.Get("X-Forwarded-For"))
	})
	u := newUser(t, plain.URL, secure.URL)
	for _, url := range []string{plain.URL, secure.URL} {
		u.do("open", address(url))
		u.script(`(async () => {
			document.cookie = "seen=no";
			const socket = new WebSocket(origin.replace("http", "ws") + "/socket");
			socket.onopen = () => socket.send("echoed");
			const first = source => new Promise((got, failed) => Object.assign(source, {onmessage: m => got(m.data), onerror: failed}));
			const upload = fetch("/echo/a%2Fb?z=1;y=%", {method: "PUT", body: new Blob([new Uint8Array(3e6)])}).then(r => r.text());
			const all = await Promise.all([first(socket), first(new EventSource("/events")), upload]);
			document.body.append(" ", all.join(" "), document.cookie);
		})()`)
		u.do("read", `{}`, "Home echoed first /echo/a%2Fb?z=1;y=% 3000000 seen=yes")
	}
}

// Chromium would take a connection that ends before any header for one that had gone stale, and send again.
func TestAnAnswerThatBreaksOffIsNotAskedForAgain(t *testing.T) {
	s := newSite(t)
	s.page("/", "Home")
	s.HandleFunc("/pay", func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nbroken\r\n")
			conn.Close()
		}
	})
	u := newUser(t, s.URL)
	u.do("open", address(s.URL))
	u.script(`(async () => { for (let i = 0; i < 10; i++) { await (await fetch("/")).text(); await fetch("/pay", {method: "POST"}).catch(() => {}) } })()`)
	s.posted(t, slices.Repeat([]string{"/pay?"}, 10)...)
}
