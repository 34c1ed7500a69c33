//go:build goolm

package matrixtest

import (
	"fmt"
	"slices"
	"strings"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// Unreadable is the body of a message whose key has not come.
const Unreadable = "(unable to decrypt)"

// Message is a message as a client shows it, with the content of its last edit.
type Message struct {
	*event.MessageEventContent
	ID        id.EventID
	Sender    id.UserID
	Thread    id.EventID
	Edits     int
	Reactions map[id.UserID][]string
}

// Events lists all that has happened in the room, decrypted where the key has come.
func (r *Room) Events() []*event.Event {
	r.owner.mu.Lock()
	defer r.owner.mu.Unlock()
	return slices.Clone(r.owner.timelines[r.ID])
}

// Messages lists the room's messages in order: all of them, or those of the given senders.
func (r *Room) Messages(senders ...id.UserID) []Message {
	var list []Message
	find := func(target id.EventID) int {
		return slices.IndexFunc(list, func(m Message) bool { return m.ID == target })
	}
	for _, e := range r.Events() {
		parsed := e.Content.Parsed
		if sealed, ok := parsed.(*event.EncryptedEventContent); ok {
			parsed = &event.MessageEventContent{Body: Unreadable, RelatesTo: sealed.RelatesTo}
		}
		switch content := parsed.(type) {
		case *event.MessageEventContent:
			if target := content.RelatesTo.GetReplaceID(); target == "" {
				list = append(list, Message{content, e.ID, e.Sender, content.RelatesTo.GetThreadParent(), 0, map[id.UserID][]string{}})
			} else if i := find(target); i >= 0 && list[i].Sender == e.Sender && content.NewContent != nil {
				list[i].MessageEventContent = content.NewContent
				list[i].Edits++
			}
		case *event.ReactionEventContent:
			if i := find(content.RelatesTo.EventID); i >= 0 {
				list[i].Reactions[e.Sender] = append(list[i].Reactions[e.Sender], content.RelatesTo.Key)
			}
		}
	}
	return slices.DeleteFunc(list, func(m Message) bool { return len(senders) > 0 && !slices.Contains(senders, m.Sender) })
}

// Transcript is the room's latest messages as text, for a failure's message.
func (r *Room) Transcript() string {
	var text strings.Builder
	all := r.Messages()
	for _, m := range all[max(len(all)-30, 0):] {
		fmt.Fprintf(&text, "[%.6s in %.6s] %s: %.2000s\n", m.ID, m.Thread, m.Sender, m.Body)
	}
	return text.String()
}

// WaitText returns the sender's first message that shows the text, once there is one.
func (r *Room) WaitText(sender id.UserID, text string) (found Message) {
	r.owner.t.Helper()
	Await(r.owner.t, func() bool {
		return slices.ContainsFunc(r.Messages(sender), func(m Message) bool {
			found = m
			return strings.Contains(m.Body, text)
		})
	}, func() string { return fmt.Sprintf("%s never showed %q:\n%s", sender, text, r.Transcript()) })
	return found
}

// Membership is where a user stands in the room, or "" if they were never invited.
func (r *Room) Membership(user id.UserID) event.Membership {
	for _, e := range slices.Backward(r.Events()) {
		if e.Type == event.StateMember && e.GetStateKey() == user.String() {
			return e.Content.AsMember().Membership
		}
	}
	return ""
}

// WaitMembership waits until a user stands so.
func (r *Room) WaitMembership(user id.UserID, want event.Membership) {
	r.owner.t.Helper()
	Await(r.owner.t, func() bool { return r.Membership(user) == want }, func() string {
		return fmt.Sprintf("the membership of %s is %q, not %q", user, r.Membership(user), want)
	})
}
