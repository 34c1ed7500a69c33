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
	// Hushed marks one that a schedule started, until it has something to say. No card is shown.
	Hushed bool `json:"hushed,omitempty"`

	Mode        Mode      `json:"mode,omitempty"`
	Level       Level     `json:"level,omitempty"`
	Tools       Selection `json:"tools,omitempty"`
	Model       string    `json:"model,omitempty"` // its name in the config; empty for the default
	Skills      Patterns  `json:"skills,omitempty"`
	NoKnowledge bool      `json:"no_knowledge,omitempty"`
	HidePlans   bool      `json:"hide_plans,omitempty"`
	HideTodos   bool      `json:"hide_todos,omitempty"`
	Speakers    []Speaker `json:"speakers,omitempty"`

	Routed    int `json:"routed,omitempty"`    // inbox items handled so far
	Said      int `json:"said,omitempty"`      // messages so far
	Forgotten int `json:"forgotten,omitempty"` // leading messages that the model no longer sees
	Compacted int `json:"compacted,omitempty"` // leading messages that a summary stands for
	Removed   int `json:"removed,omitempty"`   // leading messages that retention has deleted
}

// Patterns changes a set of names. An entry is + or - and a pattern, and the last that matches wins.
type Patterns []string

// Has reports whether the set has a name, given whether it does by default.
func (p Patterns) Has(name string, usually bool) bool {
	for _, entry := range slices.Backward(p) {
		if matches, _ := path.Match(entry[1:], name); matches {
			return entry[0] == '+'
		}
	}
	return usually
}

// Selection changes which tools each mode offers.
type Selection map[Mode]Patterns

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
	Seq    int       `json:"-"`
	At     time.Time `json:"at"`
	Author UserID    `json:"author,omitempty"` // empty for the model and for notes
	Name   string    `json:"name,omitempty"`
	Text   string    `json:"text,omitempty"`
	// Context marks words that were not addressed to the bot.
	Context bool `json:"context,omitempty"`

	Images  []string `json:"images,omitempty"`  // artifacts
	Summary *Summary `json:"summary,omitempty"` // if set, Text sums up earlier messages

	// Task and Round are set on the model's messages. Its calls have the same two.
	Task      TaskID          `json:"task,omitempty"`
	Round     int             `json:"round,omitempty"`
	Calls     bool            `json:"calls,omitempty"` // it made some
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
}

// Summary is what code, not a model, keeps of the messages that a summary stands for.
type Summary struct {
	Through  int      `json:"through"` // the last of them
	Changes  []string `json:"changes,omitempty"`
	Requests []string `json:"requests,omitempty"` // of the turn under way
}

// FromModel reports whether the model wrote the message.
func (m Message) FromModel() bool { return m.Task != "" }
