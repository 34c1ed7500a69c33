package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
)

const (
	defaultTimeout = 30 * time.Second
	maxRedirects   = 10
	maxBody        = 4 << 20 // bytes, once unpacked
)

type client struct {
	network        *confine.Network
	reads, changes *http.Transport
}

func newClient(network *confine.Network) *client {
	reads, changes := Transports(network.DialContext)
	return &client{network, reads, changes}
}

// Transports returns one for reads and one for changes. A transport sends a request
// again if a reused connection or an HTTP/2 stream fails, so the second has neither.
func Transports(dial func(ctx context.Context, network, address string) (net.Conn, error)) (reads, changes *http.Transport) {
	reads = &http.Transport{
		DialContext: dial, MaxResponseHeaderBytes: maxHeaders, TLSHandshakeTimeout: defaultTimeout,
		ForceAttemptHTTP2: true, MaxIdleConns: 16, IdleConnTimeout: 30 * time.Second,
	}
	changes = &http.Transport{
		DialContext: dial, MaxResponseHeaderBytes: maxHeaders, TLSHandshakeTimeout: defaultTimeout,
		DisableKeepAlives: true,
	}
	return reads, changes
}

func (c *client) run(ctx context.Context, call tool.Call) (tool.Outcome, error) {
	r, err := parseRequest(call.Args)
	if err != nil {
		return tool.Outcome{}, err
	}
	limit := cmp.Or(call.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than the timeout of %s", limit))
	defer cancel()
	out, err := c.follow(ctx, r)
	if err != nil {
		return tool.Outcome{}, err
	}
	outcome, err := tool.Result(out)
	outcome.Output.Failure = out.failure
	return outcome, err
}

// follow sends a request, and then those that its redirects lead to.
func (c *client) follow(ctx context.Context, first request) (output, error) {
	// Once a change has been answered with "see other" it has happened, and what
	// goes wrong later must not invite anyone to send it again.
	var accepted *output
	for r, hop := first, 0; ; hop++ {
		got, err := c.send(ctx, r)
		if err != nil && accepted != nil {
			accepted.note("The request was answered with a redirect, which could not be read: %v.", err)
			return *accepted, nil
		} else if err != nil {
			return output{}, err
		}
		out := got.output(first.changes)
		target := got.location()
		if target == "" {
			if accepted != nil {
				out.note("The %s was answered with %d; this is the page that it pointed to.", first.method, accepted.Status)
			}
			return out, nil
		}
		if r.changes && got.seeOther() {
			accepted = &out
		}
		if r, err = c.redirect(first.to, r, got, target); err == nil && hop == maxRedirects {
			err = fmt.Errorf("%d redirects came before it", maxRedirects)
		}
		if err != nil {
			out.note("The redirect to %.2000s was not followed: %v.", target, err)
			if accepted == nil {
				out.failure = fmt.Sprintf("It was redirected to %.200s, and that was not followed: %v.", target, err)
			}
			return out, nil
		}
	}
}

// redirect returns the request that follows r, or why none may. Asked is where the call was addressed.
func (c *client) redirect(asked confine.Endpoint, r request, got response, target string) (next request, err error) {
	next = r
	if next.url, next.to, err = confine.ParseURL(target); err != nil {
		return next, err
	}
	if next.to != asked && next.to != asked.Secure() && !c.network.Lists(next.to) {
		return next, fmt.Errorf("%s is not in http.allow; request it directly to ask for approval", next.to)
	}
	sameOrigin := next.to == r.to && next.url.Scheme == r.url.Scheme
	switch {
	case got.seeOther() && r.method != http.MethodHead:
		next.method, next.body, next.changes, next.header = http.MethodGet, "", false, r.header.Clone()
		for name := range next.header {
			if strings.HasPrefix(name, "Content-") || overridesMethod(name) {
				delete(next.header, name)
			}
		}
	case r.changes && (!sameOrigin || got.StatusCode == http.StatusMovedPermanently):
		return next, fmt.Errorf("the %s was meant for the first address; send it to the new one if that is right", r.method)
	}
	if !sameOrigin {
		next.header, next.body = http.Header{}, ""
	}
	return next, nil
}

// send makes one exchange.
func (c *client) send(ctx context.Context, r request) (response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return response{}, err
	}
	if req.Header = r.header.Clone(); req.UserAgent() == "" {
		req.Header.Set("User-Agent", "Reprise")
	}
	transport := c.reads
	if r.changes {
		transport = c.changes
	}
	var got response
	resp, err := transport.RoundTrip(req)
	if err == nil {
		defer resp.Body.Close()
		got.Response = resp
		got.body, err = io.ReadAll(io.LimitReader(got.Body, maxBody+1))
	}
	switch {
	case err == nil:
		return got, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the server closed the connection")
	}
	if !connected.Load() {
		return got, fmt.Errorf("nothing was sent to %s: %w", r.to, err)
	}
	return got, fmt.Errorf("the %s to %s was %w before its answer ended: %w", r.method, r.to, tool.ErrCutOff, err)
}
