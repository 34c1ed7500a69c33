package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// maxEcho bounds what a reply quotes of a command, so that, escaped, it stays under the 4,000 characters of one message.
const maxEcho = 750

// envelope is one delivery from Slack, translated.
type envelope struct {
	id    string
	event *chat.Event // nil if there is nothing to store
	reply string      // shown to the sender of a slash command, in Slack's markup
	slash string      // a slash command, as typed
	home  chat.UserID // who opened the Home tab

	trigger string    // set for a press that may open a form
	taken   chan bool // for such a press, yields whether the form took its place
	garbled bool      // a sent form whose values could not be read
}

func (a *Adapter) translate(self *identity, request *socketmode.Request) envelope {
	e, payload := envelope{id: request.EnvelopeID}, gjson.ParseBytes(request.Payload)
	switch request.Type {
	case socketmode.RequestTypeEventsAPI:
		m := message{payload.Get("event")}
		e.event, e.home = posted(self, m), homeOpener(m)
	case socketmode.RequestTypeInteractive:
		if form, intact := a.submitted(payload); form != nil {
			e.event, e.garbled = form, !intact
		} else if e.event = pressed(payload); strings.HasPrefix(payload.Get("actions.0.action_id").Str, openAction) {
			e.trigger = payload.Get("trigger_id").Str
		}
	case socketmode.RequestTypeSlashCommands:
		name := payload.Get("command").Str
		text, _ := decodeText(payload.Get("text").Str, self.user)
		invocation, ok := a.config.Slash.invocation(name, text)
		if !ok {
			e.reply = a.config.Slash.unknown(name)
			break
		}
		channel := chat.Slack.Channel(payload.Get("channel_id").Str)
		e.slash = strings.TrimSpace(name + " " + text)
		e.event = &chat.Event{
			Key:        "slash:" + cmp.Or(payload.Get("trigger_id").Str, e.id),
			Channel:    channel,
			Direct:     isDirect(channel),
			Author:     chat.Slack.User(payload.Get("user_id").Str),
			Invocation: &invocation,
			Channels:   namedChannels(payload.Get("text").Str),
		}
	}
	return e
}

func posted(self *identity, m message) *chat.Event {
	kind, channel := m.field("type"), m.field("channel")
	// Editing a mention fires app_mention again.
	if kind != "message" && kind != "app_mention" || channel == "" || m.json.Get("edited").Exists() {
		return nil
	}
	if event, ok := m.event(self, chat.Slack.Channel(channel)); ok {
		return &event
	}
	return nil
}

func pressed(payload gjson.Result) *chat.Event {
	action, container := payload.Get("actions.0"), payload.Get("container")
	user, id := payload.Get("user.id").Str, chat.MessageID(container.Get("message_ts").Str)
	var invocation chat.Invocation
	if payload.Get("type").Str != string(slack.InteractionTypeBlockActions) || user == "" || id == "" ||
		json.Unmarshal([]byte(action.Get("value").Str), &invocation) != nil || invocation.Command == "" {
		return nil
	}
	channel := chat.Slack.Channel(container.Get("channel_id").Str)
	return &chat.Event{
		Key:        "press:" + user + ":" + action.Get("action_ts").Str,
		Channel:    channel,
		Thread:     threadOf(id, cmp.Or(container.Get("thread_ts").Str, payload.Get("message.thread_ts").Str)),
		Message:    id,
		Direct:     isDirect(channel),
		Author:     chat.Slack.User(user),
		Invocation: &invocation,
	}
}

func (s Slash) invocation(name, text string) (chat.Invocation, bool) {
	switch strings.ToLower(name) {
	case s.Plan:
		return chat.Invocation{Command: "plan", Text: text}, true
	case s.Execute:
		return chat.Invocation{Command: "execute", Text: text}, true
	case s.Chat:
		return chat.Invocation{Command: "chat", Text: text}, true
	case s.Reprise:
		command, rest := cutWord(text)
		return chat.Invocation{Command: cmp.Or(strings.TrimLeft(command, "!/"), "help"), Text: rest}, true
	}
	return chat.Invocation{}, false
}

func (s Slash) unknown(name string) string {
	return escaper.Replace(fmt.Sprintf(
		"I don't know %s. I answer %s, %s, %s and %s. If it was renamed in the Slack app, set the same name under slack.commands in reprise.yaml.",
		layout.Clip(name, maxEcho), s.Plan, s.Execute, s.Chat, s.Reprise))
}

// turnAway answers a slash command from a place where the bot could not post, instead of storing it.
// If Slack does not say in time, the command is stored.
func (a *Adapter) turnAway(ctx context.Context, self *identity, e *envelope) {
	channel, err := a.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: e.event.Channel.Local()})
	switch {
	case err != nil && errorCode(err) != "channel_not_found":
		a.log.Warn("Could not tell whether the bot is in a Slack channel", "error", a.explain("look up the channel", err))
		return
	case err == nil && (channel.IsMember || channel.IsIM):
		return
	case e.event.Direct:
		e.reply = "I can't post in other people's DMs. Send this in a DM with <@" + self.user + ">, or in a channel that I am in:"
	default:
		e.reply = "I'm not in this channel yet. Type /invite <@" + self.user + ">, then send this again:"
	}
	e.reply += "\n```" + escaper.Replace(layout.Clip(e.slash, maxEcho)) + "```"
	e.event = nil
}
