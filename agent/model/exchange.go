package model

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/sjson"
)

const (
	// maxAttempt ends a stream that stays alive for ever. A longer timeout raises it.
	maxAttempt   = 30 * time.Minute
	maxIdleConns = 512
	maxErrorBody = 64 << 10
	// drainWait is how long a finished stream gets to end, so that its connection can be reused.
	drainWait = 250 * time.Millisecond
)

var (
	errSilent  = errors.New("silent for too long")
	errEndless = errors.New("open for too long")
)

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: maxIdleConns,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true, // a compressing proxy would hold events back
	}
}

// exchange is one HTTP request and its response, and the one place where
// go-openai is mended. The library checks, addresses, authenticates and encodes
// a request. As its HTTP client, an exchange adds the message fields that it
// has no place for, sees the headers and error bodies that it loses, and times
// silence. The response is then read from the exchange, because the library's
// reader drops errors and cannot tell a cut stream from a finished one.
type exchange struct {
	client   *Client
	ctx      context.Context
	stop     context.CancelCauseFunc
	silence  *time.Timer
	deadline *time.Timer

	messages []byte // if set, replaces the request's "messages"
	body     io.ReadCloser
}

func (c *Client) newExchange(ctx context.Context) *exchange {
	x := &exchange{client: c}
	x.ctx, x.stop = context.WithCancelCause(ctx)
	x.silence = time.AfterFunc(c.config.Timeout, func() { x.stop(errSilent) })
	x.deadline = time.AfterFunc(max(maxAttempt, 2*c.config.Timeout), func() { x.stop(errEndless) })
	return x
}

// library is go-openai, sending through x.
func (x *exchange) library() *openai.Client {
	config := x.client.library
	config.HTTPClient = x
	return openai.NewClientWithConfig(config)
}

// Do sends the library's request. It follows no redirect, which could carry the key elsewhere.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	if x.messages != nil {
		if err := x.replaceMessages(request); err != nil {
			return nil, err
		}
	}
	if user := x.client.address.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := x.client.transport.RoundTrip(request)
	if err != nil {
		return nil, x.cause(err)
	}
	x.body = response.Body
	if response.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(x, maxErrorBody)) // the status says enough without it
		r := parseRefusal(response.StatusCode, body)
		r.wait = retryAfter(response.Header)
		return nil, r
	}
	return response, nil
}

func (x *exchange) replaceMessages(request *http.Request) error {
	body, err := io.ReadAll(request.Body)
	if err == nil {
		body, err = sjson.SetRawBytes(body, "messages", x.messages)
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return err
}

// Read reads the response. Only time spent waiting here counts as silence.
func (x *exchange) Read(p []byte) (int, error) {
	x.silence.Reset(x.client.config.Timeout)
	n, err := x.body.Read(p)
	x.silence.Stop()
	return n, x.cause(err)
}

// cause replaces the error of a cancelled request with the reason for it.
func (x *exchange) cause(err error) error {
	if err != nil && x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	return err
}

// drain reads to the end of a finished stream. Failing costs only the connection.
func (x *exchange) drain() {
	x.silence.Reset(drainWait)
	_, _ = io.Copy(io.Discard, x.body)
}

func (x *exchange) close() {
	x.silence.Stop()
	x.deadline.Stop()
	if x.body != nil {
		x.body.Close()
	}
	x.stop(nil)
}
