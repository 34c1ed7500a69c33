package model

import (
	"bytes"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// chatMessage is [openai.ChatCompletionMessage] with room for reasoning.
type chatMessage struct {
	Role    string     `json:"role"`
	Content any        `json:"content,omitempty"` // text, or parts
	Calls   []chatCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

// chatCall is a call in a request, or a fragment of one in a stream.
type chatCall struct {
	openai.ToolCall
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (c *Client) openChat(x *exchange, r round) error {
	var messages bytes.Buffer
	encoder := json.NewEncoder(&messages)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(chatMessages(r)); err != nil {
		return err
	}
	x.messages = bytes.TrimSpace(messages.Bytes())
	_, err := x.library().CreateChatCompletionStream(x.ctx, c.config.chatRequest(r.tools, r.toolChoice))
	return err
}

// chatRequest is a request but for its messages.
func (c *Config) chatRequest(tools []openai.Tool, toolChoice any) openai.ChatCompletionRequest {
	return openai.ChatCompletionRequest{
		Model:               c.Name,
		Tools:               tools,
		ToolChoice:          toolChoice,
		MaxTokens:           c.MaxTokens, //nolint:staticcheck // Ollama reads no other
		MaxCompletionTokens: c.MaxCompletionTokens,
		ReasoningEffort:     c.ReasoningEffort,
		StreamOptions:       &openai.StreamOptions{IncludeUsage: true},
	}
}

func chatMessages(r round) []chatMessage {
	messages := make([]chatMessage, 0, len(r.history)+1)
	if r.system != "" {
		messages = append(messages, chatMessage{Role: openai.ChatMessageRoleSystem, Content: r.system})
	}
	// Once DeepSeek has sent reasoning_content, it wants the field on the assistant's later messages.
	var blank growing
	for i, e := range r.history {
		if e.role == User && i > 0 && r.history[i-1].role == Result { // Mistral refuses this order
			messages = append(messages, chatMessage{
				Role: string(Assistant), Content: noAnswer, chatReasoning: chatReasoning{Content: blank},
			})
		}
		m := chatMessage{Role: string(e.role), CallID: e.callID, chatReasoning: e.reasoning.chatReasoning}
		if m.chatReasoning.Content != nil {
			blank = growing{}
		} else if e.role == Assistant {
			m.chatReasoning.Content = blank
		}
		switch {
		case e.images != nil:
			m.Content = chatParts(e)
		case e.calls == nil:
			m.Content = e.text()
		case e.reasoning.Think != "" || e.texts != nil:
			m.Content = e.reasoning.Think + e.text()
		}
		for _, c := range e.calls {
			m.Calls = append(m.Calls, chatCall{Extra: c.signature, ToolCall: openai.ToolCall{
				ID: c.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: c.Name, Arguments: c.Args},
			}})
		}
		messages = append(messages, m)
	}
	return messages
}
