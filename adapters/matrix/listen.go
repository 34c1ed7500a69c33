package matrix

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

const (
	longPoll = 30 * time.Second
	// keyPatience is how long a room's messages wait behind one whose key has not come.
	keyPatience = 5 * time.Second
	// cursorAge is how often the token is stored while there is nothing else to store.
	cursorAge = time.Minute

	// maxLookups keeps one event from holding up every room for good.
	maxLookups = 6

	syncFilter = `{"presence":{"not_types":["*"]},"account_data":{"not_types":["*"]},` +
		`"room":{"ephemeral":{"not_types":["*"]},"account_data":{"not_types":["*"]},"timeline":{"limit":100}}}`
)

// Listen implements [chat.Platform].
func (a *Adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	for pause := new(chat.Backoff); ; {
		c, err := a.connect(ctx)
		if err == nil {
			err = c.listen(ctx, inbox, pause)
			c.cipher.close()
		}
		if fault, ok := errors.AsType[*setupError](err); ok {
			return fault
		}
		if ctx.Err() == nil {
			a.log.Warn("Could not log in to Matrix; trying again", "error", err)
		}
		if err := pause.Wait(ctx, err); err != nil {
			return err
		}
	}
}

// listen syncs until ctx ends or the login does. After any failure it goes back to the stored token.
func (c *connection) listen(ctx context.Context, inbox chat.Inbox, pause *chat.Backoff) error {
	for {
		l := listener{connection: c, inbox: inbox, waiting: map[id.RoomID]*backlog{}}
		var err error
		for l.since, err = inbox.Cursor(ctx); err == nil; {
			if err = l.sync(ctx); err == nil {
				*pause = chat.Backoff{}
			}
		}
		if c.setConnection(nil); ctx.Err() != nil || errors.Is(err, mautrix.MUnknownToken) {
			return err
		}
		c.log.Warn("Lost the connection to Matrix; trying again", "error", err)
		if err := pause.Wait(ctx, err); err != nil {
			return err
		}
	}
}

// listener is one unbroken run of syncs.
type listener struct {
	*connection
	inbox    chat.Inbox
	since    string
	caughtUp bool
	stored   time.Time // when a token last was
	waiting  map[id.RoomID]*backlog
}

// backlog is a room's events that are not in the inbox yet.
type backlog struct {
	events []unread
	began  time.Time
}

func (l *listener) sync(ctx context.Context) error {
	// What a first start finds is history, in the rooms that it then joins too.
	for history := l.since == ""; ; {
		joined, err := l.read(ctx, history)
		if err != nil {
			return err
		}
		if !history || !joined {
			break
		}
	}
	if err := l.commit(ctx); err != nil {
		return err
	}
	if l.caughtUp = true; l.setConnection(l.connection) {
		l.log.Info("Connected to Matrix", "user", l.client.UserID, "device", l.client.DeviceID)
	}
	return nil
}

// read takes in one sync, and reports whether that made the bot join a room.
func (l *listener) read(ctx context.Context, history bool) (joined bool, err error) {
	poll := longPoll
	switch {
	case !l.caughtUp && (!history || l.since == ""):
		poll = 0
	case !l.caughtUp, len(l.waiting) > 0:
		poll = time.Second
	}
	request, cancel := context.WithTimeout(ctx, poll+2*longPoll) // a connection can look open and be dead
	defer cancel()
	sync, err := l.client.FullSyncRequest(request, mautrix.ReqSync{Since: l.since, Timeout: int(poll.Milliseconds()), FilterID: syncFilter})
	if err != nil {
		return false, explain("sync", err)
	}

	if err := l.cipher.hear(ctx, sync, l.since); err != nil {
		return false, err
	}
	for room := range sync.Rooms.Leave { // no news of its members will come any more
		if err := l.client.StateStore.SetMembership(ctx, room, l.client.UserID, event.MembershipLeave); err != nil {
			return false, err
		}
	}
	for room, news := range sync.Rooms.Join {
		if err := l.learn(ctx, room, slices.Concat(news.State.Events, news.Timeline.Events)); err != nil {
			return false, err
		}
		if history {
			continue
		}
		events, err := l.unheard(ctx, room, l.since, news.Timeline)
		if err != nil {
			return false, err
		}
		if l.waiting[room] == nil {
			l.waiting[room] = &backlog{began: time.Now()}
		}
		l.waiting[room].events = append(l.waiting[room].events, events...)
	}
	for room, invite := range sync.Rooms.Invite {
		accepted, err := l.answerInvite(ctx, room, invite.State.Events)
		if err != nil {
			return false, err
		}
		joined = joined || accepted
	}
	l.since = sync.NextBatch
	return joined, nil
}

// commit stores the events that can be read, with the token if none is left waiting.
func (l *listener) commit(ctx context.Context) error {
	var batch chat.Batch
	for _, room := range slices.Sorted(maps.Keys(l.waiting)) {
		events, err := l.drain(ctx, room, l.waiting[room])
		if err != nil {
			return err
		}
		if batch.Events = append(batch.Events, events...); len(l.waiting[room].events) == 0 {
			delete(l.waiting, room)
		}
	}
	if len(l.waiting) == 0 && (len(batch.Events) > 0 || time.Since(l.stored) > cursorAge) {
		batch.Cursor, l.stored = l.since, time.Now()
	}
	return l.inbox.Commit(ctx, batch)
}

// drain translates a backlog in order, up to a message whose key may still come.
func (l *listener) drain(ctx context.Context, roomID id.RoomID, b *backlog) (events []chat.Event, err error) {
	if len(b.events) == 0 {
		return nil, nil
	}
	room, err := l.room(ctx, roomID)
	if err != nil {
		return nil, err
	}
	for ; len(b.events) > 0; b.events = b.events[1:] {
		e, err := l.open(ctx, roomID, b.events[0].Event)
		if errors.Is(err, errNoKey) && time.Since(b.began) < keyPatience {
			break
		}
		if err != nil {
			l.log.Warn("Could not decrypt a message", "room", roomID, "event", e.ID, "error", err)
		}
		room.direct = b.events[0].direct
		heard, ok, err := l.translate(ctx, room, e)
		if err != nil {
			if l.failures[e.ID]++; l.failures[e.ID] < maxLookups {
				return nil, err
			}
			l.log.Warn("Could not find what a message replies to", "room", roomID, "event", e.ID, "error", err)
			heard, ok = l.message(room, e)
		}
		delete(l.failures, e.ID)
		if ok {
			events = append(events, heard)
		}
	}
	return events, nil
}
