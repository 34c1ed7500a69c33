// Package matrix connects the bot to a Matrix homeserver, as one lasting device.
//
// On the way in, a sync's events commit to the inbox together with its token, so
// each is handled once whatever is interrupted. On the way out, a [chat.Card] is
// split into parts that each fit one event, and later revisions are edits.
// Encryption needs the build tag goolm. Without it, encrypted rooms are refused.
package matrix

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/ttl"
)

const (
	recall = 10 * time.Minute // how long what was learnt of an event is kept
	burst  = 10               // Synapse's default
)

// Adapter is the [chat.Platform] for one Matrix account.
type Adapter struct {
	config Config
	log    *slog.Logger
	memory *memory
	made   time.Time

	shown    *ttl.Cache[id.EventID, string]       // the digest of what a message was last made to show
	latest   *ttl.Cache[chat.Thread, id.EventID]  // what clients without threads show a post as replying to
	fetched  *ttl.Cache[id.EventID, *event.Event] // see [connection.fetch]
	active   *ttl.Cache[id.UserID, struct{}]      // see [Adapter.Person]
	unseeded *ttl.Cache[id.EventID, []string]     // the reactions that a card is still to get

	making sync.Mutex // a private room

	mu      sync.Mutex
	current *connection   // nil unless sync has caught up
	up      chan struct{} // closed when current is set
}

var (
	_ chat.Platform = (*Adapter)(nil)
	_ chat.Typist   = (*Adapter)(nil)
)

// New checks the configuration. It does not use the network.
func New(config Config, log *slog.Logger) (*Adapter, error) {
	config, err := config.normal()
	if err != nil {
		return nil, err
	}
	return &Adapter{
		config: config, log: log, memory: &memory{safe: config.Safe}, made: time.Now(), up: make(chan struct{}),
		shown:    ttl.New[id.EventID, string](recall),
		latest:   ttl.New[chat.Thread, id.EventID](recall),
		fetched:  ttl.New[id.EventID, *event.Event](recall),
		active:   ttl.New[id.UserID, struct{}](time.Minute),
		unseeded: ttl.New[id.EventID, []string](recall),
	}, nil
}

// connection is the adapter, logged in.
type connection struct {
	*Adapter
	client *mautrix.Client
	cipher *cipher

	failures map[id.EventID]int // of the listener, in looking up what an event refers to
}

// connected waits until sync has caught up. Before that, what is known of a room's members may be stale.
func (a *Adapter) connected(ctx context.Context) (*connection, error) {
	for {
		a.mu.Lock()
		c, up := a.current, a.up
		a.mu.Unlock()
		if c != nil {
			return c, nil
		}
		select {
		case <-up:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// setConnection reports whether that is a change.
func (a *Adapter) setConnection(c *connection) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	was := a.current
	switch a.current = c; {
	case was == nil && c != nil:
		close(a.up)
	case was != nil && c == nil:
		a.up = make(chan struct{})
	}
	return was != c
}

// Connected reports whether sync has caught up.
func (a *Adapter) Connected() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.current != nil
}

// Name returns [chat.Matrix].
func (*Adapter) Name() chat.Name { return chat.Matrix }

// Limits returns the homeserver's one rate, for all events in all rooms.
func (a *Adapter) Limits() chat.Limits {
	every := time.Duration(float64(time.Second) / a.config.EventsPerSecond)
	return chat.Limits{Edit: chat.Rate{Every: every, Burst: burst}, Shared: true, Quiet: time.Second}
}

// Typing implements [chat.Typist].
func (a *Adapter) Typing(ctx context.Context, channel chat.ChannelID, lasts time.Duration) {
	if c, err := a.connected(ctx); err == nil {
		_, _ = c.client.UserTyping(ctx, c.roomOf(channel), lasts > 0, lasts)
	}
}
