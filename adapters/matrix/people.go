package matrix

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

const firstSync = 30 * time.Second

var _ chat.Roster = (*Adapter)(nil)

// sharedRoom asks whether both $1 and $2 have joined the room $3 or, if that is empty, any one room.
// The state store of mautrix has no such query.
const sharedRoom = `SELECT EXISTS (
	SELECT 1 FROM mx_user_profile bot JOIN mx_user_profile person ON person.room_id = bot.room_id
	WHERE bot.user_id = $1 AND bot.membership = 'join' AND person.user_id = $2 AND person.membership = 'join'
	AND (bot.room_id = $3 OR $3 = ''))`

// Person implements [chat.Platform]. It goes by the id alone: anyone can take any display name.
//
// No client is told of a deactivation, but a homeserver takes a deactivated account
// out of all its rooms. So an account is active while it shares a room with the bot.
func (a *Adapter) Person(ctx context.Context, user chat.UserID) (person chat.Person, err error) {
	account := id.UserID(user.Local())
	name, server, err := account.Parse()
	if err != nil {
		return person, nil
	}
	if _, person.Active = a.active.Get(account); !person.Active {
		if person.Active, err = a.sharesRoom(ctx, account, ""); person.Active {
			a.active.Put(account, struct{}{})
		}
	}
	if person.Name = name; server != a.memory.read().User.Homeserver() {
		person.Name = user.Local()
	}
	return person, err
}

// InChannel implements [chat.Roster].
func (a *Adapter) InChannel(ctx context.Context, user chat.UserID, channel chat.ChannelID) (bool, error) {
	return a.sharesRoom(ctx, id.UserID(user.Local()), channel)
}

// sharesRoom looks in one channel or, if that is empty, in all. It gives the first sync time to tell who
// left while the bot was down. In an outage it goes by what was last heard, so that schedules keep running.
func (a *Adapter) sharesRoom(ctx context.Context, user id.UserID, channel chat.ChannelID) (shares bool, err error) {
	starting, cancel := context.WithDeadline(ctx, a.made.Add(firstSync))
	defer cancel()
	_, _ = a.connected(starting)
	me := a.memory.read().User
	if me == "" {
		return false, errors.New("the bot has not logged in to Matrix yet")
	}
	if err := a.config.DB.QueryRowContext(ctx, sharedRoom, me, user, a.roomOf(channel)).Scan(&shares); err != nil {
		return false, fmt.Errorf("read the members of rooms: %w", err)
	}
	return shares, nil
}

// InGroup implements [chat.Platform]. A group is "@*:" and a server.
func (*Adapter) InGroup(_ context.Context, user, group chat.UserID) (bool, error) {
	return strings.EqualFold(id.UserID(user.Local()).Homeserver(), strings.TrimPrefix(group.Local(), "@*:")), nil
}

// welcomes reports whether a user may bring the bot into a room. Asking shows that their account is active.
func (l *listener) welcomes(ctx context.Context, room id.RoomID, user id.UserID) (bool, error) {
	l.active.Put(user, struct{}{})
	return l.inbox.Welcomes(ctx, chat.Matrix.Channel(room.String()), chat.Matrix.User(user.String()))
}
