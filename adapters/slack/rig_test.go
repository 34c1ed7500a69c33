package slack

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

// patience is how long a test waits before it fails.
const patience = 30 * time.Second

// rig is an adapter, the workspace that it serves, and a record of what it commits.
type rig struct {
	*slacktest.Server
	t       *testing.T
	adapter *Adapter
	inbox   *recorder
	ops     slacktest.Channel
	alice   slacktest.User
}

// newRig meets a rate limit only where a test injects one.
func newRig(t *testing.T, options slacktest.Options) *rig {
	t.Parallel()
	options.NoRateLimits = true
	s := slacktest.New(t, options)
	r := &rig{Server: s, t: t, inbox: &recorder{changed: make(chan struct{}, 1)}, ops: s.Channel("ops"), alice: s.Member("alice")}
	r.restart(func(*Config) {})
	return r
}

// restart replaces the adapter with one that remembers nothing.
func (r *rig) restart(change func(*Config)) {
	r.t.Helper()
	config := Config{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: r.URL()}
	change(&config)
	var err error
	if r.adapter, err = New(config, slog.New(slog.NewTextHandler(r.t.Output(), nil))); err != nil {
		r.t.Fatal(err)
	}
}

// listen connects the adapter until stop is called or the test ends.
func (r *rig) listen() (stop func()) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	adapter, ended := r.adapter, make(chan error, 1)
	go func() { ended <- adapter.Listen(ctx, r.inbox) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			r.t.Errorf("Listen: %v", err)
		}
		r.WaitDisconnected()
	})
	r.t.Cleanup(stop)
	r.WaitConnected()
	return stop
}

// await waits for commits until done holds.
func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-r.inbox.changed:
		case <-deadline:
			r.t.Fatalf("waited for %s, and heard %+v", what, r.inbox.heard())
		}
	}
}

// hear waits for an event with this text.
func (r *rig) hear(text string) chat.Event {
	r.t.Helper()
	match := func(e chat.Event) bool { return e.Text == text }
	r.await(text, func() bool { return slices.ContainsFunc(r.inbox.heard(), match) })
	events := r.inbox.heard()
	return events[slices.IndexFunc(events, match)]
}

// recorder is an inbox that keeps repeats too, so that a test sees all that the adapter commits.
type recorder struct {
	changed chan struct{}

	mu      sync.Mutex
	events  []chat.Event
	cursor  string
	threads []chat.Thread
	refuse  func(chat.Batch) error
	status  func(chat.UserID) (chat.Card, error)
	form    func(context.Context, chat.Event) (*chat.Form, error)
}

func (r *recorder) Commit(_ context.Context, batch chat.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}()
	if r.refuse != nil {
		if err := r.refuse(batch); err != nil {
			return err
		}
	}
	r.events = append(r.events, batch.Events...)
	if batch.Cursor != "" {
		r.cursor = batch.Cursor
	}
	return nil
}

func (r *recorder) Cursor(context.Context) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cursor, nil
}

func (r *recorder) Threads(context.Context, time.Time) ([]chat.Thread, error) { return r.threads, nil }

func (r *recorder) heard() []chat.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func (*recorder) Welcomes(context.Context, chat.ChannelID, chat.UserID) (bool, error) {
	return true, nil
}

func (r *recorder) Form(ctx context.Context, press chat.Event) (*chat.Form, error) {
	return r.form(ctx, press)
}

func (r *recorder) Status(_ context.Context, user chat.UserID) (chat.Card, error) {
	return r.status(user)
}
