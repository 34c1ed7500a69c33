package slack

import (
	"context"
	"errors"
	"slices"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
)

// address locates a message.
type address struct {
	channel chat.ChannelID
	id      chat.MessageID
}

// showing is what a message was last made to show.
type showing struct {
	fingerprint fingerprint
	revision    int
}

// delivery is one run of [Adapter.Put]. Its Messages are those that exist so far.
type delivery struct {
	*Adapter
	chat.Delivery
}

// Put implements [chat.Platform].
func (a *Adapter) Put(ctx context.Context, d chat.Delivery, card chat.Card) ([]chat.MessageID, error) {
	d.Messages = slices.Clone(d.Messages)
	run := delivery{a, d}
	var err error
	if card.File != nil {
		err = run.share(ctx, *card.File)
	} else {
		err = run.show(ctx, card)
	}
	return run.Messages, err
}

func (d *delivery) show(ctx context.Context, card chat.Card) error {
	if d.isPrivate() {
		return d.whisper(ctx, partsOf(card))
	}
	return d.publish(ctx, partsOf(card))
}

// isPrivate reports whether the card is for one person in a place that others can read.
func (d *delivery) isPrivate() bool { return d.Only != "" && !isDirect(d.Thread.Channel) }

// publish goes through the parts in order, so that buttons appear after all that they are about.
func (d *delivery) publish(ctx context.Context, parts []part) error {
	if d.Unsure {
		if err := d.findPosted(ctx); err != nil {
			return err
		}
	}
	// Surplus goes first: the old last message has the old buttons.
	if err := d.truncate(ctx, len(parts)); err != nil {
		return err
	}
	for i, p := range parts {
		if i < len(d.Messages) {
			if err := d.edit(ctx, p, i == len(parts)-1); err != nil {
				return err
			}
		}
		if i == len(d.Messages) {
			if err := d.post(ctx, p); err != nil {
				return err
			}
		}
		d.shown.Put(address{d.Thread.Channel, d.Messages[i]}, showing{p.fingerprint, d.Revision})
	}
	return nil
}

func (d *delivery) post(ctx context.Context, p part) error {
	id, err := d.send(ctx, p, slack.MsgOptionPost(), inThread(d.Thread.Root), p.metadata(d.Card))
	if err != nil {
		return chat.Met(chat.PostLimit, d.explain("post a message", err))
	}
	d.Messages = append(d.Messages, id)
	if d.Thread.Root != "" {
		d.threaded.Put(d.Thread, struct{}{})
	}
	return nil
}

// edit brings one message up to date. If that has been deleted or can no longer
// be edited, it drops that message and those after it, to be posted again in order.
func (d *delivery) edit(ctx context.Context, p part, last bool) error {
	at := address{d.Thread.Channel, d.Messages[p.index]}
	// Another replica may have delivered a revision that this one never saw.
	// The last part, which tells the card's state, is then sent regardless.
	if was, ok := d.shown.Get(at); ok && was.fingerprint == p.fingerprint && (!last || d.Revision <= was.revision+1) {
		return nil
	}
	d.shown.Forget(at) // the edit may land although the call fails
	_, err := d.send(ctx, p, slack.MsgOptionUpdate(string(at.id)), p.metadata(d.Card))
	switch errorCode(err) {
	case "message_not_found", "cant_update_message", "edit_window_closed":
		return d.truncate(ctx, p.index)
	}
	return chat.Met(chat.EditLimit, d.explain("edit a message", err))
}

// truncate deletes all but the first n messages, passing over any that Slack will not delete.
func (d *delivery) truncate(ctx context.Context, n int) error {
	for last := len(d.Messages) - 1; last >= n; last-- {
		at := address{d.Thread.Channel, d.Messages[last]}
		d.shown.Forget(at)
		_, _, err := d.api.DeleteMessageContext(ctx, at.channel.Local(), string(at.id))
		if err = d.explain("delete a message", err); err != nil && !isRefusal(err) {
			return chat.Met(chat.EditLimit, err)
		}
		d.Messages = d.Messages[:last]
	}
	return nil
}

// whisper shows one person the parts that they have not been sent yet.
func (d *delivery) whisper(ctx context.Context, parts []part) error {
	// In a thread without replies Slack would accept the message and never show it.
	var root chat.MessageID
	if _, ok := d.threaded.Get(d.Thread); ok {
		root = d.Thread.Root
	}
	for _, p := range parts[min(len(d.Messages), len(parts)):] {
		id, err := d.send(ctx, p, slack.MsgOptionPostEphemeral(d.Only.Local()), inThread(root))
		if err != nil {
			return d.explain("show a private message", err)
		}
		d.Messages = append(d.Messages, id)
	}
	return nil
}

// send is the one way out for a card's text, in posts, edits and ephemeral messages alike.
func (d *delivery) send(ctx context.Context, p part, how ...slack.MsgOption) (chat.MessageID, error) {
	try := func(blocks []slack.Block) (chat.MessageID, error) {
		_, ts, _, err := d.api.SendMessageContext(ctx, d.Thread.Channel.Local(),
			slack.MsgOptionCompose(how...),
			slack.MsgOptionBlocks(blocks...),
			slack.MsgOptionText(p.summary, true),
			slack.MsgOptionDisableMarkdown(),
			slack.MsgOptionParse(false),
			slack.MsgOptionDisableLinkUnfurl(),
			slack.MsgOptionDisableMediaUnfurl())
		if err == nil && ts == "" {
			err = errors.New("the reply names no message")
		}
		return chat.MessageID(ts), err
	}
	// The refusal is remembered, or under a rate limit the rich form could use up every turn.
	if _, refused := d.refused.Get(p.fingerprint); !refused {
		id, err := try(p.blocks)
		if !refusesBlocks(err) {
			return id, err
		}
		d.log.Warn("Slack refused a card's blocks; sending it as plain text", "card", d.Card, "error", err)
		d.refused.Put(p.fingerprint, struct{}{})
	}
	return try(p.page.plain())
}

func inThread(root chat.MessageID) slack.MsgOption {
	if root == "" {
		return slack.MsgOptionCompose()
	}
	return slack.MsgOptionTS(string(root))
}
