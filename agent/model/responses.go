package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// item is an input or output item of /responses. The library's has no encrypted
// content. It has no id, because an id refers to something stored.
type item struct {
	Type      string     `json:"type,omitempty"`
	Role      Role       `json:"role,omitempty"`
	Content   content    `json:"content,omitempty"`
	Phase     string     `json:"phase,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    string     `json:"output,omitempty"`
	Encrypted string     `json:"encrypted_content,omitempty"`
	Summary   []struct{} `json:"summary,omitzero"` // required on reasoning, even if empty
}

const (
	messageItem   = "message"
	reasoningItem = "reasoning"
	callItem      = "function_call"
	resultItem    = "function_call_output"
)

func (c *Client) openResponses(x *exchange, r round) error {
	request := openai.CreateResponseRequest{
		Model:           c.config.Name,
		Instructions:    r.system,
		Input:           inputItems(r.history),
		Tools:           r.tools,
		ToolChoice:      r.toolChoice,
		MaxOutputTokens: cmp.Or(c.config.MaxCompletionTokens, c.config.MaxTokens),
		Store:           new(false),
		Include:         []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	if effort := c.config.ReasoningEffort; effort != "" {
		request.Reasoning = &openai.ResponseReasoning{Effort: effort}
	}
	_, err := x.library().CreateResponseStream(x.ctx, request)
	return err
}

func inputItems(history []entry) []any {
	items := make([]any, 0, len(history))
	for _, e := range history {
		if e.role == Result {
			items = append(items, item{Type: resultItem, CallID: e.callID, Output: e.text()})
			continue
		}
		for _, encrypted := range e.reasoning.Encrypted {
			items = append(items, item{Type: reasoningItem, Encrypted: encrypted, Summary: []struct{}{}})
		}
		if e.images != nil {
			items = append(items, imageItem(e))
		} else if e.texts != nil {
			items = append(items, item{Role: e.role, Content: content(e.text()), Phase: e.reasoning.Phase})
		}
		for _, c := range e.calls {
			items = append(items, item{Type: callItem, CallID: c.ID, Name: c.Name, Arguments: c.Args})
		}
	}
	return items
}

type responsesEvent struct {
	Type     openai.ResponseStreamEventType `json:"type"`
	Index    int                            `json:"output_index"`
	Delta    string                         `json:"delta"`
	Item     item                           `json:"item"`
	Error    *json.RawMessage               `json:"error"`
	Response struct {
		Error      json.RawMessage                  `json:"error"`
		Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
		Usage      openai.ResponseUsage             `json:"usage"`
	} `json:"response"`
}

// readResponses takes one event of /responses.
func (d *draft) readResponses(event []byte) error {
	var e responsesEvent
	if err := json.Unmarshal(event, &e); err != nil {
		return err
	}
	if e.Error != nil {
		return parseRefusal(0, event)
	}
	switch e.Type {
	case openai.ResponseStreamEventOutputTextDelta, openai.ResponseStreamEventRefusalDelta:
		d.addText(e.Delta)
	case openai.ResponseStreamEventOutputItemAdded:
		if e.Item.Type == callItem {
			d.callAt(e.Index) // nameless until it is done, and so a half call
		} else if text := d.text.visible(); e.Item.Type == messageItem && text != "" && !strings.HasSuffix(text, "\n\n") {
			d.addText("\n\n")
		}
	case openai.ResponseStreamEventOutputItemDone:
		d.addItem(e.Index, e.Item)
	case openai.ResponseStreamEventError:
		return parseRefusal(0, event)
	case openai.ResponseStreamEventFailed:
		return parseRefusal(0, e.Response.Error)
	case openai.ResponseStreamEventCompleted:
		d.ending, d.usage = finished, responsesUsage(e.Response.Usage)
		return errDone
	case openai.ResponseStreamEventIncomplete:
		d.ending, d.usage = atLimit, responsesUsage(e.Response.Usage)
		if e.Response.Incomplete.Reason == "content_filter" {
			d.ending = filtered
		}
		return errDone
	default:
	}
	return nil
}

func (d *draft) addItem(index int, it item) {
	d.size += len(it.CallID) + len(it.Name) + len(it.Arguments) + len(it.Encrypted)
	switch {
	case it.Type == callItem:
		*d.callAt(index) = draftCall{id: it.CallID, name: it.Name, args: []byte(it.Arguments)}
	case it.Type == reasoningItem && it.Encrypted != "":
		d.reasoning.Encrypted = append(d.reasoning.Encrypted, it.Encrypted)
	case it.Type == messageItem:
		d.reasoning.Phase = it.Phase
	}
}

// callAt is the unfinished call at an output index, started if there is none.
func (d *draft) callAt(index int) *draftCall {
	if call := d.byIndex[index]; call == nil || call.name != "" {
		d.startCall(&index)
	}
	return d.byIndex[index]
}

func responsesUsage(u openai.ResponseUsage) Usage {
	usage := Usage{Input: u.InputTokens, Output: u.OutputTokens}
	if u.InputTokensDetails != nil {
		usage.Cached = u.InputTokensDetails.CachedTokens
	}
	return usage
}
