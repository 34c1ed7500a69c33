package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

const password = "c0rrect horse*&stäple"

// site is a loopback server that counts its connections and notes what is posted to it.
type site struct {
	*httptest.Server
	*http.ServeMux
	mu          sync.Mutex
	connections int
	posts       []string
}

func newSite(t *testing.T) *site {
	s := &site{ServeMux: http.NewServeMux()}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_ = r.ParseForm()
			s.mu.Lock()
			s.posts = append(s.posts, r.URL.Path+"?"+r.PostForm.Encode())
			s.mu.Unlock()
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		s.ServeHTTP(w, r)
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if state == http.StateNew {
			s.connections++
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) page(path, body string) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

func (s *site) posted(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.posts, want) {
		t.Errorf("the site was posted %q, want %q", s.posts, want)
	}
}

// user is one conversation, and a vault with one secret for one origin.
type user struct {
	tool.Thread
	t         *testing.T
	pool      *Pool
	id        record.ConversationID
	store     artifact.Store
	timeout   time.Duration
	origin    string
	secret    string
	revealing func()
}

func newUser(t *testing.T, allow ...string) *user {
	testenv.Program(t, "chromium", "apt-get install chromium")
	network, err := confine.NewNetwork(allow)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	pool, err := New(network, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- pool.Run(t.Context()) }()
	t.Cleanup(func() {
		err := <-ended
		if left, _ := filepath.Glob(filepath.Join(dir, "profile-*")); err != nil || left != nil {
			t.Errorf("the pool ended with %v, and left %v", err, left)
		}
	})
	return &user{t: t, pool: pool, id: "one", store: artifact.Store{Dir: t.TempDir()}, origin: allow[0], secret: password}
}

func (u *user) Reveal(_ context.Context, _, url string) (string, error) {
	if url != u.origin {
		return "", errors.New("the secret may not go to " + url)
	}
	if u.revealing != nil {
		u.revealing()
	}
	return u.secret, nil
}

func (u *user) tool(name string) *tool.Tool {
	return tool.NewCatalog(u.pool.Tools()...).Find(record.ToolName("browser_" + name))
}

func (u *user) assess(name, args string) tool.Access {
	return u.tool(name).Access(tool.Call{Args: tool.Args(args), Conversation: u.id})
}

// try returns an output's fields as JSON. A failure is an error too.
func (u *user) try(name, args string) (string, error) {
	if err := u.tool(name).Check(tool.Args(args)); err != nil {
		return "", err
	}
	outcome, err := u.tool(name).Run(u.t.Context(), tool.Call{Args: tool.Args(args), Conversation: u.id, Artifacts: u.store, Thread: u, Timeout: u.timeout})
	if err != nil {
		return "", err
	} else if outcome.Output.Failure != "" {
		err = errors.New(outcome.Output.Failure)
	}
	return string(outcome.Output.Fields), err
}

// do expects a call to succeed, with a text that holds each of want.
func (u *user) do(name, args string, want ...string) (fields string) {
	u.t.Helper()
	fields, err := u.try(name, args)
	if err != nil {
		u.t.Fatalf("%s %s: %v", name, args, err)
	}
	for _, want := range want {
		if text := gjson.Get(fields, "text").Str; !strings.Contains(text, want) {
			u.t.Errorf("%s %s: no %q in:\n%s", name, args, want, text)
		}
	}
	return fields
}

func (u *user) fails(name, args, want string) (cutOff bool) {
	u.t.Helper()
	fields, err := u.try(name, args)
	if err == nil || !strings.Contains(err.Error(), want) {
		u.t.Errorf("%s %s: got %s and %v, want an error with %q", name, args, fields, err, want)
	}
	return errors.Is(err, tool.ErrCutOff)
}

func (u *user) screenshot() []byte {
	u.t.Helper()
	data, err := u.store.Read(artifact.Ref(gjson.Get(u.do("screenshot", `{}`), "image").Str))
	if err != nil {
		u.t.Fatal(err)
	}
	return data
}

// script runs in the page as its own script would.
func (u *user) script(source string) {
	u.t.Helper()
	var reply struct{ ExceptionDetails json.RawMessage }
	err := u.pool.shown(u.id).tab.call(u.t.Context(), "Runtime.evaluate", params{"expression": source, "awaitPromise": true}, &reply)
	if err != nil || reply.ExceptionDetails != nil {
		u.t.Fatalf("%v %s", err, reply.ExceptionDetails)
	}
}

func address(url string) string { return fmt.Sprintf(`{"url":%q}`, url) }

const (
	loginForm = `<title>Log in</title><form method=post action=/session><label>User <input name=user></label>
		<label for=p>Password</label><input id=p name=password type=password><button>Sign in</button></form>`
	fillPassword = `{"element":"Password","secret":"{{secret:site}}"}`
)

func TestLogInWithASecretOnOneSiteOnly(t *testing.T) {
	home, other := newSite(t), newSite(t)
	home.page("/login", loginForm)
	other.page("/login", loginForm)
	home.page("/framing", `<iframe src="`+other.URL+`/login"></iframe>`)
	other.page("/framing", `<iframe src="`+strings.Replace(home.URL, "127.0.0.1", "localhost", 1)+`/login"></iframe>`)
	home.page("/sandboxed", `<iframe sandbox src=/login></iframe>`)
	home.page("/inline", `<iframe srcdoc="<input name=Password>"></iframe>`)
	home.HandleFunc("POST /session", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") == password {
			http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("user")})
		}
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	})
	home.HandleFunc("/home", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<h1>Cookies: (%s)</h1>", r.Header.Get("Cookie"))
	})
	byName := strings.Replace(home.URL, "127.0.0.1", "localhost", 1)
	u := newUser(t, home.URL, other.URL, byName)

	if a := u.assess("fill", fillPassword); !a.Once || a.Scope != "" || !slices.Equal(a.Secrets, []string{"site"}) || a.Effect != record.EffectDestructive {
		t.Errorf("with no page: %+v", a)
	}
	u.fails("fill", fillPassword, "call browser_open first")
	u.do("open", address(home.URL+"/login"), `[1 field "User"]`, `[2 password "Password"]`, `[3 button "Sign in"]`)
	u.do("type", `{"element":1,"text":"alice"}`, `[1 field "User" = "alice"]`)
	if a := u.assess("fill", fillPassword); a.Once || a.URL != home.URL || a.Scope != "secrets on "+home.URL || a.Target == "" {
		t.Errorf("on the site: %+v", a)
	}
	u.do("fill", fillPassword, `"Password" filled]`)
	u.do("click", `{"element":"sign in"}`, "# Cookies: (user=alice)")
	if shot, err := png.DecodeConfig(bytes.NewReader(u.screenshot())); err != nil || shot.Width != width || shot.Height != height {
		t.Errorf("the screenshot is %+v, %v", shot, err)
	}

	for url, want := range map[string]string{
		other.URL + "/login":    "may not go to " + other.URL,
		home.URL + "/framing":   "may not go to " + other.URL,
		other.URL + "/framing":  "may not go to " + byName,
		home.URL + "/sandboxed": "no site",
		home.URL + "/inline":    "no site",
	} {
		u.do("open", address(url))
		u.fails("fill", fillPassword, want)
		if fields := u.do("read", `{}`); strings.Contains(fields, "filled") || strings.Contains(fields, vault.Mask) {
			t.Errorf("%s was filled: %s", url, fields)
		}
	}
	u.origin = byName
	u.do("open", address(other.URL+"/framing"))
	u.do("fill", fillPassword, "filled")

	// The frame moves on between the vault's answer and the fill.
	u.origin = other.URL
	u.do("open", address(home.URL+"/framing"))
	u.revealing = func() {
		u.script(`new Promise(loaded => Object.assign(document.querySelector("iframe"), {onload: loaded, src: "/login"}))`)
	}
	u.fails("fill", fillPassword, "the page has changed")
	u.do("read", `{}`, `password "Password"]`)

	stranger := *u
	stranger.id = "two"
	stranger.do("open", address(home.URL+"/home"), "Cookies: ()")
	u.do("open", address(home.URL+"/home"), "Cookies: (user=alice)")
}

// Two secrets that take up the same room must give the same text and the same picture.
func TestASecretDoesNotComeBack(t *testing.T) {
	s := newSite(t)
	s.page("/", `<body style="font-family:monospace"><div style="height:1500px"></div><iframe src=/form width=900 height=500 style="margin:40px"></iframe>`)
	s.page("/form", `<body style="font-family:monospace"><input name=Password style="caret-color:transparent" oninput="echo(this)"><div id=out></div><script>
		function echo(field) {
			const v = field.value;
			top.document.title = v;
			top.history.replaceState(0, "", "?" + new URLSearchParams({v}));
			out.innerHTML = "<p>Hello " + v + "<p><b>" + v.slice(0, 4) + "</b>" + v.slice(4) + "<p>" + v.toUpperCase() + "<p>" + btoa(v) +
				"<p><a href='/?" + encodeURIComponent(v) + "'>" + v + "</a><input value='" + v + "'><input placeholder='" + v + "'><textarea>" + v + "</textarea>" +
				"<select style='width:300px'><option>" + v + "</select><style>i::after{content:'" + v + "'}</style><p><i></i><p id=host>";
			host.attachShadow({mode: "closed"}).append(v);
			field.value = v.slice(0, 9);
			alert(v);
		}</script>`)
	u := newUser(t, s.URL)
	var texts []string
	var shots [][]byte
	for _, u.secret = range []string{"first*secret 123", "other*hidden 789"} {
		u.id = record.ConversationID(u.secret)
		u.do("open", address(s.URL))
		texts = append(texts, u.do("fill", fillPassword, "Hello "+vault.Mask))
		shots = append(shots, u.screenshot())
	}
	if texts[0] != texts[1] {
		t.Errorf("the text tells the secrets apart:\n%s\n%s", texts[0], texts[1])
	}
	if !bytes.Equal(shots[0], shots[1]) {
		t.Error("the screenshot tells the secrets apart")
	}
	shot, err := png.Decode(bytes.NewReader(shots[0]))
	if err != nil {
		t.Fatal(err)
	}
	covered := 0
	for i := range width * height {
		if color.GrayModel.Convert(shot.At(i%width, i/width)) == coverColor {
			covered++
		}
	}
	if covered < 1000 || covered > width*height/10 {
		t.Errorf("%d pixels are covered", covered)
	}
}

func TestEveryRequestObeysTheNetworkRule(t *testing.T) {
	home, listed, unlisted := newSite(t), newSite(t), newSite(t)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	file := filepath.Join(t.TempDir(), "note.html")
	if err := os.WriteFile(file, []byte("on the disk"), 0o600); err != nil {
		t.Fatal(err)
	}
	home.HandleFunc("/to", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("url"), http.StatusFound)
	})
	home.page("/", `<a target=_blank href="`+unlisted.URL+`">Elsewhere</a><a href="file://`+file+`">Disk</a><iframe src="file://`+file+`"></iframe>`)
	home.HandleFunc("/worker.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, `const done = fetch(%q, {mode: "no-cors"}).catch(() => {}); oninstall = e => e.waitUntil(done); done.then(() => self.postMessage?.(0))`, r.FormValue("url"))
	})
	var mu sync.Mutex
	var reached []string
	listed.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		reached = append(reached, r.URL.Path)
	})
	u := newUser(t, home.URL, listed.URL)

	u.do("open", address(home.URL))
	for _, to := range []string{listed.URL, unlisted.URL} {
		u.script(`{ const to = "` + to + `";
			const element = (tag, src) => new Promise(end => document.body.append(Object.assign(document.createElement(tag), {src, onload: end, onerror: end})));
			Promise.allSettled([
				element("img", to + "/img"), element("script", to + "/script"), element("iframe", to + "/frame"),
				fetch(to + "/fetch", {mode: "no-cors"}), fetch("/to?url=" + to + "/redirect", {mode: "no-cors"}),
				new Promise(end => new WebSocket(to.replace("http", "ws") + "/socket").onclose = end),
				new Promise(end => new Worker("/worker.js?url=" + to + "/worker").onmessage = end),
				navigator.serviceWorker.register("/worker.js?url=" + to + "/service", {scope: "/" + new URL(to).port}).then(r => new Promise(end => r.installing.onstatechange = end)),
			]) }`)
	}
	u.script(`new Promise(async end => {
		const peer = new RTCPeerConnection({iceServers: [{urls: "stun:` + udp.LocalAddr().String() + `"}]});
		peer.onicecandidate = end;
		peer.createDataChannel("");
		await peer.setLocalDescription();
	}).then(e => { if (e.candidate) throw e.candidate.candidate })`)
	refusal := "Not reached: " + unlisted.Listener.Addr().String()
	if fields := u.do("read", `{}`, refusal); strings.Count(fields, "Not reached") != 1 || strings.Contains(fields, "on the disk") {
		t.Errorf("got %s", fields)
	}
	u.do("click", `{"element":"Disk"}`, "Elsewhere")
	u.fails("click", `{"element":"Elsewhere"}`, refusal)
	u.fails("open", address(home.URL+"/to?url="+unlisted.URL), "not in http.allow")
	u.fails("open", address(home.URL+"/to?url=file://"+file), "did not load")
	if a := u.assess("open", address(unlisted.URL)); a.Caution == "" || u.assess("open", address(listed.URL)).Caution != "" {
		t.Errorf("only the unlisted site must ask: %+v", a)
	}
	u.fails("open", address(unlisted.URL), "not a public address") // even once approved
	for _, url := range []string{"file://" + file, "chrome://version", "javascript:1", "view-source:" + home.URL, "data:text/html,x"} {
		u.fails("open", address(url), "must start with http")
	}

	mu.Lock()
	defer mu.Unlock()
	if slices.Sort(reached); strings.Join(slices.Compact(reached), "") != "/fetch/frame/img/redirect/script/service/socket/worker" {
		t.Errorf("the listed site saw only %v", reached)
	}
	unlisted.mu.Lock()
	defer unlisted.mu.Unlock()
	if unlisted.connections > 0 {
		t.Errorf("the unlisted site had %d connections", unlisted.connections)
	}
	// Datagrams on loopback keep their order, so this one is first only if Chromium sent none.
	first := make([]byte, 4)
	if _, err = udp.WriteTo([]byte("mine"), udp.LocalAddr()); err == nil {
		_, _, err = udp.ReadFrom(first)
	}
	if err != nil || string(first) != "mine" {
		t.Errorf("WebRTC sent %q, %v", first, err)
	}
}

func TestAnApprovalIsForOneElementOnOnePage(t *testing.T) {
	s := newSite(t)
	s.page("/", `<form method=post><button>Go</button></form>`)
	u := newUser(t, s.URL)
	const press = `{"element":"Go"}`
	u.do("open", address(s.URL+"/a"))
	first := u.assess("click", press)
	if u.do("read", `{}`); u.assess("click", press).Target != first.Target || first.Scope != "the page "+s.URL+"/a" {
		t.Errorf("reading again changed %+v", first)
	}
	u.do("open", address(s.URL+"/a"))
	if u.assess("click", press).Target == first.Target {
		t.Error("the target outlasts its document")
	}
	u.do("open", address(s.URL+"/b"))
	if u.assess("click", press).Scope == first.Scope {
		t.Error("the scope covers another page")
	}
	u.fails("click", `{"element":1}`, "no such element")
	for _, change := range []string{`history.pushState(0, "", "/c")`, `location.hash = "x"`, `document.forms[0].innerHTML += ""`, `document.querySelector("button").firstChild.data = "Delete"`} {
		u.do("open", address(s.URL+"/b"))
		u.script(change)
		u.fails("click", press, "the page has changed")
	}
	s.posted(t)
	u.do("open", address(s.URL+"/b"))
	u.do("click", press)
	s.posted(t, "/b?")
}

func TestForms(t *testing.T) {
	s := newSite(t)
	s.page("/", `<h2>Order</h2><p hidden>unseen</p><table><tr><th>a<th>b<tr><td><td>2</table>
		<form method=post action=/order onsubmit="return confirm('Sure?')"><input type=hidden name=token value=t>
		<select name=size><option>Small<option value=l>Large</select><label><input type=checkbox name=gift> Gift</label>
		<input type=number name=count aria-label=Count><input placeholder=Note name=note><input type=submit name=go value=Send></form>
		<button disabled>Off</button><button>Twin</button><button>Twin</button><div style="cursor:pointer" id=more><b>More</b></div>
		<a target=_blank href=/popup>Help</a><a href=/file>File</a><form method=post action=/drop><button>Drop</button></form>
		<script>more.addEventListener("click", async () => more.after(await (await fetch("/more")).text()))</script>`)
	s.page("/more", "fetched later")
	s.page("/order", "Thanks")
	s.page("/popup", `<button onclick="window.close()">Close</button>`)
	s.HandleFunc("/file", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Disposition", "attachment") })
	s.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.HandleFunc("/missing", http.NotFound)
	s.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	u := newUser(t, s.URL)

	fields := u.do("open", address(s.URL), "## Order\n\n| a | b\n| | 2", `select "size" | Small (chosen) | Large]`, `link "Help" `+s.URL+`/popup]`)
	if strings.Contains(fields, "unseen") || strings.Contains(fields, "token") {
		t.Errorf("hidden things show: %s", fields)
	}
	u.fails("click", `{"element":"Off"}`, "disabled")
	u.fails("click", `{"element":"Twin"}`, "2 elements")
	u.fails("click", `{"element":"Morex"}`, `did you mean "More"`)
	u.fails("type", `{"element":"size","text":"Huge"}`, "no such option")
	u.fails("type", `{"element":"Count","text":"many"}`, "type number")
	u.fails("type", `{"element":2,"text":"x"}`, "takes no text")
	u.fails("type", `{"element":"Note","text":"{{secret:site}}"}`, "use browser_fill")
	u.fails("fill", `{"element":"Note","secret":"a {{secret:site}}"}`, "must be just")
	u.fails("read", `{"offset":100000}`, "give an offset within")
	u.do("click", `{"element":"More"}`, "fetched later")
	u.do("click", `{"element":"File"}`, "neither downloads")
	u.do("click", `{"element":"Help"}`, `button "Close"`)
	u.do("click", `{"element":"Close"}`, "## Order")
	u.do("type", `{"element":"size","text":"large"}`, "Large (chosen)")
	u.do("click", `{"element":"Gift"}`, `"Gift" checked`)
	u.do("type", `{"element":"Note","text":"é \"x\"","enter":true}`, "Thanks", "accepted: Sure?")
	s.posted(t, "/order?count=&gift=on&go=Send&note=%C3%A9+%22x%22&size=l&token=t")

	u.fails("open", address(s.URL+"/missing"), "answered 404")
	u.fails("open", address(s.URL+"/file"), "http_request")
	u.fails("open", address(s.URL+"/empty"), "answered 500")
	u.do("open", address(s.URL))
	if cutOff := u.fails("click", `{"element":"Drop"}`, "no answer came"); !cutOff {
		t.Error("a post with no answer is not cut off")
	}
}

func TestAPageThatHangsCostsOnlyItsBrowser(t *testing.T) {
	s := newSite(t)
	s.page("/", `<button onclick="for(;;);">Spin</button>`)
	u := newUser(t, s.URL)
	u.do("open", address(s.URL))
	u.timeout = 3 * time.Second
	if cutOff := u.fails("click", `{"element":"Spin"}`, "the page hangs"); !cutOff {
		t.Error("the click is not cut off")
	}
	u.timeout = 0
	u.do("open", address(s.URL), "Spin")
}
