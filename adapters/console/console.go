// Package console is the bot in a terminal: the platform behind `reprise chat`.
//
// Output is a scrollback, so what a card has finished saying is printed once and
// never edited. On a terminal, live cards and the prompt are redrawn under it.
// From a pipe, each line is one message and is answered before the next is read.
package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/reprise/reprise/bot/chat"
)

// maxMessage is the size in bytes of the longest line or entry that is sent.
const maxMessage = 256 << 10

// Config is what an [Adapter] needs.
type Config struct {
	In      io.Reader
	Out     io.Writer
	User    chat.UserID
	Thread  chat.Thread
	Session Session
	// Downloads is the folder in which files are saved. It is made when first needed.
	Downloads string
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
type Adapter struct {
	config      Config
	interactive bool

	// mu orders all output. The prompt's own loop never takes it, because holders wait on that loop.
	mu         sync.Mutex
	concealed  chat.CardID // the card that asks for a secret, if one does
	transcript transcript
	screen     *tea.Program // set while the prompt owns the terminal
}

// New returns an adapter. It is interactive if both In and Out are terminals.
func New(config Config) *Adapter {
	_, in := terminalOf(config.In)
	_, out := terminalOf(config.Out)
	return &Adapter{
		config:      config,
		interactive: in && out,
		transcript:  transcript{redraws: in && out, printed: map[chat.CardID]*printed{}},
	}
}

// Name implements [chat.Platform].
func (*Adapter) Name() chat.Name { return chat.Console }

// Listen implements [chat.Platform]. It returns nil when the person leaves or the input ends.
func (a *Adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	if a.interactive {
		return a.listenTerminal(ctx, inbox)
	}
	return a.listenPipe(ctx, inbox)
}

// Put implements [chat.Platform]. It may be called before and after Listen. A card that
// an earlier process showed is printed whole, since that screen may be gone. A file is saved once.
func (a *Adapter) Put(_ context.Context, d chat.Delivery, card chat.Card) ([]chat.MessageID, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if card.Conceal {
		a.concealed = d.Card
	} else if a.concealed == d.Card {
		a.concealed = ""
	}
	var unsaved error
	if card.File != nil {
		if len(d.Messages) > 0 {
			return d.Messages, nil
		}
		card, unsaved = download(a.config.Downloads, *card.File)
	}
	if err := cmp.Or(a.show(a.transcript.put(d.Card, card)), unsaved); err != nil {
		return d.Messages, &chat.RefusedError{Reason: err.Error()} // closed or full output does not recover
	}
	return []chat.MessageID{chat.MessageID(d.Card)}, nil
}

// Person implements [chat.Platform]. Only the local user exists.
func (a *Adapter) Person(_ context.Context, id chat.UserID) (chat.Person, error) {
	if id != a.config.User {
		return chat.Person{}, nil
	}
	return chat.Person{Name: id.Local(), Active: true, Insider: true}, nil
}

// History implements [chat.Platform]. Nobody else writes in a terminal.
func (*Adapter) History(context.Context, chat.ChannelID, chat.MessageID, chat.MessageID) ([]chat.Event, error) {
	return nil, nil
}

// Private implements [chat.Platform]. A terminal is private already.
func (a *Adapter) Private(context.Context, chat.UserID) (chat.ChannelID, error) {
	return a.config.Thread.Channel, nil
}

// InGroup implements [chat.Platform].
func (*Adapter) InGroup(context.Context, chat.UserID, chat.UserID) (bool, error) { return false, nil }

// Download implements [chat.Platform].
func (*Adapter) Download(context.Context, chat.Attachment) ([]byte, error) {
	return nil, &chat.RefusedError{Reason: "A terminal has no attachments. Name a file in the workspace."}
}

// Limits implements [chat.Platform]. A terminal has none.
func (*Adapter) Limits() chat.Limits { return chat.Limits{} }

func (a *Adapter) page() page {
	if !a.interactive {
		return page{}
	}
	return pageOf(a.config.Out)
}

// show prints cards for good and brings the live ones up to date. The caller holds mu.
func (a *Adapter) show(cards []chat.Card) error {
	var lines []string
	for _, card := range cards {
		if more := a.page().card(card); len(more) > 0 {
			lines = append(append(lines, more...), "")
		}
	}
	if a.screen != nil {
		a.screen.Send(liveMsg{cards: a.transcript.unprinted(), urgent: len(cards) > 0, conceal: a.concealed != ""})
	}
	return a.print(lines)
}

// print adds lines to the scrollback. The caller holds mu.
func (a *Adapter) print(lines []string) error {
	if a.screen == nil || len(lines) == 0 {
		return write(a.config.Out, lines)
	}
	a.screen.Println(strings.Join(lines, "\n"))
	return nil
}

// say prints a line of the console's own.
func (a *Adapter) say(text string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.show([]chat.Card{{Blocks: []chat.Block{chat.Paragraph{Text: chat.Text{{Text: text}}}}}})
}

// commit stores what the person wrote or, if invocation is set, the key they pressed.
func (a *Adapter) commit(ctx context.Context, inbox chat.Inbox, act act) error {
	event := chat.Event{
		Key:        rand.Text(),
		Channel:    a.config.Thread.Channel,
		Thread:     a.config.Thread.Root,
		Direct:     true,
		Author:     a.config.User,
		Mentioned:  true,
		Text:       act.text,
		Secret:     act.secret,
		Invocation: act.invocation,
	}
	if act.invocation == nil {
		event.Message = chat.MessageID(event.Key)
	}
	if err := inbox.Commit(ctx, chat.Batch{Events: []chat.Event{event}}); err != nil {
		return fmt.Errorf("store the message: %w", err)
	}
	return nil
}

// flaw says why text cannot be sent and what to do, to follow a subject. It is empty if it can.
func flaw(text string) string {
	switch {
	case len(text) > maxMessage:
		return fmt.Sprintf("is over %d KiB. Save it as a file in this folder and name the file instead.", maxMessage>>10)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "is not UTF-8 text. Convert it, for example with iconv."
	}
	return ""
}
