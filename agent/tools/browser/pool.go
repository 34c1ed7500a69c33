// Package browser offers tools that drive Chromium: one process for each
// conversation, whose every connection goes through [confine.Network].
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultTimeout = time.Minute
	maxBrowsers    = 4
	// A browser is closed after idleLimit without use, or after yieldAfter if another conversation needs its place.
	idleLimit  = time.Hour
	yieldAfter = 2 * time.Minute
)

// Pool holds the conversations' browsers.
type Pool struct {
	network      *confine.Network
	program, dir string
	log          *slog.Logger
	running      sync.WaitGroup

	mu       sync.Mutex
	browsers map[record.ConversationID]*browser
	ended    bool
}

// New finds Chromium on PATH, and starts nothing. Profiles will lie in dir.
func New(network *confine.Network, dir string, log *slog.Logger) (*Pool, error) {
	program, err := findChromium()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	return &Pool{network: network, program: program, dir: dir, log: log, browsers: map[record.ConversationID]*browser{}}, nil
}

// Run closes idle browsers. It returns nil once ctx has ended and so have they all.
func (p *Pool) Run(ctx context.Context) error {
	for tick := time.Tick(time.Minute); ; {
		select {
		case now := <-tick:
			p.mu.Lock()
			for p.closeIdlest(now.Add(-idleLimit)) {
				p.log.Debug("closed an idle browser")
			}
			p.mu.Unlock()
		case <-ctx.Done():
			p.mu.Lock()
			p.ended = true
			for _, b := range p.browsers {
				b.stop()
			}
			p.mu.Unlock()
			p.running.Wait()
			return nil
		}
	}
}

// closeIdlest closes the browser that has gone longest without use, if that was before since. The lock is held.
func (p *Pool) closeIdlest(since time.Time) bool {
	var idlest *browser
	var owner record.ConversationID
	for id, b := range p.browsers {
		if b.users == 0 && b.lastUsed.Before(since) {
			idlest, owner, since = b, id, b.lastUsed
		}
	}
	if idlest != nil {
		p.drop(owner, idlest)
	}
	return idlest != nil
}

// drop closes a browser, and leaves its conversation free to start another. The lock is held.
func (p *Pool) drop(id record.ConversationID, b *browser) {
	if b.stop(); p.browsers[id] == b {
		delete(p.browsers, id)
	}
}

// shown is the page that a conversation last saw, or nil.
func (p *Pool) shown(id record.ConversationID) *view {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.browsers[id]; b != nil {
		return b.shown.Load()
	}
	return nil
}

// claim keeps a conversation's browser from being closed as idle.
func (p *Pool) claim(id record.ConversationID, start bool) (*browser, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.browsers[id]
	switch {
	case p.ended:
		return nil, errors.New("Reprise is shutting down")
	case b != nil:
	case !start:
		return nil, errNoPage
	case len(p.browsers) >= maxBrowsers && !p.closeIdlest(time.Now().Add(-yieldAfter)):
		return nil, fmt.Errorf("all %d browsers are in use by other conversations; try again in a few minutes, or use http_request", maxBrowsers)
	default:
		b = p.start(id)
	}
	b.users++
	return b, nil
}

func (p *Pool) start(id record.ConversationID) *browser {
	if os.Geteuid() == 0 {
		p.log.Warn("Chromium has no sandbox when it runs as root; run Reprise as another user")
	}
	ctx, stop := context.WithCancel(context.Background())
	b := newBrowser(p.network, stop)
	p.browsers[id] = b
	p.running.Go(func() {
		defer close(b.ended)
		err := b.run(ctx, p.program, p.dir)
		if b.failure = cmp.Or(err, errClosed); err != nil {
			p.log.Warn("a browser ended", "conversation", id, "error", err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.drop(id, b)
	})
	return b
}

// use gives do the conversation's browser to itself, for the time that the call has.
func use[Out any](ctx context.Context, p *Pool, call tool.Call, start bool, do func(context.Context, *browser) (Out, error)) (out Out, err error) {
	limit := cmp.Or(call.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than the timeout of %s", limit))
	defer cancel()
	b, err := p.claim(call.Conversation, start)
	if err != nil {
		return out, err
	}
	broken := false
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		b.users--
		if b.lastUsed = time.Now(); broken {
			p.drop(call.Conversation, b)
		}
	}()
	leave, err := b.enter(ctx)
	if err != nil {
		return out, err
	}
	defer leave()
	out, err = do(ctx, b)
	if broken = errors.Is(err, errClosed); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && !b.responds(ctx) {
		broken, err = true, fmt.Errorf("%w; the page hangs, so %w", err, errClosed)
	}
	return out, err
}
