package matrix

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

const (
	pageLength = 100
	maxGap     = 20_000 // events of one room that are read back after downtime
	maxHistory = 200    // earlier messages of a thread
)

// unread is an event, and whether its room was a DM when it was sent.
type unread struct {
	*event.Event
	direct bool
}

// unheard returns what others have sent to a room since the given token, oldest first.
func (c *connection) unheard(ctx context.Context, room id.RoomID, since string, timeline mautrix.SyncTimeline) (news []unread, err error) {
	events := slices.Clone(timeline.Events)
	slices.Reverse(events)
	for from := timeline.PrevBatch; timeline.Limited && from != "" && c.sinceWelcome(events) == len(events); {
		if len(events) >= maxGap {
			c.log.Warn("Too much was said in a Matrix room while Reprise was away; only the latest is read", "room", room, "events", maxGap)
			break
		}
		page, err := c.client.Messages(ctx, room, from, since, mautrix.DirectionBackward, nil, pageLength)
		if err = explain("read missed messages", err); isRefusal(err) {
			c.log.Warn("Some Matrix messages were missed", "room", room, "error", err)
			break
		} else if err != nil {
			return nil, err
		}
		if events = append(events, page.Chunk...); page.End == from {
			break
		}
		from = page.End
	}
	members, err := c.client.StateStore.GetRoomJoinedOrInvitedMembers(ctx, room)
	readers := len(members)
	for _, e := range events[:c.sinceWelcome(events)] {
		if e.StateKey == nil && e.Sender != c.client.UserID {
			news = append(news, unread{e, readers == 2})
		} else if e.StateKey != nil && e.Type.Type == event.StateMember.Type {
			readers += reads(e.Unsigned.PrevContent) - reads(&e.Content)
		}
	}
	slices.Reverse(news)
	return news, err
}

// reads is 1 for a membership that lets its holder read the room.
func reads(member *event.Content) int {
	if membership(member).IsInviteOrJoin() {
		return 1
	}
	return 0
}

// sinceWelcome counts the events, newest first, that came after the bot was invited or joined unasked.
// A room that it has just joined brings older ones too, which were not meant for it.
func (c *connection) sinceWelcome(events []*event.Event) int {
	for i, e := range events {
		if e.Type.Type != event.StateMember.Type || e.GetStateKey() != c.client.UserID.String() {
			continue
		}
		before := membership(e.Unsigned.PrevContent)
		if now := membership(&e.Content); now == event.MembershipInvite || now == event.MembershipJoin && before != now && before != event.MembershipInvite {
			return i
		}
	}
	return len(events)
}

func membership(content *event.Content) event.Membership {
	if content == nil {
		return ""
	}
	return event.Membership(gjson.GetBytes(content.VeryRaw, "membership").Str)
}

// open parses an event and decrypts it. If that fails, it returns the event still encrypted.
func (c *connection) open(ctx context.Context, room id.RoomID, e *event.Event) (*event.Event, error) {
	e.RoomID, e.Type.Class = room, event.MessageEventType
	_ = e.Content.ParseRaw(e.Type) // what does not parse has no content, and so is no message
	if e.Type != event.EventEncrypted || e.Unsigned.RedactedBecause != nil {
		return e, nil
	}
	opened, err := c.cipher.decrypt(ctx, e)
	if err != nil {
		return e, err
	}
	return opened, nil
}

// fetch returns an event, opened if it can be, or nil if the bot cannot see it.
func (c *connection) fetch(ctx context.Context, room id.RoomID, target id.EventID) (*event.Event, error) {
	if e, ok := c.fetched.Get(target); ok && e.RoomID == room {
		return e, nil
	}
	e, err := c.client.GetEvent(ctx, room, target)
	if err != nil {
		return nil, unlessRefused(explain("read an earlier message", err))
	}
	if e, err = c.open(ctx, room, e); err == nil {
		c.fetched.Put(target, e)
	}
	return e, nil
}

// History implements [chat.Platform].
func (a *Adapter) History(ctx context.Context, channel chat.ChannelID, thread, before chat.MessageID) ([]chat.Event, error) {
	c, err := a.connected(ctx)
	if err != nil {
		return nil, err
	}
	room, err := c.room(ctx, c.roomOf(channel))
	if err != nil {
		return nil, err
	}
	root, err := c.fetch(ctx, room.id, id.EventID(thread))
	if root == nil {
		return nil, err
	}
	replies, err := c.replies(ctx, root, id.EventID(before))
	if err != nil {
		return nil, err
	}
	var history []chat.Event
	for _, e := range append([]*event.Event{root}, replies...) {
		if heard, ok := c.message(room, e); ok && e.Sender != c.client.UserID {
			history = append(history, heard)
		}
	}
	return history, nil
}

// replies returns the latest of a thread's events before the given one, opened, oldest first.
func (c *connection) replies(ctx context.Context, root *event.Event, before id.EventID) (events []*event.Event, err error) {
	request := &mautrix.ReqGetRelations{RelationType: event.RelThread, Dir: mautrix.DirectionBackward, Limit: pageLength}
	for more := true; more && len(events) < maxHistory; more = request.From != "" {
		page, err := c.client.GetRelations(ctx, root.RoomID, root.ID, request)
		if err != nil {
			return nil, explain("read the thread", err)
		}
		events, request.From = append(events, page.Chunk...), page.NextBatch
	}
	if i := slices.IndexFunc(events, func(e *event.Event) bool { return e.ID == before }); i >= 0 {
		events = events[i+1:]
	} else if outside, _ := c.fetch(ctx, root.RoomID, before); outside != nil { // from a client without threads
		events = slices.DeleteFunc(events, func(e *event.Event) bool { return e.Timestamp > outside.Timestamp })
	}
	slices.Reverse(events)
	for i, e := range events {
		events[i], _ = c.open(ctx, root.RoomID, e) // one that stays encrypted is told of as such
	}
	return events, nil
}

// markAt returns the mark of the bot's latest edit of a card before the given time, if there was one.
func (c *connection) markAt(ctx context.Context, card *event.Event, timestamp int64) (mark, error) {
	request := &mautrix.ReqGetRelations{RelationType: event.RelReplace, Dir: mautrix.DirectionBackward, Limit: pageLength}
	page, err := c.client.GetRelations(ctx, card.RoomID, card.ID, request)
	if err != nil {
		return mark{}, unlessRefused(explain("read the edits of a message", err))
	}
	for _, e := range page.Chunk {
		if e.Sender == c.client.UserID && e.Timestamp <= timestamp {
			e, _ = c.open(ctx, card.RoomID, e) // one that stays encrypted has no mark
			return markOf(e), nil
		}
	}
	return mark{}, nil
}
