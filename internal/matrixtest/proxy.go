package matrixtest

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
	"maunium.net/go/mautrix/id"
)

const (
	maxEvent = 65536
	envelope = 800 // about what a server adds to an event's content: ids, hashes and a signature
)

var eventPath = regexp.MustCompile(`^/_matrix/client/\w+/rooms/([^/]+)/(?:(?:send|state)/([^/]+)|(redact))`)

// Proxy is a new account for the bot, and the way by which the bot reaches the server.
type Proxy struct {
	User id.UserID
	url  string

	mu       sync.Mutex
	limiter  *rate.Limiter
	faults   []fault
	requests []Request
}

// Request is one request of the bot as it went over the wire.
type Request struct {
	Path    string
	Body    []byte
	Room    id.RoomID // set if it sends an event
	Type    string    // of that event
	Refused int       // the status with which the proxy turned it away, if it did
	Fault   Fault
}

// Fault is what the network does to one request.
type Fault int

// The faults.
const (
	Dropped Fault = iota + 1 // the server never gets it
	Lost                     // the server acts on it, and the reply never arrives
)

type fault struct {
	path string
	kind Fault
}

// Proxy starts a proxy that lasts as long as the test. It has no rate limit until [Proxy.Limit].
func (s *Server) Proxy(t testing.TB) *Proxy {
	t.Helper()
	p := &Proxy{User: s.register(t, "reprise"), limiter: rate.NewLimiter(rate.Inf, 0)}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	forward.Transport = detached{}
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.serve(w, r, forward) }))
	front.Config.SetKeepAlivesEnabled(false) // on a reused connection Go's client would hide a fault by retrying
	front.Start()
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	p.url = front.URL
	return p
}

// Env is the environment with which the bot signs in by password.
func (p *Proxy) Env() []string {
	return []string{"MATRIX_HOMESERVER=" + p.url, "MATRIX_USER=" + p.User.String(), "MATRIX_PASSWORD=" + Password}
}

// Limit limits the bot's events in all rooms together, as Synapse does: by default to 0.2 and 10.
func (p *Proxy) Limit(perSecond float64, burst int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limiter = rate.NewLimiter(rate.Limit(perSecond), burst)
}

// Inject spoils the next requests whose path contains the text, one for each fault.
func (p *Proxy) Inject(path string, faults ...Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, kind := range faults {
		p.faults = append(p.faults, fault{path, kind})
	}
}

// Heal drops the faults that no request has met yet.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = nil
}

// Requests lists the requests whose path contains the text.
func (p *Proxy) Requests(path string) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !strings.Contains(r.Path, path) })
}

// Events lists the bot's attempts to send an event.
func (p *Proxy) Events() []Request {
	return slices.DeleteFunc(p.Requests(""), func(r Request) bool { return r.Room == "" })
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{Path: r.URL.Path, Body: body}
	if m := eventPath.FindStringSubmatch(r.URL.Path); m != nil && r.Method == http.MethodPut {
		request.Room, request.Type = id.RoomID(m[1]), m[2]+m[3]
	}
	wait := p.admit(&request)
	switch {
	case request.Refused == http.StatusRequestEntityTooLarge:
		w.WriteHeader(request.Refused)
		fmt.Fprint(w, `{"errcode":"M_TOO_LARGE","error":"event too large"}`)
	case request.Refused == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(wait.Seconds())))
		w.WriteHeader(request.Refused)
		fmt.Fprintf(w, `{"errcode":"M_LIMIT_EXCEEDED","error":"Too Many Requests","retry_after_ms":%d}`, wait.Milliseconds())
	case request.Fault == Lost:
		forward.ServeHTTP(httptest.NewRecorder(), r)
		fallthrough
	case request.Fault == Dropped:
		panic(http.ErrAbortHandler)
	default:
		forward.ServeHTTP(w, r)
	}
}

// admit settles and records a request's fate. For one over the rate, it returns how long to wait.
func (p *Proxy) admit(r *Request) (wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch i := slices.IndexFunc(p.faults, func(f fault) bool { return strings.Contains(r.Path, f.path) }); {
	case r.Room != "" && len(r.Body)+envelope > maxEvent:
		r.Refused = http.StatusRequestEntityTooLarge
	case r.Room != "" && !p.limiter.Allow():
		r.Refused = http.StatusTooManyRequests
		wait = time.Duration(max(1-p.limiter.Tokens(), 0)/float64(p.limiter.Limit())*float64(time.Second)) + time.Millisecond
	case i >= 0:
		r.Fault = p.faults[i].kind
		p.faults = slices.Delete(p.faults, i, i+1)
	}
	p.requests = append(p.requests, *r)
	return wait
}
