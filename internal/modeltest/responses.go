package modeltest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// sealed starts the encrypted reasoning that the server hands out.
const sealed = "sealed-"

type responsesRequest struct {
	common
	Instructions string `json:"instructions"`
	Input        []struct {
		Type      string            `json:"type"`
		Role      string            `json:"role"`
		Content   content           `json:"content"`
		Phase     string            `json:"phase"`
		CallID    string            `json:"call_id"`
		Name      string            `json:"name"`
		Arguments string            `json:"arguments"`
		Output    string            `json:"output"`
		Encrypted string            `json:"encrypted_content"`
		Summary   []json.RawMessage `json:"summary"`
	} `json:"input"`
	Tools []struct {
		Type string `json:"type"`
		function
	} `json:"tools"`
	Store     *bool    `json:"store"`
	Include   []string `json:"include"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
	MaxOutputTokens uint `json:"max_output_tokens"`
}

func parseResponses(body []byte) (Request, error) {
	r, err := decode[responsesRequest](body)
	if err != nil {
		return Request{}, err
	}
	b := newBuilder(body, r.common, len(r.Tools))
	b.System = r.Instructions
	b.require(r.Store != nil && !*r.Store, "store must be false")
	b.require(slices.Contains(r.Include, "reasoning.encrypted_content"), "include must ask for encrypted reasoning")
	for _, t := range r.Tools {
		b.require(t.Strict != nil, "tool %q leaves strict to its default, which is on", t.Name)
		b.tool(t.Type, t.function)
	}
	for i, item := range r.Input {
		switch item.Type {
		case "", "message":
			b.content(item.Role, item.Content, "input_text", "input_image")
		case "function_call":
			if b.lastRole() != "assistant" {
				b.message("assistant", "")
			}
			b.call(item.CallID, item.Name, item.Arguments)
		case "function_call_output":
			b.result(item.CallID, item.Output)
		case "reasoning":
			b.require(strings.HasPrefix(item.Encrypted, sealed), "the encrypted content of item %d could not be verified", i)
			b.require(item.Summary != nil, "reasoning item %d has no summary", i)
			b.require(i+1 < len(r.Input) && r.Input[i+1].Role != "user", "reasoning item %d lacks its following item", i)
		default:
			b.require(false, "item %d has unknown type %q", i, item.Type)
		}
	}
	return b.finish()
}

func sendResponses(s stream, reply Reply) {
	var output []object
	event := func(kind string, e object) {
		e["type"], e["output_index"] = "response."+kind, len(output)
		s.send(e)
	}
	done := func(item object) {
		event("output_item.done", object{"item": item})
		output = append(output, item)
	}
	id := func(prefix string) string { return fmt.Sprintf("%s_%d_%d", prefix, s.serial, len(output)) }

	s.send(object{"type": "response.created", "response": object{"status": "in_progress", "error": nil}})
	item := object{"type": "reasoning", "id": id("rs"), "summary": []object{}}
	event("output_item.added", object{"item": item})
	item["encrypted_content"] = sealed + id("rs")
	done(item)

	if reply.Text != "" {
		item = object{"type": "message", "id": id("msg"), "role": "assistant", "status": "in_progress", "content": []object{}}
		event("output_item.added", object{"item": item})
		for _, piece := range pieces(reply.Text) {
			event("output_text.delta", object{"item_id": item["id"], "delta": piece})
		}
		item["status"], item["content"] = "completed", []object{{"type": "output_text", "text": reply.Text}}
		done(item)
	}
	if !s.wait(reply.Hold) {
		return
	}
	for i, call := range reply.Calls {
		item = object{"type": "function_call", "id": id("fc"), "call_id": s.callID(i), "name": call.Name, "arguments": "", "status": "in_progress"}
		event("output_item.added", object{"item": item})
		for _, piece := range pieces(call.Args) {
			event("function_call_arguments.delta", object{"item_id": item["id"], "delta": piece})
		}
		item["status"], item["arguments"] = "completed", call.Args
		done(item)
	}
	s.send(object{"type": "response.completed", "response": object{
		"status": "completed", "error": nil, "output": output,
		"usage": object{
			"input_tokens": reply.Usage.Input, "output_tokens": reply.Usage.Output,
			"input_tokens_details": object{"cached_tokens": reply.Usage.Cached},
		},
	}})
}
