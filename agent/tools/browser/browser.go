package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reprise/reprise/agent/confine"
)

const (
	maxNotes     = 10
	probeTimeout = 3 * time.Second
)

// browser is one conversation's Chromium.
type browser struct {
	*devtools
	proxy *proxy
	stop  context.CancelFunc
	// ready is closed once it can be used. Ended is closed, with failure set, once nothing is left of it.
	ready, ended chan struct{}
	failure      error

	// Under the pool's lock.
	users    int
	lastUsed time.Time

	// turn is held for the length of a call, and guards the fields up to mu.
	turn    chan struct{}
	secrets secrets
	numbers numbering
	// shown is the page as a call last returned it.
	shown atomic.Pointer[view]

	mu      sync.Mutex
	context string // Chromium's id for the pages' cookies, storage and proxy
	tabs    []*tab // the last is the one in use
	notes   []string
	acting  bool // a click or the like is under way
}

// newBrowser starts nothing.
func newBrowser(network *confine.Network, stop context.CancelFunc) *browser {
	b := &browser{stop: stop, ready: make(chan struct{}), ended: make(chan struct{}), turn: make(chan struct{}, 1)}
	b.proxy = newProxy(network, b.note)
	return b
}

// run lasts as long as the browser.
func (b *browser) run(ctx context.Context, program, dir string) error {
	inner, err := newTunnels()
	if err != nil {
		return fmt.Errorf("make the key of the browser's proxy: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("start the browser's proxy: %w", err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	defer b.stop()
	running.Go(func() { b.proxy.serve(ctx, listener, inner) })

	var unready error
	err = runChromium(ctx, program, dir, inner.key, func(in io.Reader, out io.Writer) {
		b.devtools = newDevtools(out)
		running.Go(func() { b.listen(in, func(m message) { b.event(ctx, m) }) })
		if unready = b.prepare(ctx, listener.Addr().String()); unready == nil {
			close(b.ready)
			<-b.closed
		}
	})
	if err != nil {
		return err
	}
	return unready
}

// prepare makes a context like a private window's, which keeps cookies off the disk.
func (b *browser) prepare(ctx context.Context, proxy string) error {
	var made struct{ BrowserContextID string }
	if err := b.call(ctx, "", "Target.createBrowserContext", params{"proxyServer": "http://" + proxy, "proxyBypassList": noBypass}, &made); err != nil {
		return err
	}
	b.mu.Lock()
	b.context = made.BrowserContextID
	b.mu.Unlock()
	return errors.Join(
		b.call(ctx, "", "Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": made.BrowserContextID}, nil),
		b.call(ctx, "", "Target.setAutoAttach", params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []params{{"type": "page"}}}, nil),
	)
}

// enter waits for the browser to start, and for its other calls to end.
func (b *browser) enter(ctx context.Context) (leave func(), err error) {
	select {
	case <-b.ready:
	case <-b.ended:
		return nil, b.failure
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case b.turn <- struct{}{}:
		return func() { <-b.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// responds stops whatever is loading, and reports whether the page can still be used.
func (b *browser) responds(ctx context.Context) bool {
	t := b.current()
	if t == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	_ = t.call(ctx, "Page.stopLoading", nil, nil) // the next command tells
	return t.call(ctx, "Runtime.evaluate", params{"expression": "0"}, nil) == nil
}

// note keeps something that happened, for the next result.
func (b *browser) note(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.noteLocked(text)
}

func (b *browser) noteLocked(text string) {
	if len(b.notes) < maxNotes && !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

// takeNotes returns the notes since it was last called, each on a line of its own.
func (b *browser) takeNotes() (lines string) {
	b.mu.Lock()
	notes := b.notes
	b.notes = nil
	b.mu.Unlock()
	for _, note := range notes {
		lines += "\n[" + clip(b.secrets.hide(note), 2*maxLabel) + "]"
	}
	return lines
}
