package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Message is one message as it was at some moment.
type Message struct {
	Channel string
	TS      string
	Thread  string // the root's ts; empty at the top level
	User    string // the author's id
	Only    string // for an ephemeral message, the id of the one person who sees it

	// Text is what a person reads, less the buttons. Each block, list item and table row starts
	// a line; cells are parted by " | "; a link shows its label, and a mention "@name".
	// The name of each file follows on a line of its own.
	Text    string
	Files   []File
	Buttons []Button
	Links   []string // the targets
	Pings   []string // the ids that it mentions, and "channel", "here" or "everyone"
	Unfurls []string // the links that Slack fetched for a preview
	Edits   int

	RawText string // in Slack's markup; with blocks, the notification
	Blocks  json.RawMessage

	attachments, metadata json.RawMessage
	editedAt              string
	hidden                bool // deleted, or ephemeral in a thread that has no replies
}

// Button is a button in a [Message].
type Button struct {
	Label, Value, Style string
	actionID, blockID   string
}

// Root is the ts under which a reply to m goes.
func (m Message) Root() string { return cmp.Or(m.Thread, m.TS) }

// HasButton reports whether m has a button with this label.
func (m Message) HasButton(label string) bool { return m.button(label) >= 0 }

func (m Message) button(label string) int {
	return slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
}

func (m Message) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s %s", m.Channel, m.TS, m.User)
	if m.Thread != "" {
		b.WriteString(" under " + m.Thread)
	}
	if m.Only != "" {
		b.WriteString(" only to " + m.Only)
	}
	b.WriteString(": " + strings.ReplaceAll(m.Text, "\n", "\n\t"))
	for _, button := range m.Buttons {
		b.WriteString(" [" + button.Label + "]")
	}
	return b.String()
}

// Messages returns every message that someone can see, ephemeral ones too, oldest first.
func (s *Server) Messages() []Message { return s.filter(func(*Message) bool { return true }) }

// BotMessages returns those of [Server.Messages] that the bot wrote.
func (s *Server) BotMessages() []Message {
	return s.filter(func(m *Message) bool { return m.User == BotUserID })
}

// Thread returns those of [Server.Messages] that share a thread with m, root first.
func (s *Server) Thread(m Message) []Message {
	return s.filter(func(other *Message) bool { return other.Root() == m.Root() })
}

func (s *Server) filter(keep func(*Message) bool) (found []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.messages {
		if !m.hidden && keep(m) {
			found = append(found, *m)
		}
	}
	return found
}

// add gives a message its ts and its place, and announces it.
func (s *Server) add(m Message) *Message {
	if root := s.stored(m.Channel, m.Thread); root != nil {
		m.Thread = root.Root()
		m.hidden = m.Only != "" && len(s.repliesTo(m.Thread)) == 0
	} else {
		m.Thread = "" // a reply to a deleted root lands at the top level
	}
	m.TS = s.newTS()
	s.messages = append(s.messages, &m)
	if m.Only == "" {
		s.announce(&m)
	}
	return &m
}

func (s *Server) message(channel, ts string) *Message {
	i, ok := slices.BinarySearchFunc(s.messages, ts, func(m *Message, ts string) int { return cmp.Compare(m.TS, ts) })
	if !ok || s.messages[i].Channel != channel {
		return nil
	}
	return s.messages[i]
}

// stored finds a message that is in a channel's history.
func (s *Server) stored(channel, ts string) *Message {
	if m := s.message(channel, ts); m != nil && m.isStored() {
		return m
	}
	return nil
}

func (m Message) isStored() bool { return !m.hidden && m.Only == "" }

func (s *Server) repliesTo(root string) (replies []*Message) {
	for _, m := range s.messages {
		if m.Thread == root && m.isStored() {
			replies = append(replies, m)
		}
	}
	return replies
}

// wire is a message as events and listings spell it, less its metadata.
func (s *Server) wire(m *Message) object {
	author := s.users[m.User]
	o := object{"type": "message", "ts": m.TS, "user": m.User, "text": m.RawText, "team": TeamID}
	if author.team != TeamID {
		o["user_team"], o["source_team"] = author.team, author.team
	}
	if author.bot != "" {
		o["bot_id"] = author.bot
	}
	if m.Thread != "" {
		o["thread_ts"] = m.Thread
	}
	if m.Blocks != nil {
		o["blocks"] = m.Blocks
	}
	if m.attachments != nil {
		o["attachments"] = m.attachments
	}
	if len(m.Files) > 0 {
		var files []object
		for _, f := range m.Files {
			files = append(files, s.fileInMessage(s.files[f.ID]))
		}
		o["subtype"], o["files"] = "file_share", files
	}
	if m.editedAt != "" {
		o["edited"] = object{"user": m.User, "ts": m.editedAt}
	}
	return o
}
