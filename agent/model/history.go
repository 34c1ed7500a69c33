package model

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// What stands in where a provider insists on a message or on its text.
const (
	noResult  = "(no output)"
	noRequest = "(continue)"
	noCaption = "(image attached)"
	noAnswer  = "(results received)"
)

// maxCallID is OpenAI's limit.
const maxCallID = 40

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// entry is a message in a form that providers accept.
type entry struct {
	role      Role
	texts     []string
	images    []Image
	calls     []signedCall
	reasoning reasoning // only ever the provider's own
	callID    string
}

type signedCall struct {
	Call
	signature json.RawMessage
}

func (e entry) text() string { return strings.Join(e.texts, "\n\n") }

// arrange makes a history that starts with the user, does not end with the
// assistant, and has no empty message and no two in a row from either. What a
// message becomes does not depend on later rounds, so prefix caches keep hitting.
func arrange(messages []Message, provider string) []entry {
	history := make([]entry, 0, len(messages)+2)
	ids := idSet{}
	renamed := map[string][]string{} // the new ids that still await a result, by old id
	for _, m := range messages {
		e := entry{role: m.Role, reasoning: unseal(m.Reasoning, provider)}
		if strings.TrimSpace(m.Text) != "" {
			e.texts = []string{m.Text}
		}
		if m.Role == User && len(m.Images) > 0 {
			e.images = m.Images
			if e.texts == nil {
				e.texts = []string{noCaption}
			}
		}
		for _, c := range m.Calls {
			call := acceptable(c, e.reasoning, ids)
			e.calls, renamed[c.ID] = append(e.calls, call), append(renamed[c.ID], call.ID)
		}
		if m.Role == Result {
			e.callID = m.CallID
			if waiting := renamed[m.CallID]; len(waiting) > 0 {
				e.callID, renamed[m.CallID] = waiting[0], waiting[1:]
			}
			if e.texts == nil {
				e.texts = []string{noResult}
			}
		}
		history = appendEntry(history, e)
	}
	filler := entry{role: User, texts: []string{noRequest}}
	if len(history) == 0 || history[0].role != User {
		history = slices.Insert(history, 0, filler)
	}
	if history[len(history)-1].role == Assistant {
		history = append(history, filler)
	}
	return history
}

func appendEntry(history []entry, e entry) []entry {
	if e.texts == nil && e.calls == nil {
		return history
	}
	if n := len(history) - 1; n >= 0 && e.role != Result && history[n].role == e.role && history[n].calls == nil {
		e.images = slices.Concat(history[n].images, e.images)
		e.texts, history = append(history[n].texts, e.texts...), history[:n]
	}
	return append(history, e)
}

// acceptable rewrites whatever the model wrote that would get the whole history refused.
func acceptable(c Call, own reasoning, ids idSet) signedCall {
	signature := own.Signatures[c.ID]
	if own.Provider == "" {
		c.ID = "" // an id is worth keeping only where reasoning may refer to it
	}
	c.ID = ids.claim(c.ID)
	if !validName(c.Name) {
		c.Name = notInName.ReplaceAllString(c.Name, "_") + "_"
		c.Name = c.Name[:min(len(c.Name), maxToolName)]
	}
	if !isObject(c.Args) {
		c.Args = "{}"
	}
	return signedCall{c, signature}
}

func isObject(s string) bool {
	return strings.HasPrefix(strings.TrimLeft(s, spaces), "{") && json.Valid([]byte(s))
}

// idSet holds the call ids in use.
type idSet map[string]bool

// claim takes id if it is usable and free. Otherwise it makes one of nine
// letters and digits, the only shape that every provider accepts.
func (s idSet) claim(id string) string {
	for n := len(s) + 1; id == "" || len(id) > maxCallID || s[id]; n++ {
		id = fmt.Sprintf("c%08d", n)
	}
	s[id] = true
	return id
}
