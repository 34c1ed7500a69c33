package slacktest

import "regexp"

var notInID = regexp.MustCompile(`[^A-Z0-9]`)

// User is an account. Two made with one name are namesakes: their ids differ.
type User struct{ ID, Name string }

type account struct {
	User
	team           string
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
		"deleted": a.deleted, "is_bot": a.bot != "", "is_restricted": a.guest, "is_stranger": false,
	}}, nil
}
