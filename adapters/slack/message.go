package slack

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

// timestamp is a Slack "ts" as microseconds since 1970.
type timestamp int64

// parseTimestamp returns zero for what is not a ts.
func parseTimestamp(ts string) timestamp {
	micros, err := strconv.ParseInt(strings.Replace(ts, ".", "", 1), 10, 64)
	if err != nil {
		return 0
	}
	return timestamp(micros)
}

func (t timestamp) String() string { return fmt.Sprintf("%d.%06d", t/1e6, t%1e6) }

func (t timestamp) less(d time.Duration) timestamp { return t - timestamp(d.Microseconds()) }

// message is a message as an event or a history call gives it.
//
// It is read field by field, because slack-go's types reject a whole message, and
// the page of history around it, over one block element that they do not know.
type message struct{ json gjson.Result }

func (m message) field(path string) string { return m.json.Get(path).Str }

func (m message) id() chat.MessageID { return chat.MessageID(m.field("ts")) }

func (m message) time() timestamp { return parseTimestamp(m.field("ts")) }

func (m message) isFrom(self *identity) bool {
	return m.field("user") == self.user || self.bot != "" && m.field("bot_id") == self.bot
}

// event reports false for the bot's own messages and for whatever nobody wrote:
// edits, deletions, joins and Slack's notices.
func (m message) event(self *identity, channel chat.ChannelID) (chat.Event, bool) {
	switch m.field("subtype") {
	case "", "file_share", "thread_broadcast", "bot_message":
	default:
		return chat.Event{}, false
	}
	if m.isFrom(self) {
		return chat.Event{}, false
	}
	id, user, bot := m.id(), m.field("user"), m.field("bot_id")
	author := cmp.Or(user, bot)
	if id == "" || author == "" || author == systemUser {
		return chat.Event{}, false
	}
	event := chat.Event{
		Key:     string(id),
		Channel: channel,
		Thread:  threadOf(id, m.field("thread_ts")),
		Message: id,
		Direct:  isDirect(channel),
		Author:  chat.Slack.User(author),
		Bot:     bot != "" || user == slackbotUser,
	}
	event.Text, event.Mentioned = decodeText(m.field("text"), self.user)
	event.Channels = namedChannels(m.field("text"))
	event.Attached = attached(m, event, self.user)
	event.Files = filesOf(m.json)
	return event, true
}

// threadOf is empty for a root, which Slack puts in its own thread once it has replies.
func threadOf(id chat.MessageID, threadTS string) chat.MessageID {
	if string(id) == threadTS {
		return ""
	}
	return chat.MessageID(threadTS)
}
