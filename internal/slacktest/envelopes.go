package slacktest

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

const (
	ackDeadline = 3 * time.Second
	maxAck      = 20 << 10 // bytes
)

// The types of envelope.
const (
	EventsAPI     = "events_api"
	SlashCommands = "slash_commands"
	Interactive   = "interactive"
)

// envelope is one payload, across its attempts at delivery.
type envelope struct {
	kind    string
	payload any
	about   string  // the ts of the message that an event announces
	reply   Message // where an answer in the acknowledgement would show

	tries int
	via   *socket // of the last attempt; nil if none was open
	sent  time.Time
	acked bool
}

// Send delivers a payload as it is, in an envelope of the given type.
func (s *Server) Send(envelopeType string, payload json.RawMessage) {
	var command struct {
		Channel string `json:"channel_id"`
		User    string `json:"user_id"`
	}
	_ = json.Unmarshal(payload, &command) // a test may mean it to be malformed
	defer s.change()()
	s.enqueue(&envelope{kind: envelopeType, payload: payload, reply: Message{Channel: command.Channel, User: BotUserID, Only: command.User}})
}

// Redeliver sends every unacknowledged event again now, as Slack would in a minute.
func (s *Server) Redeliver() {
	defer s.change()()
	for _, e := range s.envelopes {
		if e.kind == EventsAPI && !e.acked {
			s.deliver(e)
		}
	}
}

// Repeat sends a message's events again, as if their acknowledgements had been lost.
func (s *Server) Repeat(m Message) {
	defer s.change()()
	for _, e := range s.envelopes {
		if e.about == m.TS {
			e.acked = false
			s.deliver(e)
		}
	}
}

// Unacked counts the envelopes never acknowledged, with those that found no socket open.
func (s *Server) Unacked() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.envelopes {
		if !e.acked {
			n++
		}
	}
	return n
}

func (s *Server) enqueue(e *envelope) {
	s.envelopes = append(s.envelopes, e)
	s.deliver(e)
}

// deliver makes one attempt, which is spent even if no socket is open. Only events get another.
func (s *Server) deliver(e *envelope) {
	try, id := e.tries, "envelope-"+strconv.Itoa(len(s.attempts))
	e.tries, e.via, e.sent = try+1, s.pick(), time.Now()
	s.attempts[id] = e
	frame := object{"envelope_id": id, "type": e.kind, "payload": e.payload, "accepts_response_payload": e.kind == SlashCommands}
	if e.kind == EventsAPI {
		frame["retry_attempt"], frame["retry_reason"] = try, ""
		if try > 0 {
			frame["retry_reason"] = "timeout"
		}
	}
	if e.via != nil {
		e.via.send(frame)
	}
	if e.kind == EventsAPI && try < len(s.opts.Retries) {
		time.AfterFunc(s.opts.Retries[try], func() {
			defer s.change()()
			if !e.acked && e.tries == try+1 {
				s.deliver(e)
			}
		})
	}
}

// announce sends the events that a new message causes. The two of a mention come in either order.
func (s *Server) announce(m *Message) {
	if len(s.messages)%2 == 0 {
		s.announceMention(m)
	} else {
		defer s.announceMention(m)
	}
	s.messageEvent(s.room(m.Channel), m.TS, s.wire(m))
}

func (s *Server) announceMention(m *Message) {
	r := s.room(m.Channel)
	if r.kind != direct && slices.Contains(m.Pings, BotUserID) && s.app.hears("app_mention", "app_mentions:read") {
		s.event(r, m.TS, s.wire(m), object{"type": "app_mention"})
	}
}

// announceChange sends a hidden event about an existing message.
func (s *Server) announceChange(m *Message, subtype string, event object) {
	maps.Copy(event, object{"type": "message", "subtype": subtype, "hidden": true, "ts": s.newTS()})
	s.messageEvent(s.room(m.Channel), "", event)
}

func (s *Server) messageEvent(r *room, about string, event object) {
	if s.app.hears("message."+r.kind.family, r.kind.family+":history") {
		s.event(r, about, event, object{"channel_type": r.kind.event})
	}
}

func (s *Server) event(r *room, about string, event, more object) {
	if r.absent[BotUserID] {
		return
	}
	maps.Copy(event, more)
	event["channel"], event["event_ts"] = r.ID, event["ts"]
	s.callback(about, event)
}

func (s *Server) callback(about string, event object) {
	s.enqueue(&envelope{kind: EventsAPI, about: about, payload: object{
		"type": "event_callback", "team_id": TeamID, "api_app_id": AppID,
		"event_id": s.newID("Ev", ""), "event_time": time.Now().Unix(), "event": event,
		"authorizations": []object{{"team_id": TeamID, "user_id": BotUserID, "is_bot": true}},
	}})
}

// acknowledge takes a frame from the bot.
func (s *Server) acknowledge(frame []byte) {
	var ack struct {
		ID      string `json:"envelope_id"`
		Payload *struct {
			Type   string          `json:"response_type"`
			Text   string          `json:"text"`
			Blocks json.RawMessage `json:"blocks"`
		} `json:"payload"`
	}
	err := json.Unmarshal(frame, &ack)
	defer s.change()()
	e := s.attempts[ack.ID]
	switch {
	case err != nil || e == nil:
		s.t.Errorf("slacktest: the frame acknowledges no envelope: %.200s", frame)
		return
	case len(frame) >= maxAck:
		s.t.Errorf("slacktest: Slack drops an acknowledgement of %d bytes", len(frame))
		return
	case ack.Payload == nil:
	case e.kind != SlashCommands || ack.Payload.Type == "in_channel":
		s.t.Errorf("slacktest: only an ephemeral answer to a slash command is modelled: %.200s", frame)
	case time.Since(e.sent) <= ackDeadline:
		reply := e.reply
		if no := s.draw(&reply, params{"text": ack.Payload.Text, "blocks": string(ack.Payload.Blocks)}); no != nil {
			s.t.Errorf("slacktest: the answer to a slash command: %s: %s", no.code, no.defect)
		}
		s.add(reply)
	}
	e.acked = true
}
