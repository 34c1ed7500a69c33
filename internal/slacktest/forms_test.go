package slacktest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func plain(n int) string { return `{"type":"plain_text","text":"` + strings.Repeat("é", n) + `"}` }

func modal(blocks string) string {
	return `{"type":"modal","title":` + plain(1) + `,"submit":` + plain(1) + `,"blocks":[` + blocks + `]}`
}

func input(kind, more string) string {
	return modal(`{"type":"input","block_id":"b","label":` + plain(1) + `,"element":{"type":"` + kind + `","action_id":"a"` + more + `}}`)
}

func options(n int) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf(`{"text":%s,"value":"%d"}`, plain(i%75+1), i))
	}
	return `,"options":[` + strings.Join(all, ",") + `]`
}

func (s *Server) triggerFor(user User) string {
	defer s.change()()
	return s.newTrigger(user)
}

func TestModalLimits(t *testing.T) {
	const divider = `{"type":"divider"}`
	with := func(old, replacement string) string { return strings.Replace(modal(divider), old, replacement, 1) }
	for name, test := range map[string]struct {
		most int
		view func(n int) string
	}{
		"title":    {24, func(n int) string { return with(plain(1), plain(n)) }},
		"metadata": {3000, func(n int) string { return with("{", `{"private_metadata":"`+strings.Repeat("é", n)+`",`) }},
		"blocks":   {100, func(n int) string { return modal(strings.Repeat(divider+",", n-1) + divider) }},
		"bytes":    {maxView, func(n int) string { return with("{", "{"+strings.Repeat(" ", n-len(modal(divider)))) }},
		"text":     {3000, func(n int) string { return input("plain_text_input", `,"initial_value":"`+strings.Repeat("é", n)+`"`) }},
		"radio":    {10, func(n int) string { return input("radio_buttons", options(n)) }},
		"boxes":    {10, func(n int) string { return input("checkboxes", options(n)) }},
		"select":   {100, func(n int) string { return input("static_select", options(n)) }},
		"option":   {75, func(n int) string { return input("checkboxes", `,"options":[{"value":"v","text":`+plain(n)+`}]`) }},
		"initial": {1, func(n int) string {
			return input("radio_buttons", options(1)+`,"initial_option":{"value":"0","text":`+plain(n)+`}`)
		}},
		"submit": {0, func(n int) string { return strings.Replace(input("plain_text_input", ""), `"submit"`, `"close"`, n) }},
	} {
		t.Run(name, func(t *testing.T) {
			watched := &spy{TB: t}
			s := New(watched, Options{})
			for n, ok := test.most, true; n <= test.most+1; n, ok = n+1, false {
				reply, _ := request(t, s, "views.open", "trigger_id", s.triggerFor(s.Member("alice")), "view", test.view(n))
				if reply.Get("ok").Bool() != ok || watched.failed() == ok {
					t.Errorf("at %d: got %.80s, and failed the test: %v", n, reply.Raw, watched.failed())
				}
			}
		})
	}
}

func TestTriggerOpensOneFormInTime(t *testing.T) {
	s := New(&spy{TB: t}, Options{})
	alice, bob := s.Member("alice"), s.Member("bob")
	fresh, old := s.triggerFor(alice), s.triggerFor(bob)
	s.triggers[old].issued = time.Now().Add(-triggerLife - time.Millisecond)
	for _, test := range [][2]string{{fresh, ""}, {fresh, "exchanged_trigger_id"}, {old, "expired_trigger_id"}, {"other", "invalid_trigger_id"}} {
		if reply, _ := request(t, s, "views.open", "trigger_id", test[0], "view", input("plain_text_input", "")); reply.Get("error").Str != test[1] {
			t.Errorf("got %s, want %q", reply.Raw, test[1])
		}
	}
	if _, open := s.OpenForm(bob); open || len(s.WaitForm(alice).Fields) != 1 {
		t.Error("the form is not alice's alone")
	}
}

func TestSubmitSendsOnlyWhatAClientWould(t *testing.T) {
	for want, test := range map[string]struct {
		view    string
		changes map[string][]string
	}{
		"is required":     {input("plain_text_input", ""), nil},
		"one line":        {input("plain_text_input", ""), map[string][]string{"é": {"a\nb"}}},
		"3000 characters": {input("plain_text_input", ""), map[string][]string{"é": {strings.Repeat("x", 3001)}}},
		"one value":       {input("radio_buttons", options(2)), map[string][]string{"é": {"é", "éé"}}},
		"no option":       {input("checkboxes", options(2)), map[string][]string{"é": {"other"}}},
		"no fields":       {input("checkboxes", options(2)), map[string][]string{"é": {"é"}, "other": nil}},
	} {
		watched := &spy{TB: t}
		s := New(watched, Options{})
		alice := s.Member("alice")
		request(t, s, "views.open", "trigger_id", s.triggerFor(alice), "view", test.view)
		s.Submit(s.WaitForm(alice), test.changes)
		if !strings.Contains(fmt.Sprint(watched.failures), want) || s.Unacked() > 0 {
			t.Errorf("got %q, want %q", watched.failures, want)
		}
	}
}
