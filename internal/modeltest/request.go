package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxTools  = 128
	maxCallID = 40
)

var validName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// Request is a valid request, the same for both protocols.
type Request struct {
	Body     []byte
	Model    string // [Name] or [Other]
	System   string
	Messages []Message // never empty; without the system prompt
	Tools    []string  // names, in the order sent
	NoCalls  bool      // tool_choice is "none"
}

// Message is one entry of a request's history.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Images int
	Calls  []Call
}

// common holds the fields that both protocols have.
type common struct {
	Model      string `json:"model"`
	Stream     bool   `json:"stream"`
	ToolChoice string `json:"tool_choice"`
}

// function is a tool's definition.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      *bool           `json:"strict"`
}

// decode refuses unknown fields, as OpenAI does.
func decode[T any](body []byte) (T, error) {
	var v T
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&v)
	return v, err
}

// builder checks a request while it collects it.
type builder struct {
	Request
	ids    map[string]bool
	open   []string // calls that have no result yet
	faults []error
}

func newBuilder(body []byte, c common, tools int) *builder {
	b := &builder{Request: Request{Body: body, Model: c.Model, NoCalls: c.ToolChoice == "none"}, ids: map[string]bool{}}
	b.require(c.Model != "", "model is missing")
	b.require(c.Stream, "only streamed requests are served")
	b.require(tools <= maxTools, "%d tools, but at most %d are allowed", tools, maxTools)
	b.require(c.ToolChoice == "" || tools > 0, "tool_choice is only allowed with tools")
	b.require(slices.Contains([]string{"", "none", "auto", "required"}, c.ToolChoice), "unknown tool_choice %q", c.ToolChoice)
	return b
}

func (b *builder) require(ok bool, format string, args ...any) {
	if !ok {
		b.faults = append(b.faults, fmt.Errorf(format, args...))
	}
}

func (b *builder) tool(kind string, f function) {
	b.require(kind == "function", "tool %q has type %q", f.Name, kind)
	b.require(validName.MatchString(f.Name), "tool name %q does not match %s", f.Name, validName)
	b.require(!slices.Contains(b.Tools, f.Name), "tool %q is defined twice", f.Name)
	err := checkSchema(f.Parameters)
	b.require(err == nil, "schema of tool %q: %w", f.Name, err)
	b.Tools = append(b.Tools, f.Name)
}

func (b *builder) lastRole() string {
	if len(b.Messages) == 0 {
		return ""
	}
	return b.Messages[len(b.Messages)-1].Role
}

// message starts a user or assistant message.
func (b *builder) message(role, text string) {
	b.require(role == "user" || role == "assistant", "role %q is not allowed at message %d", role, len(b.Messages))
	b.requireResults()
	b.Messages = append(b.Messages, Message{Role: role, Text: text})
}

// content starts a message of text or of parts, whose types each protocol names in its own way.
func (b *builder) content(role string, c content, textType, imageType string) {
	b.message(role, c.text)
	last := &b.Messages[len(b.Messages)-1]
	for _, p := range c.parts {
		if p.Type == textType {
			last.Text += p.Text
			continue
		}
		b.require(p.Type == imageType, "unknown content type %q", p.Type)
		b.require(role == "user", "an image is in a %s message", role)
		err := p.checkImage()
		b.require(err == nil, "image %d of message %d: %w", last.Images, len(b.Messages)-1, err)
		last.Images++
	}
}

// call adds a call to the last message, which is the assistant's.
func (b *builder) call(id, name, args string) {
	b.require(id != "" && len(id) <= maxCallID, "call id %q must have 1 to %d characters", id, maxCallID)
	b.require(!b.ids[id], "call id %q is used twice", id)
	b.require(validName.MatchString(name), "call name %q does not match %s", name, validName)
	var fields map[string]json.RawMessage
	b.require(json.Unmarshal([]byte(args), &fields) == nil && fields != nil, "arguments of call %q are not a JSON object", id)
	b.ids[id], b.open = true, append(b.open, id)
	last := &b.Messages[len(b.Messages)-1]
	b.require(last.Role == "assistant", "call %q is in a %s message", id, last.Role)
	last.Calls = append(last.Calls, Call{Name: name, Args: args})
}

func (b *builder) result(id, text string) {
	b.require(slices.Contains(b.open, id), "result %q answers no open call", id)
	b.open = slices.DeleteFunc(b.open, func(open string) bool { return open == id })
	b.Messages = append(b.Messages, Message{Role: "tool", Text: text})
}

func (b *builder) requireResults() {
	b.require(len(b.open) == 0, "calls %q are not followed by their results", b.open)
	b.open = nil
}

func (b *builder) finish() (Request, error) {
	b.requireResults()
	b.require(len(b.Messages) > 0, "there are no messages")
	for i, m := range b.Messages {
		b.require(strings.TrimSpace(m.Text) != "" || len(m.Calls) > 0, "message %d (%s) has no content", i, m.Role)
	}
	return b.Request, errors.Join(b.faults...)
}
