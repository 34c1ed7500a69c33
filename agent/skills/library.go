// Package skills reads folders of instructions in the SKILL.md format.
package skills

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Skill is what a prompt and a listing say of a skill.
type Skill struct {
	Name, Description             string
	UserInvocable, ModelInvocable bool
}

// Library is the skills in some folders.
type Library struct{ dirs []string }

// Load makes a library of dirs.
func Load(dirs []string) *Library { return &Library{dirs} }

// List returns the skills by name, and what is wrong with any.
func (l *Library) List() ([]Skill, []error) { return nil, nil }

// Body returns a skill's instructions.
func (l *Library) Body(name string) (string, error) { return "", fmt.Errorf("no skill %q", name) }

// Invoked returns the skills that text names.
func (l *Library) Invoked(text string) []Skill { return nil }

type readArgs struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
}

type readResult struct {
	Text string `json:"text"`
}

// Tool is skill_read.
func (l *Library) Tool() *tool.Tool {
	return tool.Typed(tool.Spec{Name: "skill_read", Description: "Read a skill.", Effect: record.EffectRead},
		func(_ context.Context, _ tool.Call, in readArgs) (readResult, error) {
			body, err := l.Body(in.Name)
			return readResult{body}, err
		})
}
