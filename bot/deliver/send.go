package deliver

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// restFactor keeps the showing of progress to a fifth of the time, however large the card.
const restFactor = 4

// send makes one attempt at a parcel. It reports whether the lease is still held.
func (o *Outbox) send(ctx context.Context, lease *storage.Lease, p *parcel) (held bool) {
	o.mu.Lock()
	sent := *p
	p.stale, p.card.Urgent = false, false
	o.mu.Unlock()

	began := time.Now()
	err := o.put(ctx, lease, &sent)
	now := time.Now()

	o.mu.Lock()
	defer o.mu.Unlock()
	o.sending = false
	p.card.Messages, p.unsure = sent.card.Messages, sent.unsure
	limited, isLimit := errors.AsType[*chat.RateLimitedError](err)
	switch {
	case err == nil:
		p.pause = chat.Backoff{}
		if p.card.Task != "" {
			p.rest = now.Add(max(o.pacer.limits.Quiet, restFactor*now.Sub(began)))
		}
		return true
	case errors.Is(err, storage.ErrLeaseLost):
		return false
	case isLimit:
		o.pacer.refused(lease.Conversation().Channel, limited, now)
	case ctx.Err() == nil:
		o.log.Warn("Could not deliver a message; trying again", "card", p.card.ID, "error", err)
	}
	p.stale, p.card.Urgent, p.retry = true, p.card.Urgent || sent.card.Urgent, now.Add(p.pause.Next(err))
	return true
}

// put shows a copy of a parcel, and records in it and in storage what became of that.
func (o *Outbox) put(ctx context.Context, lease *storage.Lease, p *parcel) error {
	c := lease.Conversation()
	card, err := o.view.Render(ctx, c, p.card, p.draft)
	if err != nil {
		return err
	}
	before := p.card.Messages
	if !card.Empty() {
		delivery := chat.Delivery{
			Card: p.card.ID, Revision: p.card.Revision, Thread: chat.Thread{Channel: c.Channel, Root: c.Thread},
			Messages: before, Only: p.card.Only, Unsure: p.unsure,
			Spare: func() bool { return o.pacer.take(send{channel: c.Channel, edit: true}, time.Now()) == 0 },
		}
		p.card.Messages, err = o.platform.Put(ctx, delivery, card)
		if refused, ok := errors.AsType[*chat.RefusedError](err); ok && card.File != nil {
			p.card.Messages, err = o.platform.Put(ctx, delivery, view.Unsent(card.File, refused))
		}
	}
	if refused, ok := errors.AsType[*chat.RefusedError](err); ok {
		o.log.Error("A message was refused", "channel", c.Channel, "card", p.card.ID, "reason", refused.Reason)
		err = nil
	}
	if _, limited := errors.AsType[*chat.RateLimitedError](err); !limited {
		p.unsure = err != nil
	}

	shown := p.card.Revision
	if err != nil {
		if slices.Equal(before, p.card.Messages) {
			return err
		}
		shown--
	}
	return errors.Join(err, lease.Write(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		if p.card.Kind == record.CardRoot && p.posted() {
			if err := tx.SetRoot(p.card.Messages[0]); err != nil {
				return err
			}
		}
		return tx.Posted(p.card, shown)
	}))
}
