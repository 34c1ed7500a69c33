// Package console is the bot in a terminal: the platform behind `reprise chat`.
package console

import (
	"context"
	"io"

	"github.com/reprise/reprise/bot/chat"
)

// Config is what an [Adapter] needs.
type Config struct {
	In      io.Reader
	Out     io.Writer
	User    chat.UserID
	Thread  chat.Thread
	Session Session
}

// Session is what the console asks the bot about its one conversation.
type Session interface {
	// Settled returns once everything committed so far has been worked on as far
	// as it can go without a person, and every card has been Put.
	Settled(ctx context.Context) error
	// Mode is the conversation's stored mode.
	Mode(ctx context.Context) (chat.Mode, error)
}

// Adapter is a [chat.Platform] for one local person.
type Adapter struct{ config Config }

// New returns an adapter.
func New(config Config) *Adapter { return &Adapter{config: config} }

// Name implements [chat.Platform].
func (*Adapter) Name() chat.Name { return chat.Console }

// Listen implements [chat.Platform].
func (*Adapter) Listen(context.Context, chat.Inbox) error { return nil }

// Put implements [chat.Platform].
func (a *Adapter) Put(_ context.Context, d chat.Delivery, card chat.Card) ([]chat.MessageID, error) {
	return []chat.MessageID{chat.MessageID(d.Card)}, Render(card, a.config.Out)
}

// Person implements [chat.Platform].
func (a *Adapter) Person(_ context.Context, id chat.UserID) (chat.Person, error) {
	return chat.Person{Active: id == a.config.User, Insider: id == a.config.User}, nil
}

// History implements [chat.Platform].
func (*Adapter) History(context.Context, chat.ChannelID, chat.MessageID, chat.MessageID) ([]chat.Event, error) {
	return nil, nil
}

// Limits implements [chat.Platform].
func (*Adapter) Limits() chat.Limits { return chat.Limits{} }

// Render prints a card.
func Render(card chat.Card, out io.Writer) error {
	_, err := io.WriteString(out, card.Summary+"\n")
	return err
}
