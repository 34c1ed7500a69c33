package slacktest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Form is a modal as it was opened.
type Form struct {
	Title, Submit string
	Text          string // what it shows besides its inputs, written as [Message.Text] is
	Fields        []Field

	user string
	view object
}

// Field is one input of a [Form].
type Field struct {
	Label, Hint string
	Type        string   // Slack's name for the element, such as "radio_buttons"
	Values      []string // its text, or the options chosen
	Options     []string // as shown
	Multiline   bool
	Optional    bool

	block any
}

// Field returns the input with this label, or the zero Field.
func (f Form) Field(label string) Field {
	if i := slices.IndexFunc(f.Fields, func(field Field) bool { return field.Label == label }); i >= 0 {
		return f.Fields[i]
	}
	return Field{}
}

func (s *Server) readForm(user string, view object) Form {
	r := reader{users: s.users}
	shown := func(options []any) (texts []string) {
		for _, option := range options {
			texts = append(texts, r.read(member(option, "text")))
		}
		return texts
	}
	form := Form{Title: r.read(view["title"]), Submit: r.read(view["submit"]), Text: r.each(items(view, "blocks"), "\n"), user: user, view: view}
	for _, block := range items(view, "blocks") {
		element := member(block, "element")
		if element == nil {
			continue
		}
		field := Field{
			Label: r.read(member(block, "label")), Hint: r.read(member(block, "hint")), Type: at(element, "type"),
			Values: shown(initialOptions(element)), Options: shown(optionsOf(element)),
			Multiline: member(element, "multiline") == true, Optional: member(block, "optional") == true, block: block,
		}
		if text := at(element, "initial_value"); text != "" {
			field.Values = []string{text}
		}
		form.Fields = append(form.Fields, field)
	}
	return form
}

// OpenForm returns the form that a user has open. It closes when they send it, press a button or run a command.
func (s *Server) OpenForm(user User) (form Form, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	form, open = s.forms[user.ID]
	return form, open
}

// WaitForm waits until a user has a form open.
func (s *Server) WaitForm(user User) (form Form) {
	s.t.Helper()
	s.Until("a form for "+user.Name, func() (open bool) {
		form, open = s.OpenForm(user)
		return open
	})
	return form
}

// Submit has its user send a form, with the values of some fields changed. Fields go by their
// labels and options by their text; no values empty a field. What Slack's client would not send
// fails the test. A form may be sent again, as when its acknowledgement was late.
func (s *Server) Submit(form Form, changes map[string][]string) {
	s.t.Helper()
	state, unused := object{}, maps.Clone(changes)
	for _, field := range form.Fields {
		if values, ok := unused[field.Label]; ok {
			field.Values = values
			delete(unused, field.Label)
		}
		value, err := field.state()
		if err != nil {
			s.t.Errorf("slacktest: the field %q %v", field.Label, err)
			return
		}
		state[at(field.block, "block_id")] = object{at(member(field.block, "element"), "action_id"): value}
	}
	if len(unused) > 0 {
		s.t.Errorf("slacktest: the form %q has no fields %q", form.Title, slices.Sorted(maps.Keys(unused)))
		return
	}
	view := maps.Clone(form.view)
	view["state"] = object{"values": state}
	defer s.change()()
	user := s.users[form.user].User
	s.enqueue(&envelope{kind: Interactive, payload: object{
		"type": "view_submission", "api_app_id": AppID, "trigger_id": s.newTrigger(user),
		"team": object{"id": TeamID}, "user": s.actor(user), "view": view,
	}})
}

// state is the field's values as a view_submission spells them.
func (f Field) state() (object, error) {
	several, text := f.Type == "checkboxes" || f.Type == "multi_static_select", strings.Join(f.Values, "")
	switch {
	case text == "" && !f.Optional:
		return nil, errors.New("is required")
	case len(f.Values) > 1 && !several:
		return nil, errors.New("takes one value")
	case len(f.Options) == 0:
		return f.textState(text)
	}
	options, chosen := optionsOf(member(f.block, "element")), []any{}
	for _, value := range f.Values {
		i := slices.Index(f.Options, value)
		if i < 0 {
			return nil, fmt.Errorf("has no option %q among %q", value, f.Options)
		}
		chosen = append(chosen, options[i])
	}
	if several {
		return object{"type": f.Type, "selected_options": chosen}, nil
	}
	return object{"type": f.Type, "selected_option": append(chosen, nil)[0]}, nil
}

func (f Field) textState(text string) (object, error) {
	switch {
	case utf8.RuneCountInString(text) > maxInput:
		return nil, fmt.Errorf("takes %d characters", maxInput)
	case !f.Multiline && strings.Contains(text, "\n"):
		return nil, errors.New("takes one line")
	case text == "":
		return object{"type": f.Type, "value": nil}, nil
	}
	return object{"type": f.Type, "value": text}, nil
}
