package deliver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/internal/meter"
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
	o.pacer.settle(sent.claim, err, now)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.sending = false
	p.card.Messages, p.unsure = sent.card.Messages, sent.unsure
	_, limited := errors.AsType[*chat.RateLimitedError](err)
	switch {
	case err == nil:
		p.pause = chat.Backoff{}
		p.stale = p.stale || sent.wanting
		if p.card.Task != "" || sent.wanting && !sent.claim.edit {
			p.rest = now.Add(max(o.pacer.limits.Quiet, restFactor*now.Sub(began)))
		}
		return true
	case errors.Is(err, storage.ErrLeaseLost):
		return false
	case !limited && ctx.Err() == nil:
		o.log.Warn("Could not deliver a message; trying again", "card", p.card.ID, "error", err)
	}
	p.stale, p.card.Urgent, p.retry = true, p.card.Urgent || sent.card.Urgent, now.Add(p.pause.Next(err))
	return true
}

// put shows a copy of a parcel, and records in it and in storage what became of that.
func (o *Outbox) put(ctx context.Context, lease *storage.Lease, p *parcel) error {
	c := lease.Conversation()
	card, err := o.view.Render(ctx, c, p.card, p.draft)
	if err == nil {
		err = lease.Confirm(ctx) // or a process that wakes would post what its successor has
	}
	if err != nil {
		return err
	}
	before := p.card.Messages
	if !card.Empty() {
		err = o.hand(ctx, lease, p, card)
		meter.Delivery(o.platform.Name(), outcome(err))
	}
	refused, isRefused := errors.AsType[*chat.RefusedError](err)
	if isRefused {
		o.log.Error("A message was refused", "channel", c.Channel, "card", p.card.ID, "reason", refused.Reason)
		err = nil
	}
	if _, limited := errors.AsType[*chat.RateLimitedError](err); !limited {
		p.unsure = err != nil
	}

	shown := p.card.Revision
	if posted := p.card; err == nil && !isRefused && posted.Kind == record.CardActivity && !posted.Opens {
		// This is a turn's usual last card, so its record shares a commit with the lease's release.
		lease.Defer(func(tx *storage.Tx) error { return tx.Posted(posted, shown) })
		return nil
	}
	if err != nil {
		if slices.Equal(before, p.card.Messages) {
			return err
		}
		shown--
	}
	return errors.Join(err, lease.Write(context.WithoutCancel(ctx), func(tx *storage.Tx) error {
		return cmp.Or(p.followUp(tx, refused), tx.Posted(p.card, shown))
	}))
}

// followUp does what follows from a card's being posted or, unless that is nil, refused.
func (p *parcel) followUp(tx *storage.Tx, refused *chat.RefusedError) error {
	switch {
	case refused != nil && p.card.Warn != "" && !p.posted():
		tx.Show(view.Unreported(p.card, refused))
	case p.card.Opens && p.posted() && tx.Conversation().Rootless():
		return tx.SetRoot(p.card.Messages[0])
	case refused != nil && p.card.Kind != record.CardReminder && p.card.Checkpoint != "" && p.card.Away.Channel == "":
		return task.Undeliverable(tx, p.card.Checkpoint, refused.Reason)
	}
	return nil
}

func outcome(err error) meter.Outcome {
	_, limited := errors.AsType[*chat.RateLimitedError](err)
	_, refused := errors.AsType[*chat.RefusedError](err)
	switch {
	case limited:
		return meter.Limited
	case refused:
		return meter.Refused
	case err != nil:
		return meter.Failed
	}
	return meter.Sent
}

// hand gives a card to the platform.
func (o *Outbox) hand(ctx context.Context, lease *storage.Lease, p *parcel, card chat.Card) error {
	thread, err := o.address(ctx, lease, p)
	if err != nil {
		return err
	}
	spare := p.claim.edit && !p.claim.urgent
	delivery := chat.Delivery{
		Card: p.card.ID, Revision: p.card.Revision, Thread: thread, Messages: p.card.Messages, Only: p.card.Only, Unsure: p.unsure,
		Spare: func() bool {
			p.wanting, spare = !spare, false
			return !p.wanting
		},
	}
	p.card.Messages, err = o.platform.Put(ctx, delivery, card)
	if refused, ok := errors.AsType[*chat.RefusedError](err); ok && card.File != nil {
		p.card.Messages, err = o.platform.Put(ctx, delivery, view.Unsent(card.File, refused))
	}
	return err
}

// address says where a card goes. If that is another channel, it lets the card be answered there.
func (o *Outbox) address(ctx context.Context, lease *storage.Lease, p *parcel) (to chat.Thread, err error) {
	c, away := lease.Conversation(), p.card.Away
	if away == (record.Away{}) {
		return chat.Thread{Channel: c.Channel, Root: c.Thread}, nil
	}
	if to = (chat.Thread{Channel: away.Channel, Root: away.Thread}); away.Person != "" {
		to.Channel, err = o.platform.Private(ctx, away.Person)
	}
	if err != nil || p.card.Checkpoint == "" || p.posted() {
		return to, err
	}
	return to, lease.Write(ctx, func(tx *storage.Tx) error {
		checkpoint, err := tx.Checkpoint(tx.Context(), p.card.Checkpoint)
		return cmp.Or(err, tx.Mirror(to.Channel, checkpoint.Code))
	})
}
