package record

import (
	"encoding/json"
	"path"
	"slices"
	"time"
)

// Home names the processes that can serve a conversation: all that are connected
// to its platform, or the one terminal that it was started in.
type Home string

// Conversation is a thread or a DM.
type Conversation struct {
	ID      ConversationID `json:"id"`
	Channel ChannelID      `json:"channel"`
	// Thread is empty at the top level of a DM, and until the root of a
	// conversation that a slash command opened has been posted.
	Thread MessageID `json:"thread,omitempty"`
	Direct bool      `json:"direct,omitempty"`
	Home   Home      `json:"home"`
	// Fleeting marks a conversation that ends with its process.
	Fleeting bool `json:"fleeting,omitempty"`

	Mode     Mode      `json:"mode,omitempty"`
	Level    Level     `json:"level,omitempty"`
	Tools    Selection `json:"tools,omitempty"`
	Speakers []Speaker `json:"speakers,omitempty"`

	Routed    int `json:"routed,omitempty"`    // inbox items handled so far
	Said      int `json:"said,omitempty"`      // messages so far
	Forgotten int `json:"forgotten,omitempty"` // leading messages that the model no longer sees
}

// Selection changes which tools each mode offers. An entry is + or - and a pattern of names, and the last that matches wins.
type Selection map[Mode][]string

// Has reports whether a mode offers a tool, given whether it does by default.
func (s Selection) Has(mode Mode, name ToolName, usually bool) bool {
	for _, entry := range slices.Backward(s[mode]) {
		if matches, _ := path.Match(entry[1:], string(name)); matches {
			return entry[0] == '+'
		}
	}
	return usually
}

// Defaults are what a channel's new conversations start with, where an approver has set that.
type Defaults struct {
	Mode  Mode      `json:"mode"`
	Level Level     `json:"level"`
	Tools Selection `json:"tools,omitempty"`
}

// Speaker is someone other than the bot who has written in a conversation.
type Speaker struct {
	User UserID `json:"user"`
	Bot  bool   `json:"bot,omitempty"`
}

// Engaged reports whether a member has brought the bot into the conversation.
func (c Conversation) Engaged() bool { return c.Mode != "" }

// Rootless reports whether the conversation has no thread to post in yet.
func (c Conversation) Rootless() bool { return c.Thread == "" && !c.Direct }

// Hear notes that s has written.
func (c *Conversation) Hear(s Speaker) {
	if !slices.Contains(c.Speakers, s) {
		c.Speakers = append(slices.Clip(c.Speakers), s)
	}
}

// Message is one entry of a transcript: a person's words, the model's, or a note by Reprise.
type Message struct {
	At     time.Time `json:"at"`
	Author UserID    `json:"author,omitempty"` // empty for the model and for notes
	Name   string    `json:"name,omitempty"`
	Text   string    `json:"text,omitempty"`
	// Context marks words that were not addressed to the bot.
	Context bool `json:"context,omitempty"`

	// Task and Round are set on the model's messages. Its calls have the same two.
	Task      TaskID          `json:"task,omitempty"`
	Round     int             `json:"round,omitempty"`
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
}

// FromModel reports whether the model wrote the message.
func (m Message) FromModel() bool { return m.Task != "" }
