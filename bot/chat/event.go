package chat

import "strings"

// Event is something that a person or another bot did. The bot's own messages are never events.
type Event struct {
	// Key is the same for every delivery of one act, and unique within the channel.
	Key     string    `json:"key"`
	Channel ChannelID `json:"channel"`
	// Thread is the root of the thread that the event is in; empty at the top level.
	Thread MessageID `json:"thread,omitempty"`
	// Message is the message written, or the one whose button was pressed.
	// A slash command has none.
	Message MessageID `json:"message,omitempty"`
	Direct  bool      `json:"direct,omitempty"` // a one-to-one conversation with the bot

	Author UserID `json:"author"`
	Bot    bool   `json:"bot,omitempty"` // written by a program: context, never a request

	// Text is what the author typed, without the platform's escaping or a mention of the bot.
	Text      string `json:"text,omitempty"`
	Mentioned bool   `json:"mentioned,omitempty"`
	// Attached is the rest of the message as text: attachments, tables, links.
	// It is never read as a command.
	Attached string `json:"attached,omitempty"`

	// Channels has the id of each channel that Text names as "#name".
	Channels map[string]ChannelID `json:"channels,omitempty"`

	Files []Attachment `json:"files,omitempty"`

	// Unreadable marks a message that could not be decrypted.
	Unreadable bool `json:"unreadable,omitempty"`
	// Secret marks text that was written where secrets are: unseen, and over a safe path.
	Secret bool `json:"secret,omitempty"`
	// Forgeable marks an event in an encrypted room that its author's keys do not vouch for.
	Forgeable bool `json:"forgeable,omitempty"`

	// Invocation is set for a button or a slash command.
	Invocation *Invocation `json:"invocation,omitempty"`
}

// MaxFile is the size of the largest file that is read or sent.
const MaxFile = 50 << 20

// Attachment is a file that came with a message.
type Attachment struct {
	Name string `json:"name"`
	Ref  string `json:"ref"` // what [Platform.Download] needs
}

// Pressed reports whether the event is a press of a button.
func (e Event) Pressed() bool { return e.Invocation != nil && e.Message != "" }

// Invocation is one use of a command, however it arrived.
type Invocation struct {
	Command string `json:"command"` // as given: the bot looks it up
	Text    string `json:"text,omitempty"`
	// Values are those of a [Form], by field. One that was left empty is missing.
	Values map[string][]string `json:"values,omitempty"`
}

// String is the invocation as a person would type it.
func (i Invocation) String() string { return strings.TrimSpace("!" + i.Command + " " + i.Text) }
