package slack

import (
	"context"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

const (
	triggerLife = 3 * time.Second
	// formTimeout leaves half of a trigger's life for opening the form, or for storing the press.
	formTimeout = triggerLife / 2
)

// offerForm opens the form of a press, if it has one. It does not wait its turn
// among the commits, but says on e.taken whether the press still needs one.
func (l *listener) offerForm(ctx context.Context, e envelope) {
	asking, cancel := context.WithTimeout(ctx, formTimeout)
	defer cancel()
	form, err := l.inbox.Form(asking, *e.event)
	taken := form != nil || err != nil
	if e.taken <- taken; !taken {
		return
	}
	l.ack(ctx, e)
	l.noteThread(*e.event)
	if err == nil {
		err = l.open(ctx, e.trigger, *form, *e.event)
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("Could not open a form in Slack", "command", e.event.Invocation.Command, "error", err)
		l.tell(ctx, *e.event, chat.Text{
			{Text: "The form did not open. Press the button again, or type "}, {Text: e.event.Invocation.String(), Style: chat.Mono},
		})
	}
}

func (a *Adapter) open(ctx context.Context, trigger string, form chat.Form, press chat.Event) error {
	view, err := modalOf(form, press)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, triggerLife)
	defer cancel()
	_, err = a.api.OpenViewContext(ctx, trigger, view)
	return a.explain("open a form", err)
}

// tell shows the author of an event why nothing came of it.
func (a *Adapter) tell(ctx context.Context, e chat.Event, text chat.Text) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	d := chat.Delivery{Card: chat.CardID(e.Key), Thread: chat.Thread{Channel: e.Channel, Root: e.Thread}, Only: e.Author}
	card := chat.Card{Summary: text.String(), Blocks: []chat.Block{chat.Paragraph{Text: text}}}
	if err := patiently(ctx, func() (err error) {
		d.Messages, err = a.Put(ctx, d, card)
		return err
	}); err != nil {
		a.log.Warn("Could not tell someone in Slack that a form failed", "error", err)
	}
}
