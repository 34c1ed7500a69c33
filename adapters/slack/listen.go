package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/reprise/reprise/bot/chat"
)

// maxWaiting is how many envelopes may await a commit before the socket is left unread.
const maxWaiting = 4096

// listener is one run of [Adapter.Listen].
type listener struct {
	*Adapter
	self   *identity
	inbox  chat.Inbox
	socket *socketmode.Client

	waiting  chan envelope
	forms    sync.WaitGroup   // forms being opened, and notices about forms
	homes    chan chat.UserID // people whose Home tab is due
	homeDue  sync.Map         // the same, as a set
	progress *progress
	replies  *rate.Limiter // catching up's share of conversations.replies
	fresh    bool          // a first start on its first attempt to connect: nothing can have been missed
}

// Listen implements [chat.Platform]. It outlasts outages, returns nil when ctx
// ends, and returns the cause and the fix when Slack rejects a token or a scope is missing.
func (a *Adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	defer a.http.CloseIdleConnections()
	err := a.listen(ctx, inbox)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Connected reports whether the socket is open.
func (a *Adapter) Connected() bool { return a.connected.Load() }

func (a *Adapter) listen(ctx context.Context, inbox chat.Inbox) error {
	l := &listener{
		Adapter: a,
		inbox:   inbox,
		socket:  socketmode.New(a.api, socketmode.OptionPingInterval(a.pingTimeout)),
		waiting: make(chan envelope, maxWaiting),
		homes:   make(chan chat.UserID, maxHomes),
		replies: rate.NewLimiter(repliesPerMinute/60.0, repliesPerMinute),
	}
	if err := a.persist(ctx, "Could not start listening to Slack", l.start); err != nil {
		return err
	}
	defer l.forms.Wait()
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return l.stayConnected(ctx) })
	g.Go(func() error { return l.commitAll(ctx) })
	g.Go(func() error { return l.closeGaps(ctx) })
	g.Go(func() error { return l.publishHomes(ctx) })
	g.Go(func() error {
		select {
		case fault := <-a.rejected:
			return fault
		case <-ctx.Done():
			return nil
		}
	})
	return g.Wait()
}

// start learns who the bot is and where it left off.
func (l *listener) start(ctx context.Context) (err error) {
	if l.self, err = l.identify(ctx); err != nil {
		return err
	}
	if len(l.self.lacks) > 0 {
		return missingScopes(strings.Join(l.self.lacks, ", "))
	}
	cursor, err := l.inbox.Cursor(ctx)
	if err != nil {
		return fmt.Errorf("read the cursor: %w", err)
	}
	mark := parseTimestamp(cursor)
	if l.fresh = mark == 0; l.fresh {
		mark = l.self.now()
		if err := l.inbox.Commit(ctx, chat.Batch{Cursor: mark.String()}); err != nil {
			return fmt.Errorf("store the first cursor: %w", err)
		}
	}
	l.progress = newProgress(mark)
	return nil
}

// stayConnected does its own waiting between failed attempts: slack-go's grows to five minutes.
func (l *listener) stayConnected(ctx context.Context) error {
	var pause chat.Backoff
	for {
		g, attempt := errgroup.WithContext(ctx)
		g.Go(func() error { return l.socket.RunContext(attempt) })
		g.Go(func() error { return l.receive(attempt, &pause) })
		err := g.Wait()
		l.fresh = false
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if fault := appToken.rejection(err); fault != nil {
			return fault
		}
		l.log.Warn("Could not connect to Slack; trying again", "error", err)
		if err := wait(ctx, &pause, err); err != nil {
			return err
		}
	}
}

// receive handles what the socket reports, until an attempt to connect fails.
func (l *listener) receive(ctx context.Context, pause *chat.Backoff) error {
	for {
		var event socketmode.Event
		select {
		case event = <-l.socket.Events:
		case <-ctx.Done():
			return ctx.Err()
		}
		request := event.Request
		switch data := event.Data.(type) {
		case *slack.ConnectionErrorEvent:
			return data.ErrorObj
		case *slack.ConnectingEvent:
			l.connected.Store(false)
		case *socketmode.ConnectedEvent:
			l.connected.Store(true)
			l.log.Info("Connected to Slack", "team", l.self.team, "user", l.self.user)
			if !l.fresh {
				l.progress.interrupt()
			}
			l.fresh, *pause = false, chat.Backoff{}
		case *socketmode.ErrorBadMessage:
			// What slack-go cannot parse may still be a message for the bot.
			request = new(socketmode.Request)
			if err := json.Unmarshal(data.Message, request); err != nil {
				l.log.Warn("Slack sent a malformed envelope", "error", errors.Join(data.Cause, err))
			}
		}
		if request == nil || request.EnvelopeID == "" {
			continue
		}
		if err := l.dispatch(ctx, l.translate(l.self, request)); err != nil {
			return err
		}
	}
}

// dispatch queues an envelope for a commit, or answers one that needs none.
func (l *listener) dispatch(ctx context.Context, e envelope) error {
	switch {
	case e.home != "":
		l.ack(ctx, e)
		l.queueHome(e.home)
		return nil
	case e.event == nil:
		l.ack(ctx, e)
		return nil
	case e.garbled:
		l.ack(ctx, e)
		l.log.Warn("Slack sent back a form with an option that it did not hold", "command", e.event.Invocation.Command)
		l.forms.Go(func() {
			l.tell(ctx, *e.event, chat.Text{{Text: "I could not read what you chose in the form, so nothing was done. Send it again, or type the command."}})
		})
		return nil
	case e.trigger != "":
		e.taken = make(chan bool, 1)
		l.forms.Go(func() { l.offerForm(ctx, e) })
	}
	select {
	case l.waiting <- e:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
