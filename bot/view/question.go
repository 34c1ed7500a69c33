package view

import (
	"fmt"
	"strings"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

// One question with a few short options gets a button for each.
const (
	maxChoices   = 5
	choiceLength = 60
)

// HasForms reports whether a button can open a form in the channel.
func HasForms(channel record.ChannelID) bool { return channel.Platform() == record.Slack }

func (s scene) questions(c record.Checkpoint) chat.Card {
	card := chat.Card{Notify: s.awaited(c)}
	if c.Text != "" {
		card.Blocks = append(card.Blocks, chat.Paragraph{Text: plain(c.Text)})
	}
	first := c.Questions[0]
	quick := len(c.Questions) == 1 && !first.Several && len(first.Options) > 0 && len(first.Options) <= maxChoices
	var example []string
	for i, q := range c.Questions {
		text := styled(chat.Bold, q.Text)
		if c.State == record.Done {
			text = join(text, plain("\n"+strings.Join(c.Answers[i], ", ")))
		} else if q.Several {
			text = join(text, plain(" (any of these)"))
		}
		if q.Optional && c.State.Open() {
			text = join(text, plain(" (optional)"))
		}
		card.Blocks = append(card.Blocks, chat.Paragraph{Text: text})
		var options chat.List
		for n, option := range q.Options {
			options.Items = append(options.Items, chat.Item{Number: n + 1, Text: plain(option)})
		}
		if len(q.Options) > 0 && c.State.Open() {
			card.Blocks = append(card.Blocks, options)
		}
		example = append(example, exampleAnswer(q))
	}

	switch {
	case !c.State.Open():
	case quick:
		for n, option := range first.Options {
			b := button(oneLine(option, choiceLength), chat.Neutral, "answer", c.Code+record.Code(fmt.Sprint(" #", n+1)))
			b.Reaction = fmt.Sprintf("%d\uFE0F\u20E3", n+1)
			card.Buttons = append(card.Buttons, b)
		}
	case HasForms(s.conversation.Channel):
		card.Buttons = append(card.Buttons, opening(button("Answer", chat.Primary, "answer", c.Code)))
		fallthrough
	default:
		typed := "!answer " + string(c.Code) + " " + strings.Join(example, "; ")
		card.Blocks = append(card.Blocks, chat.Note{Text: join(plain("To answer, type as in "), styled(chat.Mono, typed))})
	}
	card.Buttons = append(card.Buttons, button("Cancel", chat.Neutral, "deny", c.Code))
	return card
}

func exampleAnswer(q record.Question) string {
	switch {
	case q.Several && len(q.Options) > 1:
		return "1, 2"
	case len(q.Options) > 0:
		return "1"
	}
	return "your answer"
}

// secret is what the person who is asked sees, in private.
func (s scene) secret(c record.Checkpoint) chat.Card {
	where := chat.Span{Text: s.conversation.Channel.Local(), URL: s.link()}
	card := chat.Card{Summary: "A secret is needed: " + c.Secret.Label, Blocks: []chat.Block{
		chat.Paragraph{Text: join(person(c.Requester), plain(" asks you for the secret "), styled(chat.Bold|chat.Mono, c.Secret.Label), plain(", in "), chat.Text{where}, plain("."))},
	}}
	if c.Text != "" {
		card.Blocks = append(card.Blocks, chat.Quote{Text: plain(c.Text)})
	}
	card.Blocks = append(card.Blocks, chat.Paragraph{Text: join(
		plain("It can go only to "), styled(chat.Mono, strings.Join(c.Secret.For, ", ")), plain(". No model sees it."))})

	switch {
	case c.State == record.Done && c.Call != "" && !HasForms(s.conversation.Channel):
		card.Buttons = []chat.Button{
			button("Save for me", chat.Neutral, "secret", c.Code+" me"), button("Save for the channel", chat.Neutral, "secret", c.Code+" channel"),
		}
	case !c.State.Open():
	case HasForms(s.conversation.Channel):
		card.Buttons = []chat.Button{opening(button("Enter secret", chat.Primary, "secret", c.Code)), button("Cancel", chat.Neutral, "deny", c.Code)}
	default:
		card.Blocks = append(card.Blocks, chat.Paragraph{Text: styled(chat.Bold, "Send the value as your next message here.")})
		card.Conceal, card.Notify, card.Buttons = true, []record.UserID{c.Asked}, []chat.Button{button("Cancel", chat.Neutral, "deny", c.Code)}
	}
	card.Blocks = append(card.Blocks, s.standing(c))
	addReactions(card.Buttons, c)
	return card
}
