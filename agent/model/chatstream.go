package model

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/sashabaranov/go-openai"
)

type chatChunk struct {
	Choices []struct {
		Delta struct {
			Content content    `json:"content"`
			Refusal string     `json:"refusal"`
			Calls   []chatCall `json:"tool_calls"`
			chatReasoning
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *openai.Usage    `json:"usage"`
	Error *json.RawMessage `json:"error"`
}

// content is a string, or the text among Mistral's array of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []openai.ChatMessagePart
	err := json.Unmarshal(data, &parts)
	var text []byte
	for _, part := range parts {
		if part.Type == openai.ChatMessagePartTypeText {
			text = append(text, part.Text...)
		}
	}
	*c = content(text)
	return err
}

// readChat takes one event of a chat completion.
func (d *draft) readChat(event []byte) error {
	var chunk chatChunk
	if err := json.Unmarshal(event, &chunk); err != nil {
		return err
	}
	if u := chunk.Usage; u != nil { // some send running totals, so the last one counts
		d.usage = Usage{Input: u.PromptTokens, Output: u.CompletionTokens}
		if u.PromptTokensDetails != nil {
			d.usage.Cached = u.PromptTokensDetails.CachedTokens
		}
	}
	if chunk.Error != nil {
		return parseRefusal(0, event)
	}
	for _, choice := range chunk.Choices {
		d.size += d.reasoning.add(choice.Delta.chatReasoning)
		d.addText(string(choice.Delta.Content) + choice.Delta.Refusal)
		for _, fragment := range choice.Delta.Calls {
			d.addFragment(fragment)
		}
		d.ending = max(d.ending, chatEnding(choice.FinishReason))
	}
	return nil
}

func chatEnding(reason string) ending {
	switch reason {
	case "", "null":
		return unsaid
	case "length", "model_length", "max_tokens":
		return atLimit
	case "content_filter":
		return filtered
	case "error", "abort", "insufficient_system_resource":
		return aborted
	}
	return finished
}

func (d *draft) addFragment(f chatCall) {
	if d.ending == finished {
		d.ending = unsaid // some say so after every call, which vouches for no later one
	}
	call := d.continued(f)
	if call == nil {
		call = d.startCall(f.Index)
	}
	before := len(call.id) + len(call.name)
	call.id, call.name = cmp.Or(call.id, f.ID), cmp.Or(call.name, f.Function.Name)
	call.args = append(call.args, f.Function.Arguments...)
	if f.Extra != nil && string(f.Extra) != "null" {
		call.extra = f.Extra
	}
	d.size += len(call.id) + len(call.name) - before + len(f.Function.Arguments) + len(f.Extra)
}

// continued is the call that f belongs to, or nil if f starts one. Indexes can
// be missing, negative or reused, and ids missing, empty or repeated.
func (d *draft) continued(f chatCall) *draftCall {
	if f.Index != nil {
		if call := d.byIndex[*f.Index]; call != nil && (f.ID == "" || call.id == "" || f.ID == call.id) {
			return call
		}
		return nil
	}
	if f.Function.Name != "" {
		return nil
	}
	for _, call := range slices.Backward(d.calls) {
		if f.ID == "" || f.ID == call.id {
			return call
		}
	}
	return nil
}
