package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/reprise/reprise/internal/pace"
)

const (
	// maxRetries is how often a passing fault is tried again.
	maxRetries = 3
	firstWait  = 500 * time.Millisecond
	// maxWait is the longest Retry-After that a person is kept waiting for.
	maxWait = time.Minute
)

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	config    Config
	library   openai.ClientConfig
	address   *url.URL
	provider  string // marks the reasoning that this endpoint and model made
	transport http.RoundTripper
	schemas   schemaCache
}

// New checks config without using the network. An error names the setting and the fix.
func New(config Config) (*Client, error) {
	if err := config.resolve(); err != nil {
		return nil, err
	}
	library, address, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	provider := sha256.Sum256([]byte(library.BaseURL + "\n" + string(config.API) + "\n" + config.Name))
	return &Client{
		config:    config,
		library:   library,
		address:   address,
		provider:  hex.EncodeToString(provider[:8]),
		transport: newTransport(),
	}, nil
}

// Complete runs one round, retrying faults that may pass. Unless it is nil,
// onText is called with the whole text so far each time it grows, and with ""
// when a retry discards it.
//
// The error is ctx's or an [*Error]. With an [*Error], the Reply holds what had
// arrived whole; its calls must not run. A reply may be empty without an error.
func (c *Client) Complete(ctx context.Context, request Request, onText func(soFar string)) (Reply, error) {
	tools, err := c.tools(request.Tools)
	if err != nil {
		return Reply{}, err
	}
	if onText == nil {
		onText = func(string) {}
	}
	r := round{system: request.System, history: arrange(request.Messages, c.provider), tools: tools}
	if request.NoCalls && len(tools) > 0 {
		r.toolChoice = "none"
	}
	var d draft
	err = retry(ctx, func() error {
		d = draft{onText: onText, noCalls: request.NoCalls}
		return c.attempt(ctx, r, &d)
	}, func() {
		if d.text.visible() != "" {
			onText("")
		}
	})
	if ctx.Err() != nil {
		return Reply{}, ctx.Err()
	}
	return d.reply(c.provider, request.Messages), err
}

// retry repeats attempt while its fault may pass, calling discard before each wait.
func retry(ctx context.Context, attempt func() error, discard func()) error {
	for retries := 0; ; retries++ {
		err := attempt()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failure, failed := errors.AsType[*Error](err)
		if !failed || retries >= failure.retries || failure.wait > maxWait {
			return err
		}
		discard()
		if err := pace.Sleep(ctx, backoff(retries, failure.wait)); err != nil {
			return err
		}
	}
}

// round is a [Request] made acceptable to providers.
type round struct {
	system     string
	history    []entry
	tools      []openai.Tool
	toolChoice any // nil or "none"; the library omits only nil
}

// attempt sends r once and reads the answer into d. Any error is an [*Error].
func (c *Client) attempt(ctx context.Context, r round, d *draft) error {
	x := c.newExchange(ctx)
	defer x.close()
	open, read := c.openChat, d.readChat
	if c.config.API == Responses {
		open, read = c.openResponses, d.readResponses
	}
	err := open(x, r)
	if err == nil {
		err = d.readStream(x, read)
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		refused.images = slices.ContainsFunc(r.history, func(e entry) bool { return e.images != nil })
	}
	if err != nil {
		return c.explain(err)
	}
	x.drain()
	return nil
}

// backoff is the wait that the provider asked for, or else a doubling one. A
// random extra keeps a burst of turns from coming back together.
func backoff(retries int, asked time.Duration) time.Duration {
	wait := asked
	if wait <= 0 {
		wait = firstWait << retries
	}
	return wait + rand.N(wait/4+1)
}
