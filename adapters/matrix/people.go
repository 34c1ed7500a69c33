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

// sharedRooms selects the rooms that both $1 and $2 have joined. The state store of mautrix has no such query.
const sharedRooms = `
	SELECT 1 FROM mx_user_profile bot JOIN mx_user_profile person ON person.room_id = bot.room_id
	WHERE bot.user_id = $1 AND bot.membership = 'join' AND person.user_id = $2 AND person.membership = 'join'`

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
		person.Active, err = a.sharesRoom(ctx, account)
	}
	if person.Name = name; server != a.memory.read().User.Homeserver() {
		person.Name = user.Local()
	}
	return person, err
}

// sharesRoom gives the first sync time to tell who left while the bot was down.
// In an outage it goes by what was last heard, so that schedules keep running.
func (a *Adapter) sharesRoom(ctx context.Context, user id.UserID) (bool, error) {
	starting, cancel := context.WithDeadline(ctx, a.made.Add(firstSync))
	defer cancel()
	_, _ = a.connected(starting)
	me := a.memory.read().User
	if me == "" {
		return false, errors.New("the bot has not logged in to Matrix yet")
	}
	shares, err := a.exists(ctx, sharedRooms, me, user)
	if shares {
		a.active.Put(user, struct{}{})
	}
	return shares, err
}

// InChannel implements [chat.Roster].
func (a *Adapter) InChannel(ctx context.Context, user chat.UserID, channel chat.ChannelID) (bool, error) {
	c, err := a.connected(ctx)
	if err != nil {
		return false, err
	}
	return a.exists(ctx, sharedRooms+" AND bot.room_id = $3", c.client.UserID, user.Local(), a.roomOf(channel))
}

func (a *Adapter) exists(ctx context.Context, query string, args ...any) (found bool, err error) {
	if err := a.config.DB.QueryRowContext(ctx, "SELECT EXISTS ("+query+")", args...).Scan(&found); err != nil {
		return false, fmt.Errorf("read the members of rooms: %w", err)
	}
	return found, nil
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
