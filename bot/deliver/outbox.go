// Package deliver brings messages up to date with their cards.
//
// A card is rendered when it is sent, so revisions that were never shown cost
// nothing, and a retry or a restart can neither double a message nor lose one.
package deliver

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Courier holds what the conversations of one platform share.
type Courier struct {
	platform chat.Platform
	view     view.View
	log      *slog.Logger
	pacer    *pacer
}

// NewCourier returns the courier of a platform.
func NewCourier(platform chat.Platform, v view.View, log *slog.Logger) *Courier {
	return &Courier{platform: platform, view: v, log: log, pacer: newPacer(platform.Limits())}
}

// Outbox delivers the cards of one conversation, one at a time.
type Outbox struct {
	*Courier
	inherited bool
	changed   chan struct{}

	mu      sync.Mutex
	parcels []*parcel // oldest first
	sending bool
}

// parcel is a card with the state of its delivery.
type parcel struct {
	card    record.Card
	draft   view.Draft
	stale   bool // its messages are out of date
	unsure  bool // see [chat.Delivery.Unsure]
	claim   send // what the attempt in hand was allowed as
	wanting bool // the platform has more to add; see [chat.Delivery.Spare]

	since time.Time // when it became urgent
	rest  time.Time // progress waits until then
	retry time.Time // everything does
	pause chat.Backoff
}

// NewOutbox returns an empty outbox. If it is inherited from a process that did
// not finish, any card may have messages that were never recorded.
func (c *Courier) NewOutbox(inherited bool) *Outbox {
	return &Outbox{Courier: c, inherited: inherited, changed: make(chan struct{}, 1)}
}

// Add takes new revisions of cards. It does not block.
func (o *Outbox) Add(cards []record.Card) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, card := range cards {
		p := o.touch(card)
		if card.Urgent && (!p.card.Urgent || p.since.IsZero()) {
			p.since = time.Now()
		}
		p.card.Revision, p.card.Urgent = card.Revision, card.Urgent
	}
}

// Stream shows what the model has written so far in the round in hand of t. It does not block.
func (o *Outbox) Stream(t record.Task, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	draft := &o.touch(t.SpeechCard()).draft
	draft.Round, draft.Text = t.Round, text
}

// Progress shows the latest output of one of t's running calls. It does not block.
func (o *Outbox) Progress(t record.Task, call record.CallID, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	draft := &o.touch(t.ActivityCard()).draft
	draft.Output = maps.Collect(maps.All(draft.Output)) // the old map may be being rendered
	draft.Output[call] = text
}

// touch marks a card's messages as out of date.
func (o *Outbox) touch(card record.Card) *parcel {
	i := slices.IndexFunc(o.parcels, func(p *parcel) bool { return p.card.ID == card.ID })
	if i < 0 {
		now := time.Now()
		p := &parcel{card: card, unsure: o.inherited}
		if card.Created.IsZero() {
			p.card.Created = now
		}
		if len(card.Messages) == 0 {
			p.rest = now.Add(o.pacer.limits.Quiet)
		}
		for i = len(o.parcels); i > 0 && o.parcels[i-1].card.Created.After(p.card.Created); {
			i--
		}
		o.parcels = slices.Insert(o.parcels, i, p)
	}
	p := o.parcels[i]
	if !p.stale || card.Urgent {
		select {
		case o.changed <- struct{}{}:
		default:
		}
	}
	p.stale = true
	return p
}

// Idle reports whether every message is up to date.
func (o *Outbox) Idle() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.sending && !slices.ContainsFunc(o.parcels, func(p *parcel) bool { return p.stale })
}

// Run delivers until ctx ends or the lease is lost. It calls sent after each attempt.
func (o *Outbox) Run(ctx context.Context, lease *storage.Lease, sent func()) {
	defer o.pacer.attend(o, lease.Conversation().Channel)()
	for ctx.Err() == nil {
		p, wait := o.next(lease.Conversation().Channel, time.Now())
		if p != nil {
			if held := o.send(ctx, lease, p); !held {
				return
			}
			sent()
			continue
		}
		select {
		case <-o.changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}
