package deliver

import (
	"slices"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

// next returns the parcel to send now, with its budget claimed, or how long it is until there may be one.
func (o *Outbox) next(channel chat.ChannelID, now time.Time) (*parcel, time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	soonest, postsWait := time.Hour, false
	for _, c := range o.candidates() {
		if postsWait && !c.posted() { // new messages keep their order
			continue
		}
		wait := c.retry.Sub(now)
		if !c.card.Urgent && !c.hurried {
			wait = max(wait, c.rest.Sub(now))
		}
		if wait <= 0 {
			c.claim = send{from: o, channel: channel, edit: c.posted(), urgent: c.card.Urgent, since: c.since, ahead: c.hurried}
			if !c.card.Urgent {
				c.claim.since = c.card.Created
			}
			wait = o.pacer.take(c.claim, now)
		}
		if wait == 0 {
			o.sending = true
			return c.parcel, 0
		}
		soonest, postsWait = min(soonest, wait), postsWait || c.card.Urgent && !c.posted()
	}
	return nil, soonest
}

type candidate struct {
	*parcel
	hurried bool // it should be in place before a later card that is urgent
}

// candidates lists the stale parcels in the order to try them: the urgent ones,
// each after any earlier card that would otherwise end up below it, then progress.
func (o *Outbox) candidates() []candidate {
	var first, last []candidate
	pressed := false
	for _, p := range slices.Backward(o.parcels) {
		switch {
		case !p.stale:
		case p.card.Opens: // the others have no thread without it
			return []candidate{{parcel: p}}
		case p.card.Urgent:
			first, pressed = append(first, candidate{parcel: p}), true
		case pressed && (!p.posted() || o.pacer.limits.Edit == chat.Rate{}):
			first = append(first, candidate{p, true})
		default:
			last = append(last, candidate{parcel: p})
		}
	}
	slices.Reverse(first)
	slices.Reverse(last)
	return append(first, last...)
}

func (p *parcel) posted() bool { return len(p.card.Messages) > 0 }
