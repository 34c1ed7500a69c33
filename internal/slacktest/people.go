package slacktest

import "regexp"

var notInID = regexp.MustCompile(`[^A-Z0-9]`)

// User is an account. Two made with one name are namesakes: their ids differ.
type User struct{ ID, Name string }

type account struct {
	User
	team, zone     string
	bot            string // the bot_id, for a program
	guest, deleted bool
}

// Member adds a full member of the workspace. Every account is in every channel until it leaves.
func (s *Server) Member(name string) User { return s.enroll(name, account{team: TeamID}) }

// Guest adds a guest of the workspace.
func (s *Server) Guest(name string) User { return s.enroll(name, account{team: TeamID, guest: true}) }

// External adds someone from another organization who shares channels through Slack Connect.
func (s *Server) External(name string) User { return s.enroll(name, account{team: "T0OTHER"}) }

// Bot adds another app's bot.
func (s *Server) Bot(name string) User { return s.enroll(name, account{team: TeamID, bot: "B"}) }

func (s *Server) enroll(name string, a account) User {
	defer s.change()()
	a.User = User{ID: s.newID("U", name), Name: name}
	if a.bot != "" {
		a.bot += a.ID[1:]
	}
	s.users[a.ID] = &a
	return a.User
}

// Deactivate closes an account.
func (s *Server) Deactivate(user User) {
	defer s.change()()
	s.users[user.ID].deleted = true
}

// SetZone gives an account a time zone, such as "Europe/Oslo".
func (s *Server) SetZone(user User, zone string) {
	defer s.change()()
	s.users[user.ID].zone = zone
}

// Group is a user group.
type Group struct{ ID, Name string }

// Group adds a user group.
func (s *Server) Group(name string, members ...User) Group {
	s.mu.Lock()
	g := Group{ID: s.newID("S", name), Name: name}
	s.mu.Unlock()
	s.SetMembers(g, members...)
	return g
}

// SetMembers replaces the members of a user group, and enables it.
func (s *Server) SetMembers(g Group, members ...User) {
	defer s.change()()
	s.groups[g.ID] = []string{}
	for _, user := range members {
		s.groups[g.ID] = append(s.groups[g.ID], user.ID)
	}
}

// Disable disables a user group. Slack deletes none.
func (s *Server) Disable(g Group) {
	defer s.change()()
	delete(s.groups, g.ID)
}

func (s *Server) groupMembers(p params) (object, *refusal) {
	members, ok := s.groups[p["usergroup"]]
	if !ok {
		return nil, refuse("no_such_subteam")
	}
	return object{"users": members}, nil
}

func (s *Server) authTest(params) (object, *refusal) {
	return object{"team": "Test", "team_id": TeamID, "user": botName, "user_id": BotUserID, "bot_id": BotID}, nil
}

func (s *Server) usersInfo(p params) (object, *refusal) {
	a, ok := s.users[p["user"]]
	if !ok {
		return nil, refuse("user_not_found")
	}
	return object{"user": object{
		"id": a.ID, "team_id": a.team, "name": a.Name, "real_name": a.Name, "profile": object{"display_name": a.Name},
		"deleted": a.deleted, "is_bot": a.bot != "", "is_restricted": a.guest, "is_stranger": false, "tz": a.zone,
	}}, nil
}
