package turn

import (
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/skills"
	"github.com/reprise/reprise/storage/record"
)

// Selected lists a conversation's skills.
func (ts *Turns) Selected(c record.Conversation) []skills.Skill {
	all, _ := ts.Skills.List() // !skills tells of those that do not load
	return slices.DeleteFunc(slices.Clone(all), func(s skills.Skill) bool { return !c.Skills.Has(s.Name, true) })
}

// Brief adds to text the skills that it invokes and the given ones, and returns all their names.
func (ts *Turns) Brief(c record.Conversation, text string, names []string) (string, []string) {
	for _, skill := range ts.Skills.Invoked(text) {
		if c.Skills.Has(skill.Name, true) && !slices.Contains(names, skill.Name) {
			names = append(slices.Clip(names), skill.Name)
		}
	}
	for _, name := range names {
		body, err := ts.Skills.Body(name)
		if err != nil {
			body = "It could not be read. Say so."
		}
		text += fmt.Sprintf("\n\nFollow the skill %s:\n%s", name, ts.Gate.Scrubber.Text(body))
	}
	return text, names
}
