package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// decision works out the effect of one command on an open checkpoint.
type decision func(c record.Checkpoint, text string) (Effect, error)

// decide finds the checkpoint whose code starts text. Who decides comes only from
// the platform's event, and their role is the one they have now.
func (r *Request) decide(ctx context.Context, text string, how decision) (Effect, error) {
	conversation := r.Lease.Conversation()
	typed, rest := cutCode(text)
	c, err := r.Lease.CheckpointByCode(ctx, conversation, typed)
	switch missing := errors.Is(err, storage.ErrNotFound); {
	case missing && r.Standing.Role < record.Member:
		return r.turnAway(), nil
	case missing:
		return r.listWaiting(ctx, typed)
	case err != nil:
		return nil, err
	case r.Standing.Role < record.Member:
		return r.refuse(c.ID, r.needs(record.Approver, "decide this")), nil
	}
	if r.Event.Pressed() && r.From.Channel == "" && c.Kind != record.AskSecret {
		card, err := r.Lease.Card(ctx, conversation.ID, c.Card().ID)
		if err != nil {
			return nil, err
		}
		// A press can overtake the record of the post that it was made on.
		if len(card.Messages) > 0 && !slices.Contains(card.Messages, r.Event.Message) {
			return r.refuse(c.ID, "That button is not on this request's own card, so nothing has changed."), nil
		}
	}
	effect, err := how(c, rest)
	return func(tx *storage.Tx) error {
		if err := task.Expire(tx); err != nil {
			return err
		}
		now, err := tx.Checkpoint(tx.Context(), c.ID)
		if err != nil {
			return err
		}
		if !now.State.Open() {
			r.tell(tx, tooLate(now), "")
			return nil
		}
		return effect(tx)
	}, err
}

func tooLate(c record.Checkpoint) string {
	switch c.State {
	case record.Expired:
		return "That request has expired, so nothing has changed. Ask again if it is still wanted."
	case record.Done:
		return "That request has been accepted already. It runs only once."
	default:
		return fmt.Sprintf("That request was %s, so nothing has changed.", c.State)
	}
}

func (r *Request) listWaiting(ctx context.Context, typed record.Code) (Effect, error) {
	open, err := r.Lease.OpenCheckpoints(ctx, r.Lease.Conversation().ID)
	text := "Give the code on the card."
	if typed != "" {
		text = "No card in this channel has the code " + view.Span(typed) + "."
	}
	if len(open) == 0 {
		return r.reply(text+" Nothing waits in this thread.", ""), err
	}
	return r.reply(text+" These wait in this thread:\n"+waiting(open), ""), err
}

// waiting lists checkpoints with the commands that decide them.
func waiting(open []record.Checkpoint) string {
	var list strings.Builder
	for _, c := range open {
		what := map[record.CheckpointKind]string{
			record.AskApproval:  "A call waits for approval: `!approve %[1]s` or `!deny %[1]s`",
			record.AskSignature: "A plan waits for review: `!approve %[1]s` or `!deny %[1]s`",
			record.AskSchedule:  "A schedule waits for review: `!approve %[1]s` or `!deny %[1]s`",
			record.AskQuestion:  "A question waits: `!answer %[1]s your answer` or `!deny %[1]s`",
			record.AskSecret:    "A secret has been asked for privately: `!deny %[1]s` cancels that",
			record.AskUnknown:   "A call's outcome is unknown: `!continue %[1]s` or `!deny %[1]s`",
			record.AskMore:      "A turn reached its limit: `!continue %[1]s`",
			record.AskMode:      "A change was asked for: `!continue %[1]s plan` or `!continue %[1]s execute`",
		}[c.Kind]
		fmt.Fprintf(&list, "\n- "+what, c.Code)
	}
	return list.String()
}

func (r *Request) wrongCommand(c record.Checkpoint) Effect {
	return r.reply("That card takes another command:\n"+waiting([]record.Checkpoint{c}), "")
}

func (r *Request) settle(c record.Checkpoint, state record.State, text string) Effect {
	return func(tx *storage.Tx) error {
		return task.Settle(tx, c, task.Decision{State: state, By: r.Event.Author, Text: text})
	}
}

// owns reports whether the author asked for the thing, or could have approved it.
func (r *Request) owns(c record.Checkpoint) bool {
	return r.Event.Author == c.Requester || r.Event.Author == c.Asked || r.Standing.Role >= record.Approver
}

func (r *Request) approve(ctx context.Context, text string) (Effect, error) {
	return r.decide(ctx, text, func(c record.Checkpoint, rest string) (Effect, error) {
		switch {
		case !c.Kind.Approves():
			return r.wrongCommand(c), nil
		case c.Releases() && r.Event.Author != c.Asked && (!c.OrAdmin || r.Standing.Role < record.Admin):
			return r.refuse(c.ID, "Only the secret's owner can approve this, so nothing has changed."), nil
		case !c.Releases() && r.Standing.Role < record.Approver:
			return r.refuse(c.ID, r.needs(record.Approver, "approve this")), nil
		case c.TwoPerson && c.Involves(r.Event.Author):
			return r.refuse(c.ID, "This needs an approver who neither asked for it nor wrote it, so nothing has changed."), nil
		case c.TwoPerson && r.Event.Forgeable:
			return r.refuse(c.ID, "That was not encrypted by a device of yours, so the homeserver could have forged it. Type "+view.Span("!approve "+c.Code)+"."), nil
		case choice[string](rest) == "remember" || choice[string](rest) == "and remember":
			return r.remember(c), nil
		case bare(rest) != "": // "but only on staging" would be lost
			return r.reply("An approval covers exactly what the card shows, so send "+view.Span("!approve "+c.Code)+" with nothing after it."+
				didYouMean(choice[string](rest), "remember"), ""), nil
		case c.Kind == record.AskSignature && r.Lease.Conversation().HidePlans:
			return r.reply("Plan cards are hidden here. `!show plan on` shows what you would sign.", ""), nil
		case c.Kind == record.AskSignature:
			return r.sign(ctx, c)
		case c.Kind == record.AskSchedule:
			return r.signSchedule(c), nil
		}
		return r.settle(c, record.Done, ""), nil
	})
}

func (r *Request) deny(ctx context.Context, text string) (Effect, error) {
	return r.decide(ctx, text, func(c record.Checkpoint, reason string) (Effect, error) {
		if !r.owns(c) && c.Kind != record.AskUnknown { // that one is a Stop, which any member may press
			return r.refuse(c.ID, r.needs(record.Approver, "deny someone else's request")), nil
		}
		return r.settle(c, record.Denied, reason), nil
	})
}

// proceed is Continue. A new turn has the rights of whoever asks for it.
func (r *Request) proceed(ctx context.Context, text string) (Effect, error) {
	return r.decide(ctx, text, func(c record.Checkpoint, rest string) (Effect, error) {
		yes, mode := r.settle(c, record.Done, ""), choice[record.Mode](rest)
		switch {
		case c.Kind == record.AskUnknown && !r.owns(c):
			return r.refuse(c.ID, r.needs(record.Approver, "continue someone else's work")), nil
		case c.Kind == record.AskUnknown:
			return yes, nil
		case c.Kind == record.AskMore:
			return Then(yes, r.Say("Continue.")), nil
		case c.Kind == record.AskMode && mode == record.ModePlan:
			return Then(r.settle(c, record.Done, "plan mode"), r.setMode(mode), r.Say("Plan that change.")), nil
		case c.Kind == record.AskMode && mode == record.ModeExecute:
			return Then(r.settle(c, record.Done, "execute mode"), r.setMode(mode), r.Say("Make that change.")), nil
		}
		return r.wrongCommand(c), nil
	})
}
