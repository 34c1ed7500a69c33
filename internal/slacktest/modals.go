package slacktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"
)

const (
	triggerLife = 3 * time.Second
	maxInput    = 3000    // characters
	maxView     = 250_000 // bytes
)

// Block Kit as modals may use it. Where Slack's documents differ, the lower limit holds.
var (
	option = fields{"text": plainText(75), "value": chars(75)}.check
	groups = list(100, fields{"label": plainText(75), "options": list(100, option)}.check)

	inputElement = types{
		"plain_text_input":    {"action_id": identifier, "initial_value?": chars(maxInput), "multiline?": boolean},
		"radio_buttons":       {"action_id": identifier, "options": list(10, option), "initial_option?": option},
		"checkboxes":          {"action_id": identifier, "options": list(10, option), "initial_options?": list(10, option)},
		"static_select":       {"action_id": identifier, "options?": list(100, option), "option_groups?": groups, "initial_option?": option},
		"multi_static_select": {"action_id": identifier, "options?": list(100, option), "option_groups?": groups, "initial_options?": list(unlimited, option)},
	}

	modalView = types{"modal": {
		"title": plainText(24), "submit?": plainText(24), "close?": plainText(24),
		"callback_id?": identifier, "private_metadata?": chars(3000),
		"blocks": list(100, types{
			"context": blockTypes["context"], "divider": blockTypes["divider"], "header": blockTypes["header"],
			"rich_text": richText, "section": blockTypes["section"],
			"input": {"block_id": identifier, "label": plainText(2000), "hint?": plainText(2000), "optional?": boolean, "element": inputElement.check},
		}.check),
	}}
)

// trigger is the right to open one modal for a user.
type trigger struct {
	user   string
	issued time.Time
	used   bool
}

// newTrigger also closes the user's form, which would have covered what they pressed or typed in.
func (s *Server) newTrigger(user User) string {
	id := s.newID("trigger", "")
	s.triggers[id] = &trigger{user: user.ID, issued: time.Now()}
	delete(s.forms, user.ID)
	return id
}

func (s *Server) viewsOpen(p params) (object, *refusal) {
	var view object
	if err := json.Unmarshal([]byte(p["view"]), &view); err != nil {
		return nil, malformed("invalid_arguments", "view: %v", err)
	}
	if err := checkModal(view); err != nil {
		return nil, malformed("invalid_arguments", "view%v", err)
	}
	t := s.triggers[p["trigger_id"]]
	switch {
	case len(p["view"]) > maxView:
		return nil, malformed("view_too_large", "%d bytes", len(p["view"]))
	case t == nil:
		return nil, malformed("invalid_trigger_id", "Slack gave out no such trigger")
	case t.used:
		return nil, malformed("exchanged_trigger_id", "a trigger works once")
	case time.Since(t.issued) > triggerLife:
		return nil, refuse("expired_trigger_id")
	}
	t.used = true
	maps.Copy(view, object{"id": s.newID("V", ""), "team_id": TeamID, "app_id": AppID, "bot_id": BotID})
	s.forms[t.user] = s.readForm(t.user, view)
	return object{"view": view}, nil
}

func checkModal(view object) error {
	if err := modalView.check(view); err != nil {
		return err
	}
	blocks := items(view, "blocks")
	if err := checkTogether(blocks); err != nil {
		return fmt.Errorf(".blocks: %w", err)
	}
	for i, block := range blocks {
		if at(block, "type") != "input" {
			continue
		}
		if view["submit"] == nil {
			return errors.New(".submit: missing, though there are inputs")
		}
		if err := checkOptions(member(block, "element")); err != nil {
			return fmt.Errorf(".blocks[%d].element: %w", i, err)
		}
	}
	return nil
}

func checkOptions(element any) error {
	if at(element, "type") != "plain_text_input" && (member(element, "options") == nil) == (member(element, "option_groups") == nil) {
		return errors.New("it needs either options or option_groups")
	}
	options := optionsOf(element)
	for _, initial := range initialOptions(element) {
		if !slices.ContainsFunc(options, func(o any) bool { return reflect.DeepEqual(o, initial) }) {
			return errors.New("an initial option is not exactly one of the options")
		}
	}
	return unique(options, "value")
}

func optionsOf(element any) []any {
	options := slices.Clone(items(element, "options"))
	for _, group := range items(element, "option_groups") {
		options = append(options, items(group, "options")...)
	}
	return options
}

func initialOptions(element any) []any {
	if one := member(element, "initial_option"); one != nil {
		return []any{one}
	}
	return items(element, "initial_options")
}
