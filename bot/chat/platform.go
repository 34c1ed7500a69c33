// Package chat is the contract between the bot and the platforms it talks on.
//
// An adapter turns what people do into [Event] values and turns [Card] values
// into messages. It decides nothing, and imports no other part of Reprise.
package chat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/storage/record"
)

type (
	// Name names a platform.
	Name = record.Platform
	// UserID is a stable account id.
	UserID = record.UserID
	// ChannelID is a channel, room or DM.
	ChannelID = record.ChannelID
	// MessageID is a platform's id of one message.
	MessageID = record.MessageID
	// CardID names a card within its conversation.
	CardID = record.CardID
)

// The platforms' names.
const (
	Slack   = record.Slack
	Matrix  = record.Matrix
	Console = record.Console
)

// Platform is one place where people talk to the bot. Its methods may be called concurrently.
type Platform interface {
	Name() Name

	// Listen feeds inbox until ctx ends or the platform refuses the bot for good.
	// It acknowledges an event only after [Inbox.Commit] has returned nil.
	Listen(ctx context.Context, inbox Inbox) error

	// Put makes the messages of d show card, posting or editing as needed, and
	// returns them in order. After an error it returns those that exist so far.
	// It never waits out a rate limit or retries: the caller does. An error other
	// than [*RateLimitedError] or [*RefusedError] is taken to be passing.
	Put(ctx context.Context, d Delivery, card Card) ([]MessageID, error)

	// Person describes an account as it is now, or was within the last minute.
	// An account that does not exist is the zero Person; an error is passing.
	Person(ctx context.Context, id UserID) (Person, error)

	// History returns what others wrote in a thread before the given message,
	// oldest first and root included.
	History(ctx context.Context, channel ChannelID, thread, before MessageID) ([]Event, error)

	// Private returns a channel that only the bot and the user can read.
	Private(ctx context.Context, user UserID) (ChannelID, error)

	// InGroup reports whether the user is in a group now, or was within the last minute.
	InGroup(ctx context.Context, user, group UserID) (bool, error)

	// Download returns a file that came with an event. One over [MaxFile] is a [*RefusedError].
	Download(ctx context.Context, file Attachment) ([]byte, error)

	Limits() Limits
}

// Typist is a [Platform] that can show the bot as typing.
type Typist interface {
	// Typing lasts for the given time; zero ends it. A failure is not worth reporting.
	Typing(ctx context.Context, channel ChannelID, lasts time.Duration)
}

// Roster is a [Platform] whose channels have members.
type Roster interface {
	// InChannel reports whether the user is in the channel now. One that the bot cannot see has nobody.
	InChannel(ctx context.Context, user UserID, channel ChannelID) (bool, error)
}

// Eraser is a [Platform] on which the bot can take down a message that holds a secret.
type Eraser interface {
	Erase(ctx context.Context, channel ChannelID, message MessageID) error
}

// Inbox is where a [Platform] puts what it hears.
type Inbox interface {
	// Commit stores the batch durably, in order, skipping events it has seen.
	Commit(ctx context.Context, batch Batch) error

	// Cursor returns the last [Batch.Cursor] committed, or "" on a first start.
	Cursor(ctx context.Context) (string, error)

	// Threads lists up to a thousand conversations that heard something since the given time, latest first.
	Threads(ctx context.Context, since time.Time) ([]Thread, error)

	// Form returns the form for a press of a button that [Button.Opens] one. It stores
	// nothing and is quick. If there is none, the press is to be committed like any other.
	// The sent form is an event with the form's invocation, in the press's thread, and with no Message.
	Form(ctx context.Context, press Event) (*Form, error)

	// Status is what concerns one person, for a platform's home page. It has no buttons.
	Status(ctx context.Context, user UserID) (Card, error)

	// Welcomes reports whether the user may bring the bot into the channel.
	Welcomes(ctx context.Context, channel ChannelID, user UserID) (bool, error)
}

// Batch is events in the order they happened.
type Batch struct {
	Events []Event
	Cursor string // if not empty, where to catch up from after downtime
}

// Thread addresses a conversation. Root is empty for the top level of a DM.
type Thread struct {
	Channel ChannelID
	Root    MessageID
}

// Person is what a platform knows about an account.
type Person struct {
	Name    string
	Active  bool   // a person, neither a bot nor deactivated, as far as the platform tells
	Insider bool   // a full member of the bot's own workspace: no guest, no external user
	Zone    string // an IANA time zone, if the platform knows one
}

// Delivery says where a card goes and what is known of its earlier deliveries.
type Delivery struct {
	Card     CardID
	Revision int // grows with each stored change of the card
	Thread   Thread
	Messages []MessageID // what the last Put returned
	Only     UserID      // if set, shown to this person alone where the platform can; never edited
	Unsure   bool        // an earlier Put may have posted more than Messages lists
	// Spare asks for a use of [Limits.Edit] for something that nobody needs.
	// If there is none, the card is put again when there is.
	Spare func() bool
}

// Limits are a platform's rates. The bot spends on progress only what they leave spare.
type Limits struct {
	Post   Rate          // new messages in one channel
	Edit   Rate          // edits in all channels together
	Shared bool          // new messages count against Edit too, and Post is not used
	Quiet  time.Duration // how long a card that only shows progress waits for its first post
}

// Rate is a token bucket. The zero Rate is no limit.
type Rate struct {
	Every time.Duration
	Burst int
}

// RateLimitedError is the platform's request to wait.
type RateLimitedError struct {
	After time.Duration
	Met   Limit
}

// Limit says which of a platform's limits was met.
type Limit int

// The limits.
const (
	OtherLimit Limit = iota // one that holds up no other message, such as that on making rooms
	PostLimit               // [Limits.Post]
	EditLimit               // [Limits.Edit]
)

// Met notes in err, if it is a [*RateLimitedError], which limit that was. It returns err.
func Met(limit Limit, err error) error {
	if limited, ok := errors.AsType[*RateLimitedError](err); ok {
		limited.Met = limit
	}
	return err
}

func (e *RateLimitedError) Error() string { return fmt.Sprintf("rate limited for %s", e.After) }

// RefusedError reports that trying again will not help, as when a channel is archived.
type RefusedError struct {
	Reason string // the cause and the next step
}

func (e *RefusedError) Error() string { return e.Reason }
