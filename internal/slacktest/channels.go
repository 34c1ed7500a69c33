package slacktest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Channel is a channel, a DM or a group DM.
type Channel struct{ ID, Name string }

// kind is one kind of conversation under each of its names.
type kind struct {
	event  string // channel_type in an event
	family string // in scopes and subscriptions
	listed string // in users.conversations
}

var (
	public  = kind{"channel", "channels", "public_channel"}
	private = kind{"group", "groups", "private_channel"}
	direct  = kind{"im", "im", "im"}
	group   = kind{"mpim", "mpim", "mpim"}
)

type room struct {
	Channel
	kind     kind
	absent   map[string]bool // by user id
	archived bool
}

// Channel adds a public channel that the bot is in.
func (s *Server) Channel(name string) Channel { return s.open("C", name, public) }

// PrivateChannel adds a private channel that the bot is in.
func (s *Server) PrivateChannel(name string) Channel { return s.open("C", name, private) }

// GroupDM adds a conversation of several people and the bot.
func (s *Server) GroupDM(name string) Channel { return s.open("C", name, group) }

// DM is the conversation of one user with the bot.
func (s *Server) DM(user User) Channel { return s.open("D", user.ID, direct) }

func (s *Server) open(prefix, name string, k kind) Channel {
	defer s.change()()
	return s.named(prefix, name, k)
}

// named finds a conversation, or makes it.
func (s *Server) named(prefix, name string, k kind) Channel {
	if i := slices.IndexFunc(s.rooms, func(r *room) bool { return r.Name == name && r.kind == k }); i >= 0 {
		return s.rooms[i].Channel
	}
	r := &room{Channel: Channel{ID: s.newID(prefix, name), Name: name}, kind: k, absent: map[string]bool{}}
	s.rooms = append(s.rooms, r)
	return r.Channel
}

// RemoveBot takes the bot out of a channel, which it returns. A DM without the bot is other people's.
func (s *Server) RemoveBot(channel Channel) Channel {
	s.Leave(User{ID: BotUserID}, channel)
	return channel
}

// InviteBot undoes [Server.RemoveBot].
func (s *Server) InviteBot(channel Channel) {
	defer s.change()()
	delete(s.room(channel.ID).absent, BotUserID)
}

// Leave takes a user out of a channel.
func (s *Server) Leave(user User, channel Channel) {
	defer s.change()()
	s.room(channel.ID).absent[user.ID] = true
}

// Archive makes a channel read-only.
func (s *Server) Archive(channel Channel) {
	defer s.change()()
	s.room(channel.ID).archived = true
}

func (s *Server) room(id string) *room {
	if i := slices.IndexFunc(s.rooms, func(r *room) bool { return r.ID == id }); i >= 0 {
		return s.rooms[i]
	}
	return nil
}

// visible finds a conversation that the bot may know of: a public one, or one that it is in.
func (s *Server) visible(id string) (*room, *refusal) {
	r := s.room(id)
	if r == nil || r.absent[BotUserID] && r.kind != public {
		return nil, refuse("channel_not_found")
	}
	return r, nil
}

func (s *Server) joined(id string) (*room, *refusal) {
	r, no := s.visible(id)
	if no == nil && r.absent[BotUserID] {
		return nil, refuse("not_in_channel")
	}
	return r, no
}

func (s *Server) writable(id string) *refusal {
	r, no := s.joined(id)
	if no == nil && r.archived {
		return refuse("is_archived")
	}
	return no
}

func (r *room) wire() object {
	if r.kind == direct {
		return object{"id": r.ID, "is_im": true, "user": r.Name} // with no is_member
	}
	return object{
		"id": r.ID, "name": r.Name, "is_channel": true, "is_private": r.kind != public, "is_mpim": r.kind == group,
		"is_member": !r.absent[BotUserID], "is_archived": r.archived,
	}
}

func (s *Server) conversationsInfo(p params) (object, *refusal) {
	r, no := s.visible(p["channel"])
	if no != nil {
		return nil, no
	}
	return object{"channel": r.wire()}, s.need(r.kind.family + ":read")
}

func (s *Server) conversationsMembers(p params) (object, *refusal) {
	r, no := s.visible(p["channel"])
	if no != nil {
		return nil, no
	}
	var members []object
	for _, id := range slices.Sorted(maps.Keys(s.users)) {
		if !r.absent[id] && (r.kind != direct || id == r.Name || id == BotUserID) {
			members = append(members, object{"id": id})
		}
	}
	page, no := s.paginate(p, "members", "id", members)
	if no != nil {
		return nil, no
	}
	ids := []any{}
	for _, member := range page["members"].([]object) {
		ids = append(ids, member["id"])
	}
	page["members"] = ids
	return page, s.need(r.kind.family + ":read")
}

func (s *Server) conversationsOpen(p params) (object, *refusal) {
	a := s.users[p["users"]]
	switch {
	case p["users"] == "" || strings.Contains(p["users"], ","):
		return nil, malformed("invalid_arguments", "only a DM with one user is modelled")
	case a == nil:
		return nil, refuse("user_not_found")
	case a.deleted:
		return nil, refuse("user_disabled")
	case a.bot != "":
		return nil, refuse("cannot_dm_bot")
	}
	return object{"channel": object{"id": s.named("D", a.ID, direct).ID}}, nil
}

func (s *Server) usersConversations(p params) (object, *refusal) {
	kinds := []kind{public, private, direct, group}
	types := strings.Split(cmp.Or(p["types"], public.listed), ",")
	for _, name := range types {
		i := slices.IndexFunc(kinds, func(k kind) bool { return k.listed == name })
		if i < 0 {
			return nil, malformed("invalid_types", "%q is no type of conversation", name)
		}
		if no := s.need(kinds[i].family + ":read"); no != nil {
			return nil, no
		}
	}
	var found []object
	for _, r := range s.rooms {
		if !r.absent[BotUserID] && slices.Contains(types, r.kind.listed) && (!r.archived || !p.flag("exclude_archived")) {
			found = append(found, r.wire())
		}
	}
	return s.paginate(p, "channels", "id", found)
}
