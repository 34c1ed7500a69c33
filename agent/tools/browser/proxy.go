package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tools/web"
)

const maxRequests = 256 // at once, websockets included

// proxy is a browser's only way out, and makes each of its requests for it.
//
// Left to itself, Chromium sends any request again if a connection that it has used
// drops. So it has connections only to the proxy, which never drops one in silence.
type proxy struct {
	network *confine.Network
	// report is told why a request got no answer.
	report         func(string)
	reads, changes *http.Transport
	slots          chan struct{}
	// Of the requests that may change something, pending counts those under way, and lost those that got no answer.
	pending, lost atomic.Int64

	mu     sync.Mutex
	opened []confine.Endpoint
}

func newProxy(network *confine.Network, report func(string)) *proxy {
	p := &proxy{network: network, report: report, slots: make(chan struct{}, maxRequests)}
	p.reads, p.changes = web.Transports(p.dial)
	return p
}

// permit lets pages reach an endpoint that a browser_open was approved for.
func (p *proxy) permit(to confine.Endpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.opened, to) {
		p.opened = append(p.opened, to, to.Secure())
	}
}

func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	to, err := confine.ParseEndpoint(address)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	opened := slices.Contains(p.opened, to)
	p.mu.Unlock()
	if !opened && !p.network.Lists(to) {
		return nil, errors.New("it is not in http.allow; browser_open it to ask for approval")
	}
	return p.network.DialContext(ctx, network, address)
}

// serve answers Chromium on listener, and within its tunnels, until ctx ends.
func (p *proxy) serve(ctx context.Context, listener net.Listener, inner *tunnels) {
	defer p.reads.CloseIdleConnections()
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    unlogged(),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				inner.open(ctx, w)
			} else {
				p.forward(w, r)
			}
		}),
	}
	var serving sync.WaitGroup
	for _, l := range []net.Listener{listener, inner} {
		serving.Go(func() { _ = server.Serve(l) }) // if it fails early, pages do not load, and say so
	}
	<-ctx.Done()
	server.Close()
	serving.Wait()
}

func (p *proxy) forward(w http.ResponseWriter, r *http.Request) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-r.Context().Done():
		return
	}
	target := *r.URL
	if target.Scheme, target.Host = "http", r.Host; r.TLS != nil {
		target.Scheme = "https"
	}
	transport := p.reads
	if mayChange(r) {
		transport = p.changes
		p.pending.Add(1)
		defer p.pending.Add(-1)
	}
	var sent atomic.Bool
	ctx := httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }})
	relay := httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.Out.URL = &target },
		Transport: transport, FlushInterval: -1, ErrorLog: unlogged(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			switch {
			case ctx.Err() != nil: // the page has given it up
			case !sent.Load():
				p.report(fmt.Sprintf("Not reached: %s: %v.", r.Host, err))
			case mayChange(r):
				p.lost.Add(1)
				fallthrough
			default:
				p.report(fmt.Sprintf("A request was sent to %s, and no answer came: %v.", r.Host, err))
			}
			fail(w)
		},
	}
	relay.ServeHTTP(eager{w}, r.WithContext(ctx))
}

// eager sends an answer's headers at once, since Chromium would send the request
// again if the body broke off before they had left.
type eager struct{ http.ResponseWriter }

func (e eager) WriteHeader(status int) {
	if e.ResponseWriter.WriteHeader(status); status >= http.StatusOK {
		_ = http.NewResponseController(e.ResponseWriter).Flush() // fails if Chromium has gone
	}
}

func (e eager) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// mayChange includes every navigation, which Chromium marks with this header, since some links act.
func mayChange(r *http.Request) bool {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	return !reads || r.Header.Get("Upgrade-Insecure-Requests") != ""
}

// proxyFaults are Chromium's names for what [fail] does, in HTTP/1.1 and HTTP/2.
var proxyFaults = []string{"net::ERR_RESPONSE_HEADERS_MULTIPLE_CONTENT_LENGTH", "net::ERR_HTTP2_PROTOCOL_ERROR"}

// fail gives the page a network error of a kind at which Chromium does not try again.
func fail(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // which resets an HTTP/2 stream
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n") // fails if Chromium has gone
}

// unlogged is for net/http, whose errors may quote an address that holds a secret.
func unlogged() *log.Logger { return log.New(io.Discard, "", 0) }
