package modeltest

import "fmt"

type chatRequest struct {
	common
	Messages []struct {
		Role      string  `json:"role"`
		Content   content `json:"content"`
		CallID    string  `json:"tool_call_id"`
		ToolCalls []struct {
			ID       string `json:"id"`
			Type     string `json:"type"`
			Function struct {
				Name      string `json:"name"`
				Arguments string `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"messages"`
	Tools []struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	} `json:"tools"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           uint   `json:"max_tokens"`
	MaxCompletionTokens uint   `json:"max_completion_tokens"`
	ReasoningEffort     string `json:"reasoning_effort"`
}

func parseChat(body []byte) (Request, error) {
	r, err := decode[chatRequest](body)
	if err != nil {
		return Request{}, err
	}
	b := newBuilder(body, r.common, len(r.Tools))
	b.require(r.Tools == nil || len(r.Tools) > 0, "tools is an empty array")
	b.require(r.StreamOptions.IncludeUsage, "usage is sent only with stream_options.include_usage")
	for _, t := range r.Tools {
		b.tool(t.Type, t.Function)
	}
	for i, m := range r.Messages {
		switch {
		case i == 0 && m.Role == "system":
			b.require(m.Content.text != "", "the system message has no content")
			b.System = m.Content.text
		case m.Role == "tool":
			b.result(m.CallID, m.Content.text)
		default:
			// Mistral and many chat templates insist on this.
			last := b.lastRole()
			b.require((m.Role == "user") == (last == "" || last == "assistant"), "roles must alternate, but %q follows %q", m.Role, last)
			b.content(m.Role, m.Content, "text", "image_url")
			for _, c := range m.ToolCalls {
				b.require(c.Type == "function", "call %q has type %q", c.ID, c.Type)
				b.call(c.ID, c.Function.Name, c.Function.Arguments)
			}
		}
	}
	return b.finish()
}

func sendChat(s stream, reply Reply) {
	chunk := func(choices ...object) object {
		return object{
			"id": fmt.Sprintf("chatcmpl-%d", s.serial), "object": "chat.completion.chunk", "model": s.model,
			"choices": append([]object{}, choices...),
		}
	}
	delta := func(d object) { s.send(chunk(object{"index": 0, "delta": d, "finish_reason": nil})) }

	delta(object{"role": "assistant", "content": ""})
	for _, piece := range pieces(reply.Text) {
		delta(object{"content": piece})
	}
	if !s.wait(reply.Hold) {
		return
	}
	reason := "stop"
	for i, call := range reply.Calls {
		reason = "tool_calls"
		delta(object{"tool_calls": []object{{
			"index": i, "id": s.callID(i), "type": "function", "function": object{"name": call.Name, "arguments": ""},
		}}})
		for _, piece := range pieces(call.Args) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	s.send(chunk(object{"index": 0, "delta": object{}, "finish_reason": reason}))
	last := chunk()
	last["usage"] = object{
		"prompt_tokens": reply.Usage.Input, "completion_tokens": reply.Usage.Output,
		"prompt_tokens_details": object{"cached_tokens": reply.Usage.Cached},
	}
	s.send(last)
	fmt.Fprint(s.w, "data: [DONE]\n\n")
}
