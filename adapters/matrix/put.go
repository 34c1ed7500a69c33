package matrix

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

// delivery is one run of [Adapter.Put]. Its Messages are those that exist so far.
type delivery struct {
	*connection
	chat.Delivery
	room      id.RoomID
	root      id.EventID
	encrypted bool
}

// Put implements [chat.Platform].
func (a *Adapter) Put(ctx context.Context, d chat.Delivery, card chat.Card) ([]chat.MessageID, error) {
	c, err := a.connected(ctx)
	if err != nil || card.File != nil && len(d.Messages) > 0 {
		return d.Messages, err
	}
	d.Messages = slices.Clone(d.Messages)
	run := delivery{connection: c, Delivery: d, room: c.roomOf(d.Thread.Channel), root: id.EventID(d.Thread.Root)}
	err = run.publish(ctx, card)
	return run.Messages, err
}

// publish goes through the parts in order, so that buttons appear after all that they are about.
func (d *delivery) publish(ctx context.Context, card chat.Card) error {
	if err := errors.Join(d.checkEncryption(ctx), d.relocate(ctx)); err != nil {
		return err
	}
	parts := partsOf(card, d.encrypted)
	for len(parts) < len(d.Messages) { // blanked, not redacted: a card that grows again reuses them
		parts = append(parts, textPart([]chat.Block{chat.Note{Text: chat.Text{{Text: "…"}}}}))
	}
	for i, p := range parts {
		if i == len(d.Messages) {
			if err := d.post(ctx, p); err != nil {
				return err
			}
		}
		if err := d.edit(ctx, id.EventID(d.Messages[i]), p); err != nil {
			return err
		}
		d.seed(ctx, id.EventID(d.Messages[i]), p)
	}
	return nil
}

// checkEncryption asks the homeserver about a room that seems to be in clear, since sync lags behind it.
func (d *delivery) checkEncryption(ctx context.Context) (err error) {
	if d.encrypted, err = d.client.StateStore.IsEncrypted(ctx, d.room); err != nil {
		return err
	}
	if !d.encrypted {
		var settings event.EncryptionEventContent
		switch err = d.client.StateEvent(ctx, d.room, event.StateEncryption, "", &settings); {
		case errors.Is(err, mautrix.MNotFound):
			return nil
		case err != nil:
			return explain("see whether the room is encrypted", err)
		}
		d.encrypted, err = true, d.setEncrypted(ctx, d.room, &settings)
	}
	return cmp.Or(err, d.cipher.available())
}

// relocate forgets the thread and the messages that an upgrade has left behind in the old room.
func (d *delivery) relocate(ctx context.Context) error {
	if d.room.String() == d.Thread.Channel.Local() {
		return nil
	}
	if d.root != "" {
		if root, err := d.fetch(ctx, d.room, d.root); err != nil {
			return err
		} else if root == nil {
			d.root = ""
		}
	}
	if len(d.Messages) > 0 {
		if first, err := d.fetch(ctx, d.room, id.EventID(d.Messages[0])); err != nil {
			return err
		} else if first == nil {
			d.Messages = nil
		}
	}
	return nil
}

// post names its transaction after the card, so that the homeserver answers a repeat with the first event.
func (d *delivery) post(ctx context.Context, p part) error {
	p.mark.Post = digestOf(d.Thread, d.Card, len(d.Messages))
	if d.Unsure {
		if found, err := d.findPosted(ctx, p.mark.Post); found || err != nil {
			return err
		}
	}
	posted, err := d.send(ctx, p, p.mark.Post, func(content *event.MessageEventContent) {
		if d.root != "" {
			latest, _ := d.latest.Get(d.Thread)
			content.RelatesTo = (&event.RelatesTo{}).SetThread(d.root, cmp.Or(latest, d.root))
		}
	})
	if err != nil {
		return err
	}
	d.Messages = append(d.Messages, chat.MessageID(posted))
	d.latest.Put(d.Thread, posted)
	shows := p.mark
	if d.Unsure { // a repeat keeps what was first sent
		first, err := d.fetch(ctx, d.room, posted)
		if err != nil {
			return err
		}
		if first != nil {
			shows = markOf(first)
		}
	}
	d.shown.Put(posted, shows.Digest)
	if len(p.seeds) > 0 {
		d.unseeded.Put(posted, p.seeds)
	}
	return nil
}

// seed adds the reactions that make a press one tap. They are a courtesy, so a failure is passed over.
func (d *delivery) seed(ctx context.Context, target id.EventID, p part) {
	for keys, _ := d.unseeded.Get(target); len(keys) > 0 && slices.Contains(p.seeds, keys[0]) && d.Spare(); keys = keys[1:] {
		d.unseeded.Put(target, keys[1:])
		seed := event.ReactionEventContent{RelatesTo: event.RelatesTo{Type: event.RelAnnotation, EventID: target, Key: keys[0]}}
		_, _ = d.client.SendMessageEvent(ctx, d.room, event.EventReaction, seed, mautrix.ReqSendEvent{TransactionID: digestOf(target, keys[0])})
	}
}

// findPosted looks among the bot's latest events, since a homeserver can forget a transaction.
func (d *delivery) findPosted(ctx context.Context, transaction string) (bool, error) {
	own := &mautrix.FilterPart{Senders: []id.UserID{d.client.UserID}}
	page, err := d.client.Messages(ctx, d.room, "", "", mautrix.DirectionBackward, own, pageLength)
	if err != nil {
		return false, unlessRefused(explain("look for an earlier post", err))
	}
	for _, e := range page.Chunk {
		if e.Sender != d.client.UserID || e.StateKey != nil {
			continue
		}
		if e, _ = d.open(ctx, d.room, e); markOf(e).Post == transaction {
			d.Messages = append(d.Messages, chat.MessageID(e.ID))
			d.shown.Put(e.ID, markOf(e).Digest)
			return true, nil
		}
	}
	return false, nil
}

// edit needs no lasting transaction id: a repeat shows the same thing.
func (d *delivery) edit(ctx context.Context, target id.EventID, p part) error {
	if shows, _ := d.shown.Get(target); shows == p.mark.Digest {
		return nil
	}
	d.shown.Forget(target) // the edit may land although the call fails
	_, err := d.send(ctx, p, "", func(content *event.MessageEventContent) {
		content.SetEdit(target)
		content.Body = string([]rune(content.Body)) // its fallback can be cut inside a character
	})
	if err == nil {
		d.shown.Put(target, p.mark.Digest)
	}
	return err
}

// send is the one way out for a card's content.
func (d *delivery) send(ctx context.Context, p part, transaction string, relate func(*event.MessageEventContent)) (_ id.EventID, err error) {
	message := p.content
	if p.file != nil {
		if message, err = d.upload(ctx, p.file, d.encrypted); err != nil {
			return "", err
		}
	}
	relate(&message)
	kind, content := event.EventMessage, &event.Content{Parsed: &message, Raw: map[string]any{markKey: p.mark}}
	if d.encrypted {
		sealed, err := d.cipher.encrypt(ctx, d.room, content)
		if err != nil {
			return "", explain("encrypt a message", err)
		}
		kind, content = event.EventEncrypted, &event.Content{Parsed: sealed}
	}
	sent, err := d.client.SendMessageEvent(ctx, d.room, kind, content, mautrix.ReqSendEvent{TransactionID: transaction})
	if err != nil {
		return "", chat.Met(chat.EditLimit, explain("send a message", err))
	}
	return sent.EventID, nil
}
