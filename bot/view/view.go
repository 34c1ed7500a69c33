// Package view turns stored rows into cards. A card is a function of those rows,
// so what an approver sees is what is stored, never a model's account of it.
package view

import (
	"context"
	"errors"
	"fmt"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// View renders cards.
type View struct {
	Rows      storage.Reader
	Artifacts artifact.Stores
	Approvers func(channel record.ChannelID, barred ...record.UserID) []record.UserID
}

// Draft is what is not stored yet: what a model has written so far in a round, and what calls have.
type Draft struct {
	Round  int
	Text   string
	Output map[record.CallID]string // the latest of running calls
}

// Render returns what the card shows now. One with no blocks is not worth a message.
func (v View) Render(ctx context.Context, c record.Conversation, card record.Card, draft Draft) (shown chat.Card, err error) {
	s := v.scene(c)
	switch card.Kind {
	case record.CardActivity, record.CardReply:
		shown, err = s.task(ctx, card, draft)
	case record.CardCheckpoint:
		if shown, err = s.checkpoint(ctx, card.Checkpoint); card.Away.Channel != "" && !shown.Empty() {
			shown = s.copied(shown)
		}
	case record.CardSecret, record.CardReminder:
		var c record.Checkpoint
		if c, err = s.Rows.Checkpoint(ctx, card.Checkpoint); err == nil && card.Kind == record.CardSecret {
			shown = s.secret(c)
		} else if err == nil {
			shown = s.reminder(c)
		}
	case record.CardTodo:
		shown, err = s.todo(ctx, card)
	case record.CardNotice:
		shown = s.notice(card.Notice)
	case record.CardFile:
		shown, err = s.picture(ctx, card)
	case record.CardRoot:
		opening := join(person(card.Notice.From), plain(" "), styled(chat.Mono, card.Notice.Markdown), plain(" "+card.Notice.Detail))
		shown.Blocks = []chat.Block{chat.Paragraph{Text: opening}}
		shown.Summary = oneLine(card.Notice.Markdown+" "+card.Notice.Detail, summaryLength)
	}
	if errors.Is(err, storage.ErrAltered) {
		shown, err = chat.Card{Blocks: Markdown("This plan no longer matches its digest, so it cannot run. Tell an admin: the database has been changed.")}, nil
	}
	if err != nil {
		return chat.Card{}, fmt.Errorf("render %s card %s: %w", card.Kind, card.ID, err)
	}
	if shown.Summary == "" {
		shown.Summary = summary(shown.Blocks)
	}
	return shown, nil
}

// Notices is a card of several, with no buttons.
func (v View) Notices(notices []record.Notice) (card chat.Card) {
	for _, n := range notices {
		card.Blocks = append(card.Blocks, scene{}.notice(n).Blocks...)
	}
	return card
}

// Unsent stands in for a file that the platform would not take.
func Unsent(file *chat.File, why error) chat.Card {
	text := join(plain("Could not send "), styled(chat.Mono, file.Name), plain(". "+why.Error()))
	return chat.Card{Summary: "Could not send a file", Blocks: []chat.Block{chat.Paragraph{Text: text}}}
}

// scene is a view of one conversation.
type scene struct {
	View
	conversation record.Conversation
	records      replay.Records
}

func (v View) scene(c record.Conversation) scene {
	return scene{v, c, replay.Records{Rows: v.Rows, Channel: c.Channel, Artifacts: v.Artifacts.Of(c.Channel)}}
}

func (s scene) notice(n record.Notice) (card chat.Card) {
	card.Blocks = Markdown(n.Markdown)
	if n.Detail != "" {
		card.Blocks = append(card.Blocks, chat.Code{Language: n.Language, Source: n.Detail})
	}
	if len(n.Table) > 1 {
		card.Blocks = append(card.Blocks, grid(n.Table[0], n.Table[1:]))
	}
	for _, a := range n.Actions {
		card.Buttons = append(card.Buttons, chat.Button{Label: a.Label, Opens: a.Opens, Invocation: chat.Invocation{Command: a.Command, Text: a.Text}})
	}
	return card
}

func button(label string, tone chat.Tone, command string, text record.Code) chat.Button {
	return chat.Button{Label: label, Tone: tone, Invocation: chat.Invocation{Command: command, Text: string(text)}}
}
