package web

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
)

// redirecting answers /CODE?to=URL with that status, and drops the connection at /drop.
func redirecting(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/drop" {
		panic(http.ErrAbortHandler)
	}
	if code, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
		w.Header().Set("Location", strings.TrimPrefix(r.URL.RawQuery, "to="))
		w.WriteHeader(code)
	}
}

func TestRedirects(t *testing.T) {
	a, b, unlisted := serve(t, redirecting), serve(t, redirecting), serve(t, redirecting)
	web := allowing(t, a.URL, b.URL)
	const sent = " KEY text/plain; charset=utf-8 BODY"
	for _, c := range []struct {
		method, path string
		atA, atB     []string // after the first request
		status       int
		fails        bool
		text         string
	}{
		{"GET", "/302?to=/x", []string{"GET /x" + sent}, nil, 200, false, ""},
		{"GET", "/307?to=" + b.URL + "/302?to=" + a.URL + "/x", []string{"GET /x"}, []string{"GET /302"}, 200, false, ""},
		{"GET", "/302?to=" + unlisted.URL + "/x", nil, nil, 302, true, unlisted.URL + "/x was not followed"},
		{"GET", "/302?to=file:///x", nil, nil, 302, true, "file:///x was not followed"},
		{"GET", strings.Repeat("/302?to=", maxRedirects+2), slices.Repeat([]string{"GET /302" + sent}, maxRedirects), nil, 302, true, "10 redirects"},
		{"GET", "/404", nil, nil, 404, true, ""},
		{"PUT", "/307?to=/x", []string{"PUT /x" + sent}, nil, 200, false, ""},
		{"PUT", "/307?to=" + b.URL, nil, nil, 307, true, "meant for the first address"},
		{"POST", "/301?to=/x", nil, nil, 301, true, "meant for the first address"},
		{"POST", "/302?to=/x", []string{"GET /x KEY"}, nil, 200, false, "answered with 302"},
		{"POST", "/303?to=" + b.URL + "/x", nil, []string{"GET /x"}, 200, false, "answered with 303"},
		{"POST", "/303?to=" + unlisted.URL, nil, nil, 303, false, "not followed"},
	} {
		out := send(t, web, `{"method":%q,"url":%q,"headers":{"X-Key":"KEY"},"body":"BODY"}`, c.method, a.URL+c.path)
		if out.Status != c.status || (out.failure != "") != c.fails || !strings.Contains(out.Text, c.text) {
			t.Errorf("%s %s: got %+v", c.method, c.path, out)
		}
		a.saw(t, append([]string{c.method + " " + c.path[:4] + sent}, c.atA...)...)
		b.saw(t, c.atB...)
		unlisted.saw(t)
	}
	if out := send(t, web, `{"url":%q}`, a.URL+"/302?to="+b.URL+"/x"); out.URL != b.URL+"/x" {
		t.Errorf("it ended at %s", out.URL)
	}
	if out := send(t, web, `{"method":"POST","url":%q}`, a.URL+"/303?to=/drop"); out.Status != 303 || out.failure != "" {
		t.Errorf("a change that was answered gave %+v", out)
	}
}

// The dialer would refuse a loopback server by itself, so a public host is judged without being dialled.
func TestARedirectToAnUnlistedPublicHost(t *testing.T) {
	c := newClient(&confine.Network{})
	r, _ := parseRequest(tool.Args(`{"url":"http://a.test","headers":{"X-Key":"KEY"}}`))
	moved := response{Response: &http.Response{StatusCode: http.StatusMovedPermanently}}
	for target, follows := range map[string]bool{"https://a.test/": true, "https://b.test/": false, "http://a.test:81/": false} {
		if next, err := c.redirect(r.to, r, moved, target); (err == nil) != follows || follows && len(next.header) > 0 {
			t.Errorf("%s: got %+v, %v", target, next, err)
		}
	}
}

func TestAChangeIsSentOnce(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			<-r.Context().Done()
		case "/half":
			w.Header().Set("Content-Length", "10")
			_, _ = io.WriteString(w, "half")
		default:
			redirecting(w, r)
		}
	})
	web := allowing(t, s.URL)
	for path, timeout := range map[string]time.Duration{"/drop": 0, "/half": 0, "/slow": time.Second} {
		// With this header, a transport sends a request again when a reused connection drops.
		const post = `{"method":"POST","url":%q,"headers":{"Idempotency-Key":"1"}}`
		send(t, web, post, s.URL)
		if _, err := try(t, web, timeout, fmt.Sprintf(post, s.URL+path)); !errors.Is(err, tool.ErrCutOff) {
			t.Errorf("%s: got %v", path, err)
		}
		s.saw(t, "POST /", "POST "+path)
	}
}

func TestWhatIsNeverSentFailsPlainly(t *testing.T) {
	s, unlisted := serve(t, redirecting), serve(t, redirecting)
	untrusted := httptest.NewTLSServer(http.HandlerFunc(redirecting))
	defer untrusted.Close()
	web := allowing(t, s.URL, untrusted.URL)
	at := `"url":"` + s.URL + `",`
	for args, want := range map[string]string{
		`"url":"` + unlisted.URL + `"`:                             "add " + unlisted.Listener.Addr().String() + " to http.allow",
		`"url":"` + untrusted.URL + `"`:                            "certificate",
		`"url":"http://u:CANARY@a.test"`:                           "user name or password",
		`"url":"` + s.URL + `/{{secret:k}}"`:                       "never filled",
		at + `"headers":{"X-Key":"CANARY\n"}`:                      "line break",
		at + `"headers":{"Bearer CANARY":""}`:                      "name is not valid",
		at + `"headers":{"X-Key":["CANARY"]}`:                      "must be text",
		at + `"headers":{"host":"CANARY"}`:                         "cannot be set",
		at + `"body":"CANARY` + strings.Repeat("x", maxSent) + `"`: "larger than 4 MiB",
	} {
		_, err := try(t, web, 0, `{"method":"POST",`+args+`}`)
		if err == nil || errors.Is(err, tool.ErrCutOff) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.80s: got %v, want %q", args, err, want)
		}
	}
	s.saw(t)
	unlisted.saw(t)
}

func TestABodyPastTheLimitIsNotTheWhole(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		_, _ = io.WriteString(packed, "[1]"+strings.Repeat(" ", size-3)) // its start is JSON too
	})
	web := allowing(t, s.URL)
	for _, size := range []int{maxBody, maxBody + 1} {
		out, cut := send(t, web, `{"url":"%s?%d"}`, s.URL, size), size > maxBody
		if out.Truncated != cut || (out.failure != "") != cut || (out.JSON == nil) != cut || strings.Contains(out.Text, "is cut here") != cut {
			t.Errorf("%d bytes: truncated is %t, the failure %q and the JSON %s", size, out.Truncated, out.failure, out.JSON)
		}
	}
}

const article = `<title>News</title><base href="https://a.test/d/"><style>p{}</style><script>hidden()</script><h2>A <b>big</b>
day</h2><p>See <a href="x?a=1&amp;b"> the  docs</a>, <a href="javascript:x">this</a><a href=y></a> <img alt=logo><p hidden>no
<ul><li><p>one<li><li>two</ul><table><tr><th>a<th>b<tr><td><td>2</table><pre> x
  y</pre>`

func TestBodiesAsText(t *testing.T) {
	for _, c := range [][3]string{
		{"text/html", article, "News\n\n## A big day\n\nSee [the docs](https://a.test/d/x?a=1&b), this logo\n\n- one\n\n- two\n\n| a | b\n| | 2\n\n x\n  y"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/html", "<meta charset=shift_jis>\x93\xfa\x96\x7b", "日本"},
		{"text/plain", strings.Repeat("a", 2000) + "é", strings.Repeat("a", 2000) + "é"},
		{"text/csv", "\xff\xfea\x00", "a"},
		{"image/png", "\x89PNG\x00", "[The body is not text (image/png), and is left out.]"},
	} {
		s := serve(t, answer(c[0], c[1]))
		if out := send(t, allowing(t, s.URL), `{"url":%q}`, s.URL); out.Text != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], out.Text, c[2])
		}
	}
}

func FuzzReadable(f *testing.F) {
	f.Add(article)
	f.Add(strings.Repeat("<div>", 600))
	base, _, _ := confine.ParseURL("https://a.test/")
	f.Fuzz(func(t *testing.T, source string) {
		if text := readable("<p>first</p>"+source, base); !strings.Contains(text, "first") && !strings.Contains(strings.ToLower(source), "hidden") {
			t.Errorf("the first paragraph is lost: %q", text)
		}
	})
}

// Whatever was assessed is what is sent.
func FuzzAssessAgreesWithTheRequest(f *testing.F) {
	f.Add("GET", "https://a.test/${x}", "X-Method-Override")
	f.Add("POST", "http://b.test:81?x", "Accept")
	network := &confine.Network{}
	f.Fuzz(func(t *testing.T, method, url, header string) {
		args := tool.Args(fmt.Sprintf(`{"method":%q,"url":%q,"headers":{%q:"x"}}`, method, url, header))
		r, err := parseRequest(args)
		if a := assess(network, args); err == nil && (a.Caution == "" || r.changes != (a.Effect != "") || !a.Once && a.Scope != r.method+" to "+r.to.String()) {
			t.Errorf("%+v was assessed as %+v", r, a)
		}
	})
}

func TestFormattingThatIsLeftOpenIsNotCopied(t *testing.T) {
	if got := readable(`<p><a href="/x">one<p>two`, &url.URL{Scheme: "https", Host: "a.test"}); got != "[one](https://a.test/x)\n\ntwo" {
		t.Errorf("got %q", got)
	}
}
