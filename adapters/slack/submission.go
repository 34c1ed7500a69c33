package slack

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

// submitted reads a sent form, or returns nil if the payload is none of the bot's.
// If it is not intact, a chosen option could not be traced, and the event has no values.
func (a *Adapter) submitted(payload gjson.Result) (event *chat.Event, intact bool) {
	view := payload.Get("view")
	user, id := payload.Get("user.id").Str, view.Get("id").Str
	var note formNote
	if payload.Get("type").Str != string(slack.InteractionTypeViewSubmission) || view.Get("callback_id").Str != formCallback ||
		json.Unmarshal([]byte(view.Get("private_metadata").Str), &note) != nil ||
		user == "" || id == "" || note.Channel.Platform() != chat.Slack || note.Invocation.Command == "" {
		return nil, false
	}
	note.Invocation.Values, intact = valuesOf(view, note)
	event = &chat.Event{
		Key:        "form:" + id,
		Channel:    note.Channel,
		Thread:     note.Thread,
		Direct:     isDirect(note.Channel),
		Author:     chat.Slack.User(user),
		Invocation: &note.Invocation,
	}
	a.noteThread(chat.Event{Channel: note.Channel, Thread: note.Thread, Message: note.Message})
	if !event.Direct { // a message at the top of a channel is the root of its own thread
		event.Thread = cmp.Or(note.Thread, note.Message)
	}
	return event, intact
}

func valuesOf(view gjson.Result, note formNote) (values map[string][]string, intact bool) {
	values = map[string][]string{}
	inputs, listed := view.Get("state.values").Map(), listedOptions(view, note)
	for i, name := range note.Fields {
		if text := joined(inputs, i); text != "" {
			values[name] = []string{text}
		}
		state := inputs[inputID(i, 0)].Get(valueAction)
		for _, chosen := range append(state.Get("selected_option").Array(), state.Get("selected_options").Array()...) {
			option, ok := strings.CutPrefix(chosen.Get("value").Str, literal)
			if !ok {
				if option, ok = listed[option]; !ok {
					return nil, false
				}
			}
			values[name] = append(values[name], option)
		}
	}
	return values, true
}

// joined undoes [spread]. A piece that ended a line still does, whatever was typed at its end.
func joined(inputs map[string]gjson.Result, field int) string {
	var text strings.Builder
	var owed string
	for i := 0; ; i++ {
		input, ok := inputs[inputID(field, i)]
		if !ok {
			return text.String()
		}
		lines := input.Get(linesAction + ".value").Str
		piece := cmp.Or(lines, input.Get(valueAction+".value").Str)
		if piece == "" {
			continue
		}
		text.WriteString(owed + piece)
		if owed = ""; lines != "" && !strings.HasSuffix(lines, "\n") {
			owed = "\n"
		}
	}
}
