package slack

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

const (
	maxBatch = 256
	// membershipTimeout leaves most of the three seconds that Slack allows an acknowledgement.
	membershipTimeout = time.Second
)

// commitAll stores envelopes in the order they came. Those that arrive during one commit share the next.
func (l *listener) commitAll(ctx context.Context) error {
	for {
		select {
		case first := <-l.waiting:
			envelopes := []envelope{first}
			for len(envelopes) < maxBatch && len(l.waiting) > 0 {
				envelopes = append(envelopes, <-l.waiting)
			}
			l.checkMembership(ctx, envelopes)
			l.commit(ctx, slices.DeleteFunc(envelopes, func(e envelope) bool { return e.taken != nil && <-e.taken }))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// checkMembership turns away the slash commands of channels that the bot is not in.
func (l *listener) checkMembership(ctx context.Context, envelopes []envelope) {
	var wg sync.WaitGroup
	for i := range envelopes {
		if e := &envelopes[i]; e.slash != "" {
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, membershipTimeout)
				defer cancel()
				l.turnAway(ctx, l.self, e)
			})
		}
	}
	wg.Wait()
}

// commit acknowledges no event that was not stored. Slack then sends a message
// again, and tells the sender of a press, a form or a command that it failed.
func (l *listener) commit(ctx context.Context, envelopes []envelope) {
	var events []chat.Event
	var newest timestamp
	for _, e := range envelopes {
		if e.event == nil {
			continue
		}
		events = append(events, *e.event)
		if e.event.Invocation == nil {
			newest = max(newest, parseTimestamp(string(e.event.Message)))
		}
	}
	var err error
	if len(events) > 0 {
		err = l.store(ctx, events, l.progress.next(newest))
	}
	if err != nil && ctx.Err() == nil {
		l.log.Error("Could not store events from Slack", "events", len(events), "error", err)
		l.progress.interrupt()
	}
	for _, e := range envelopes {
		if err == nil || e.event == nil {
			l.ack(ctx, e)
		}
	}
}

// store commits events and, unless it is zero, a new cursor.
func (l *listener) store(ctx context.Context, events []chat.Event, cursor timestamp) error {
	batch := chat.Batch{Events: events}
	if cursor != 0 {
		batch.Cursor = cursor.String()
	}
	for _, event := range events {
		l.noteThread(event)
	}
	if err := l.inbox.Commit(ctx, batch); err != nil {
		return err
	}
	l.progress.reach(cursor)
	return nil
}

// noteThread remembers that a thread has replies, if the event's message is one.
func (a *Adapter) noteThread(e chat.Event) {
	if e.Thread != "" && e.Message != "" {
		a.threaded.Put(chat.Thread{Channel: e.Channel, Root: e.Thread}, struct{}{})
	}
}

func (l *listener) ack(ctx context.Context, e envelope) {
	var payload any
	if e.reply != "" {
		payload = map[string]string{"response_type": "ephemeral", "text": e.reply}
	}
	if err := l.socket.AckCtx(ctx, e.id, payload); err != nil && ctx.Err() == nil {
		l.log.Warn("Could not acknowledge an envelope from Slack", "error", err)
	}
}
