package slacktest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var (
	escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Slack makes links of URLs, of mail addresses, and of names that could be domains, such as deploy.sh.
	typedLink = regexp.MustCompile(`https?://[^\s"”'’` + "`" + `]+|\b(?:[\w.+-]+@)?(?:[a-z0-9-]+\.)+(?:com|org|net|io|sh|py|md)\b`)
	typedBot  = regexp.MustCompile(`\B@` + botName + `\b`)
)

// typed is what Slack makes of text that a person types.
func typed(text string) string {
	text = typedLink.ReplaceAllStringFunc(escaper.Replace(text), func(link string) string {
		switch {
		case strings.Contains(link, "://"):
			return "<" + link + ">"
		case strings.Contains(link, "@"):
			return "<mailto:" + link + "|" + link + ">"
		}
		return "<http://" + link + "|" + link + ">"
	})
	return typedBot.ReplaceAllString(text, "<@"+BotUserID+">")
}

// Say has a user type text at the top level of a channel or DM. "@reprise" in it mentions the bot.
func (s *Server) Say(user User, channel Channel, text string) Message {
	return s.say(Message{User: user.ID, Channel: channel.ID}, text)
}

// Mention has a user say "@reprise" and then text.
func (s *Server) Mention(user User, channel Channel, text string) Message {
	return s.Say(user, channel, "@"+botName+" "+text)
}

// Reply has a user type text in the thread of a message. "@reprise" in it mentions the bot.
func (s *Server) Reply(user User, to Message, text string) Message {
	return s.say(Message{User: user.ID, Channel: to.Channel, Thread: to.Root()}, text)
}

func (s *Server) say(m Message, text string) Message {
	defer s.change()()
	return *s.add(s.write(m, text))
}

// Share has a user share files at the top level of a channel or DM. The comment may be empty, or mention "@reprise".
func (s *Server) Share(user User, channel Channel, comment string, files ...File) Message {
	return s.say(Message{User: user.ID, Channel: channel.ID, Files: s.host(user, files)}, comment)
}

// ShareReply is [Server.Share] in the thread of a message.
func (s *Server) ShareReply(user User, to Message, comment string, files ...File) Message {
	return s.say(Message{User: user.ID, Channel: to.Channel, Thread: to.Root(), Files: s.host(user, files)}, comment)
}

// write makes m hold typed text, in both the forms that a client sends.
func (s *Server) write(m Message, text string) Message {
	r := reader{users: s.users}
	m.RawText = typed(text)
	m.Text = withNames(r.markup(m.RawText, false), m.Files)
	m.Links, m.Pings = r.links, r.pings
	m.Blocks, _ = json.Marshal([]object{{"type": "rich_text", "elements": []object{
		{"type": "rich_text_section", "elements": []object{{"type": "text", "text": text}}},
	}}})
	return m
}

// Alert has a program post a message whose text is empty, with a JSON array of attachments.
func (s *Server) Alert(bot User, channel Channel, attachments string) Message {
	s.t.Helper()
	if !json.Valid([]byte(attachments)) {
		s.t.Fatalf("slacktest: the attachments are not JSON: %s", attachments)
	}
	defer s.change()()
	return *s.add(Message{User: bot.ID, Channel: channel.ID, attachments: json.RawMessage(attachments)})
}

// Edit has a message's author change its text. A mention of the bot in it is announced again.
func (s *Server) Edit(m Message, text string) {
	defer s.change()()
	current := s.message(m.Channel, m.TS)
	s.revise(current, s.write(*current, text))
	s.announceMention(current)
}

// Delete has its author or an admin delete a message.
func (s *Server) Delete(m Message) {
	defer s.change()()
	s.remove(s.message(m.Channel, m.TS))
}

// Slash has a user run a command such as "/plan". Slack has none in threads, and never sends one twice.
func (s *Server) Slash(user User, channel Channel, command, text string) {
	s.t.Helper()
	defer s.change()()
	if !slices.Contains(s.app.Commands, command) || !s.app.may("commands") || s.users[user.ID].team != TeamID {
		s.t.Fatalf("slacktest: Slack does not offer %s to %s", command, user.Name)
	}
	s.enqueue(&envelope{kind: SlashCommands, reply: Message{Channel: channel.ID, User: BotUserID, Only: user.ID}, payload: object{
		"team_id": TeamID, "api_app_id": AppID, "is_enterprise_install": "false", "trigger_id": s.newTrigger(user),
		"channel_id": channel.ID, "channel_name": channel.Name, "user_id": user.ID, "user_name": user.Name,
		"command": command, "text": typed(text),
	}})
}

// Press has a user press a button of m as it was, even one that has since been removed.
func (s *Server) Press(user User, m Message, label string) {
	s.t.Helper()
	s.PressAtOnce([]User{user}, m, label)
}

// PressAtOnce sends a press by each of users before the bot can act on any. One may be listed many times.
func (s *Server) PressAtOnce(users []User, m Message, label string) {
	s.t.Helper()
	if !m.HasButton(label) {
		s.t.Fatalf("slacktest: there is no button %q in %s", label, m)
	}
	button := m.Buttons[m.button(label)]
	container := object{"type": "message", "channel_id": m.Channel, "message_ts": m.TS, "is_ephemeral": m.Only != ""}
	if m.Thread != "" {
		container["thread_ts"] = m.Thread
	}
	defer s.change()()
	for _, user := range users {
		payload := object{
			"type": "block_actions", "api_app_id": AppID, "trigger_id": s.newTrigger(user),
			"team": object{"id": TeamID}, "channel": object{"id": m.Channel}, "container": container,
			"user": s.actor(user),
			"actions": []object{{
				"type": "button", "action_id": button.actionID, "block_id": button.blockID, "action_ts": s.newTS(),
				"text": object{"type": "plain_text", "text": label}, "value": button.Value,
			}},
		}
		if m.Only == "" {
			payload["message"] = s.wire(&m)
		}
		s.enqueue(&envelope{kind: Interactive, payload: payload})
	}
}

// actor is a user as interactive payloads spell them.
func (s *Server) actor(user User) object {
	return object{"id": user.ID, "username": user.Name, "name": user.Name, "team_id": s.users[user.ID].team}
}
