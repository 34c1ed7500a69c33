// Package plan parses, validates and names plans.
package plan

import (
	"encoding/json"
	"errors"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// MaxBytes is the size of the largest plan that [Parse] reads.
const MaxBytes = 1 << 20

// Plan is a valid plan.
type Plan struct {
	Name        string
	Description string
	Inputs      []Input
	Steps       []Step
	Tools       map[record.ToolName]record.Digest
}

// Type is the type of an input.
type Type string

// Input is a value that is given for each run.
type Input struct {
	Name        string
	Type        Type
	Description string
	Default     json.RawMessage // nil if there is none
	Enum        []json.RawMessage
	Pattern     string
}

// StepID names a step within its plan.
type StepID string

// Step is one call of a tool.
type Step struct {
	ID    StepID
	Title string
	Tool  record.ToolName
	Args  json.RawMessage
}

func Parse(source []byte, tools tool.Catalog) (*Plan, error) { return nil, errors.ErrUnsupported }
func Load(normal []byte) (*Plan, error)                      { return nil, errors.ErrUnsupported }
func (p *Plan) Normal() []byte                               { return nil }
func (p *Plan) Digest() record.Digest                        { return record.DigestOf(p.Normal()) }
func (p *Plan) YAML() string                                 { return "" }
func (p *Plan) Bind(typed map[string]string) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}
func (s Step) Needs() []StepID { return nil }
func (s Step) Resolve(inputs json.RawMessage, outputs map[StepID]json.RawMessage) (tool.Args, error) {
	return nil, errors.ErrUnsupported
}
