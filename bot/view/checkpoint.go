package view

import (
	"context"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

func (s scene) checkpoint(ctx context.Context, id record.CheckpointID) (card chat.Card, err error) {
	c, err := s.Rows.Checkpoint(ctx, id)
	if err != nil {
		return card, err
	}
	var call record.Call
	if c.Call != "" {
		if call, err = s.Rows.Call(ctx, c.Call); err != nil {
			return card, err
		}
	}
	switch c.Kind {
	case record.AskSignature:
		return s.offer(ctx, c)
	case record.AskSchedule:
		return s.proposal(ctx, c)
	case record.AskApproval:
		card = s.approval(c, call)
	case record.AskUnknown:
		card = unknown(c, call)
	case record.AskQuestion:
		card = s.questions(c)
	case record.AskSecret:
		text := join(person(c.Asked), plain(" was asked privately for the secret "), styled(chat.Mono, c.Secret.Label), plain("."))
		card.Blocks, card.Buttons = []chat.Block{chat.Paragraph{Text: text}}, []chat.Button{button("Cancel", chat.Neutral, "deny", c.Code)}
	case record.AskMore:
		card.Blocks = Markdown("There may be more to do.")
		card.Buttons = []chat.Button{button("Continue", chat.Primary, "continue", c.Code)}
	case record.AskMode:
		card.Blocks = Markdown("Chat mode only reads. Plan this change for review, or execute it now?")
		card.Buttons = []chat.Button{
			button("Plan", chat.Primary, "continue", c.Code+" plan"), button("Execute", chat.Neutral, "continue", c.Code+" execute"),
		}
	}
	card.Blocks = append(card.Blocks, s.standing(c))
	addReactions(card.Buttons, c)
	if !c.State.Open() {
		card.Buttons, card.Notify = nil, nil
	}
	return card, nil
}

// addReactions gives the buttons that decide a checkpoint their reactions.
func addReactions(buttons []chat.Button, c record.Checkpoint) {
	for i := range buttons {
		switch b := &buttons[i]; {
		case b.Invocation.Command == "deny":
			b.Reaction = "❌"
		case c.Kind == record.AskMode:
			b.Reaction = []string{"📝", "▶️"}[i]
		case strings.HasSuffix(b.Invocation.Text, " remember"):
		case b.Invocation.Command == "approve", b.Invocation.Command == "continue":
			b.Reaction, b.Strict = "✅", c.TwoPerson
		}
	}
}

func (s scene) approval(c record.Checkpoint, call record.Call) chat.Card {
	card := chat.Card{
		Summary: "Approval needed: " + glance(call.Tool, call.Args).String(),
		Buttons: []chat.Button{button("Approve", chat.Primary, "approve", c.Code), button("Deny", chat.Danger, "deny", c.Code)},
		Notify:  s.awaited(c),
	}
	if !c.State.Open() {
		card.Summary = closing(c).String()
	}
	ask := join(styled(chat.Bold, "Approve "), styled(chat.Bold|chat.Mono, string(call.Tool)), styled(chat.Bold, "?"),
		plain(" It "+does(call.Effect)+", for "), person(c.Requester), plain("."))
	if c.Text != "" {
		ask = join(ask, plain(" "+c.Text))
	}
	card.Blocks = append([]chat.Block{chat.Paragraph{Text: ask}}, whole(call.Args, c.Scripts)...)
	if c.Target != "" {
		card.Blocks = append(card.Blocks, chat.Note{Text: join(plain("Reaches "), styled(chat.Mono, c.Target))})
	}
	if c.Grant != nil && c.State.Open() {
		rule, _, exact := strings.Cut(c.Grant.Rule, " with exactly ")
		if exact {
			rule += " with exactly these arguments"
		}
		card.Blocks = append(card.Blocks, chat.Note{Text: plain("If the requester remembers this, it lets them run " + rule + " for 30 days.")})
		card.Buttons = slices.Insert(card.Buttons, 1, button("Approve and remember", chat.Neutral, "approve", c.Code+" remember"))
	}
	return card
}

// awaited lists whom a checkpoint calls on.
func (s scene) awaited(c record.Checkpoint) []record.UserID {
	switch {
	case c.Asked != "":
		return []record.UserID{c.Asked}
	case c.Kind == record.AskApproval && c.TwoPerson:
		return s.Approvers(s.conversation.Channel, append(slices.Clip(c.Authors), c.Requester)...)
	case c.Kind == record.AskApproval:
		return s.Approvers(s.conversation.Channel)
	}
	return []record.UserID{c.Requester}
}

func (s scene) reminder(c record.Checkpoint) chat.Card {
	if !c.State.Open() {
		return chat.Card{}
	}
	text := join(plain("Still waiting: "), styled(chat.Mono, string(c.Code)), plain(" expires at "+c.Expires.UTC().Format("15:04 UTC.")))
	return chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: text}}, Notify: s.awaited(c)}
}

// copied is a card as the approvals channel shows it.
func (s scene) copied(card chat.Card) chat.Card {
	from := chat.Span{Text: "a thread in " + s.conversation.Channel.Local(), URL: s.link()}
	card.Blocks = slices.Insert(card.Blocks, 0, chat.Block(chat.Note{Text: chat.Text{{Text: "From "}, from}}))
	card.Buttons = slices.DeleteFunc(card.Buttons, func(b chat.Button) bool { return b.Reaction == "" })
	card.Notify = nil // the original has called on them
	return card
}

func (s scene) link() string {
	return audit.Link(record.Entry{Channel: s.conversation.Channel, Thread: s.conversation.Thread})
}

func unknown(c record.Checkpoint, call record.Call) chat.Card {
	what := join(styled(chat.Bold, "Outcome unknown: "), styled(chat.Bold|chat.Mono, string(call.Tool)),
		plain(" may or may not have taken effect. It will not be run again."))
	return chat.Card{
		Summary: "Outcome unknown: " + glance(call.Tool, call.Args).String(),
		Blocks: slices.Concat(
			[]chat.Block{chat.Paragraph{Text: what}, chat.Quote{Text: plain(oneLine(c.Text, 2*reasonLength))}},
			whole(call.Args, nil),
			Markdown("Check what it did. Then continue with what comes after it, or stop."),
		),
		Buttons: []chat.Button{button("Continue", chat.Neutral, "continue", c.Code), button("Stop", chat.Danger, "deny", c.Code)},
		Notify:  []record.UserID{c.Requester},
	}
}

// standing is a checkpoint's last line: its code and deadline, or how it ended.
func (s scene) standing(c record.Checkpoint) chat.Block {
	if !c.State.Open() {
		return chat.Paragraph{Text: closing(c)}
	}
	text := join(plain("Code "), styled(chat.Mono, string(c.Code)))
	if c.TwoPerson {
		text = dotted(text, plain("needs a second person"))
	}
	if !c.Expires.IsZero() {
		text = dotted(text, plain("expires "+c.Expires.UTC().Format("2 Jan 15:04 UTC")))
	}
	return chat.Note{Text: text}
}

func closing(c record.Checkpoint) chat.Text {
	verb := map[record.State]string{record.Denied: "✗ Denied", record.Stopped: "✗ Stopped", record.Cancelled: "Cancelled", record.Failed: "✗ Failed"}[c.State]
	switch {
	case c.State == record.Expired && c.Kind == record.AskUnknown:
		return plain("✗ Expired: nobody decided in time, so the work was stopped.")
	case c.State == record.Expired:
		return plain("✗ Expired: nobody answered in time, so it did not run. Ask again if it is still wanted.")
	case c.State == record.Denied && (c.Kind == record.AskQuestion || c.Kind == record.AskSecret):
		verb = "✗ Cancelled"
	case c.State == record.Denied && c.Kind == record.AskUnknown:
		verb = "✗ Stopped"
	case c.State != record.Done:
	case c.Kind.Approves():
		verb = "✓ Approved"
	case c.Kind == record.AskSecret:
		verb = "✓ Given"
	case c.Kind == record.AskQuestion:
		verb = "✓ Answered"
	default:
		verb = "✓ Continued"
	}
	text := join(plain(verb), by(c.By))
	if c.Reason != "" {
		text = join(text, plain(": "+c.Reason))
	}
	return text
}
