package e2e

import (
	"encoding/json"
	"strings"
)

// company is a stage that others than the usual four can come to.
type company interface {
	// join brings a person to the channel, and returns their id.
	join(name string) string
	// alert has a monitoring bot start the thread.
	alert(text string)
}

func (s step) newcomer() { s.export(strings.ToUpper(s.args[0]), s.stage.(company).join(s.args[0])) }

func (s *slack) join(name string) string {
	s.people[name] = s.Member(name)
	return s.people[name].ID
}

func (s *slack) alert(text string) {
	attachments, _ := json.Marshal([]map[string]string{{"title": text, "fallback": text}})
	s.root = new(s.Alert(s.Bot("pager"), s.channel, string(attachments)))
}
