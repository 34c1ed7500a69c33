package slacktest

import (
	"encoding/json"
	"regexp"
	"unicode/utf8"
)

const maxText = 4000 // characters

var metadataType = regexp.MustCompile(`^[\w-]+$`)

func (s *Server) postMessage(p params) (object, *refusal) {
	m, no := s.compose(p)
	if no != nil {
		return nil, no
	}
	if p["unfurl_links"] != "false" || p["unfurl_media"] != "false" {
		m.Unfurls = m.Links
	}
	posted := s.add(m)
	return object{"channel": posted.Channel, "ts": posted.TS, "message": s.wire(posted)}, nil
}

func (s *Server) postEphemeral(p params) (object, *refusal) {
	m, no := s.compose(p)
	if no != nil {
		return nil, no
	}
	if m.Only = p["user"]; s.users[m.Only] == nil || s.room(m.Channel).absent[m.Only] {
		return nil, refuse("user_not_in_channel")
	}
	return object{"message_ts": s.add(m).TS}, nil
}

func (s *Server) compose(p params, files ...File) (Message, *refusal) {
	m := Message{Channel: p["channel"], Thread: p["thread_ts"], User: BotUserID, Files: files}
	if m.Thread != "" && !isTS.MatchString(m.Thread) {
		return m, malformed("invalid_arguments", "thread_ts is no ts")
	}
	if no := s.draw(&m, p); no != nil {
		return m, no
	}
	return m, s.writable(m.Channel)
}

func (s *Server) update(p params) (object, *refusal) {
	m, no := s.own(p, "cant_update_message")
	if no != nil {
		return nil, no
	}
	edited := *m
	if no := s.draw(&edited, p); no != nil {
		return nil, no
	}
	s.revise(m, edited)
	return object{"channel": m.Channel, "ts": m.TS, "text": m.RawText, "message": s.wire(m)}, nil
}

func (s *Server) chatDelete(p params) (object, *refusal) {
	m, no := s.own(p, "cant_delete_message")
	if no != nil {
		return nil, no
	}
	s.remove(m)
	return object{"channel": m.Channel, "ts": m.TS}, nil
}

// own finds the message that a call is about, which must be the bot's.
func (s *Server) own(p params, otherwise string) (*Message, *refusal) {
	if no := s.writable(p["channel"]); no != nil {
		return nil, no
	}
	m := s.stored(p["channel"], p["ts"])
	if m == nil {
		return nil, refuse("message_not_found")
	}
	if m.User != BotUserID {
		return nil, refuse(otherwise)
	}
	return m, nil
}

func (s *Server) revise(m *Message, edited Message) {
	previous := s.wire(m)
	*m = edited
	m.Edits, m.editedAt = m.Edits+1, s.newTS()
	s.announceChange(m, "message_changed", object{"message": s.wire(m), "previous_message": previous})
}

func (s *Server) remove(m *Message) {
	m.hidden = true
	s.announceChange(m, "message_deleted", object{"deleted_ts": m.TS, "previous_message": s.wire(m)})
}

// draw checks a call's content and makes m show it. Text without blocks removes the old blocks; metadata stays.
func (s *Server) draw(m *Message, p params) *refusal {
	if p["text"] == "" && p["blocks"] == "" && len(m.Files) == 0 {
		return malformed("no_text", "the message is empty")
	}
	if n := utf8.RuneCountInString(p["text"]); n > maxText {
		return malformed("msg_too_long", "an edit refuses, and a post splits, text of %d characters", n)
	}
	if raw := p["metadata"]; raw != "" {
		var metadata struct {
			Type    string `json:"event_type"`
			Payload object `json:"event_payload"`
		}
		if json.Unmarshal([]byte(raw), &metadata) != nil || !metadataType.MatchString(metadata.Type) || metadata.Payload == nil {
			return malformed("invalid_metadata_format", "Slack would drop the metadata %s", raw)
		}
		m.metadata = json.RawMessage(raw)
	}

	r := reader{users: s.users}
	text := r.markup(p["text"], p.flag("link_names") || p["parse"] == "full")
	m.RawText, m.Blocks = p["text"], nil
	if raw := p["blocks"]; raw != "" {
		blocks, no := parseBlocks(raw)
		if no != nil {
			return no
		}
		m.Blocks, text = json.RawMessage(raw), r.each(blocks, "\n")
	}
	m.Text, m.Buttons, m.Links, m.Pings = withNames(text, m.Files), r.buttons, r.links, r.pings
	return nil
}
