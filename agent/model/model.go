// Package model talks to language models through OpenAI-compatible APIs.
package model

import "encoding/json"

// Request is one round's input.
type Request struct {
	System   string
	Messages []Message // each call is followed at once by its result
	Tools    []Tool
	// NoCalls asks for text only. Tools stay in the request, so that caches still hit.
	NoCalls bool
}

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// Message is one entry of the history.
type Message struct {
	Role      Role
	Text      string
	Images    []Image         // User only
	Calls     []Call          // Assistant only
	Reasoning json.RawMessage // Assistant only: [Reply.Reasoning], unchanged
	CallID    string          // Result only
}

// Image is a picture for a model that sees.
type Image struct {
	Type string // a media type, such as image/png; if empty, it is worked out from Data
	Data []byte
}

// Tool is a tool as the model sees it.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
	// Bare leaves out of the schema its descriptions, and that a value may be null.
	Bare bool
}

// Call is a whole tool call. Its ID is never empty.
type Call struct {
	ID, Name string
	// Args is what the model wrote, "{}" for nothing. It need not be valid JSON.
	Args string
}

// Reply is one round's output.
type Reply struct {
	Text  string
	Calls []Call
	// Reasoning is opaque. It is sent back only to the provider that made it.
	Reasoning json.RawMessage
	// Truncated reports that the text stopped at the provider's length limit.
	Truncated bool
	Usage     Usage
}

// Usage counts one round's tokens.
type Usage struct{ Input, Cached, Output int }
