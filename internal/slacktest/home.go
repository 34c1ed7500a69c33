package slacktest

import (
	"encoding/json"
	"slices"
)

var homeView = types{"home": {
	"callback_id?": identifier, "private_metadata?": chars(3000),
	"blocks": list(100, types{
		"context": blockTypes["context"], "divider": blockTypes["divider"], "header": blockTypes["header"],
		"rich_text": richText, "section": blockTypes["section"],
	}.check),
}}

// OpenHome has a user open the app's Home tab, waits for the bot to fill it,
// and returns what it shows: the Text, Links, Pings and Blocks of a message.
func (s *Server) OpenHome(user User) (shown Message) {
	s.t.Helper()
	if !s.app.Home || !slices.Contains(s.app.Events, "app_home_opened") {
		s.t.Fatal("slacktest: the app has no Home tab, or does not hear app_home_opened")
	}
	before := s.openTab(user, "home")
	s.Until("the Home tab of "+user.Name, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		views := s.homes[user.ID][before:]
		if len(views) > 0 {
			shown = views[len(views)-1]
		}
		return len(views) > 0
	})
	return shown
}

// OpenMessages has a user open the app's Messages tab, which Slack announces as it does the Home tab.
func (s *Server) OpenMessages(user User) { s.openTab(user, "messages") }

// openTab returns how many views the user has been given so far.
func (s *Server) openTab(user User, tab string) int {
	defer s.change()()
	if slices.Contains(s.app.Events, "app_home_opened") {
		s.callback("", object{
			"type": "app_home_opened", "tab": tab, "user": user.ID, "channel": s.named("D", user.ID, direct).ID, "event_ts": s.newTS(),
		})
	}
	return len(s.homes[user.ID])
}

func (s *Server) viewsPublish(p params) (object, *refusal) {
	var view object
	if err := json.Unmarshal([]byte(p["view"]), &view); err != nil {
		return nil, malformed("invalid_arguments", "view: %v", err)
	}
	if err := homeView.check(view); err != nil {
		return nil, malformed("invalid_arguments", "view%v", err)
	}
	user, blocks := p["user_id"], items(view, "blocks")
	switch err := checkTogether(blocks); {
	case err != nil:
		return nil, malformed("invalid_arguments", "view.blocks: %v", err)
	case len(p["view"]) > maxView:
		return nil, malformed("view_too_large", "%d bytes", len(p["view"]))
	case s.users[user] == nil:
		return nil, malformed("invalid_arguments", "there is no user %q", user)
	case !s.app.Home:
		return nil, refuse("not_enabled")
	}
	r := reader{users: s.users}
	shown := Message{User: BotUserID, Only: user, Text: r.each(blocks, "\n")}
	shown.Links, shown.Pings = r.links, r.pings
	shown.Blocks, _ = json.Marshal(blocks) // they were read from JSON
	s.homes[user] = append(s.homes[user], shown)
	view["id"] = s.newID("V", "")
	return object{"view": view}, nil
}
