package model

import "encoding/json"

// reasoning is what [Reply.Reasoning] holds. Each provider wants its own form
// back and refuses the others'.
type reasoning struct {
	Provider string `json:"provider,omitempty"`
	chatReasoning
	Think      string                     `json:"think,omitempty"`      // with its tags
	Signatures map[string]json.RawMessage `json:"signatures,omitempty"` // Gemini's extra_content, by call id
	Encrypted  []string                   `json:"encrypted,omitempty"`  // from /responses
	Phase      string                     `json:"phase,omitempty"`      // from /responses
}

// chatReasoning has the same fields in a delta and in the message sent back.
type chatReasoning struct {
	Content growing  `json:"reasoning_content,omitzero"` // DeepSeek, xAI, Z.ai
	Text    growing  `json:"reasoning,omitempty"`        // Groq, Cerebras, Ollama
	Details []detail `json:"reasoning_details,omitempty"`
}

// detail is one of OpenRouter's blocks of reasoning.
type detail struct {
	Type      string  `json:"type"`
	Index     int     `json:"index"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Text      growing `json:"text,omitempty"`
	Summary   growing `json:"summary,omitempty"`
	Data      string  `json:"data,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

// detailOverhead makes even an empty detail count toward maxReply.
const detailOverhead = 64

// growing is a JSON string that can be appended to cheaply.
type growing []byte

func (g growing) MarshalText() ([]byte, error) { return g, nil }

func (g *growing) UnmarshalText(text []byte) error {
	*g = append(growing{}, text...)
	return nil
}

// add merges a delta and returns the number of bytes that it kept.
func (r *chatReasoning) add(delta chatReasoning) int {
	r.Content = append(r.Content, delta.Content...)
	r.Text = append(r.Text, delta.Text...)
	size := len(delta.Content) + len(delta.Text)
	for _, d := range delta.Details {
		size += len(d.Text) + len(d.Summary) + len(d.Data) + len(d.Signature)
		// A signature covers a whole block, so the fragments must be joined again.
		if n := len(r.Details); n > 0 && d.continues(r.Details[n-1]) {
			last := &r.Details[n-1]
			last.Text = append(last.Text, d.Text...)
			last.Summary = append(last.Summary, d.Summary...)
			last.Signature = d.Signature
			continue
		}
		size += detailOverhead + len(d.Type) + len(d.ID) + len(d.Format)
		r.Details = append(r.Details, d)
	}
	return size
}

func (d detail) continues(last detail) bool {
	return d.Type == last.Type && d.Index == last.Index && d.Data == "" && last.Signature == ""
}

func (r *reasoning) sign(callID string, signature json.RawMessage) {
	if signature == nil {
		return
	}
	if r.Signatures == nil {
		r.Signatures = map[string]json.RawMessage{}
	}
	r.Signatures[callID] = signature
}

// seal encodes r as provider's. It returns nil if there is nothing to send back.
func (r reasoning) seal(provider string) json.RawMessage {
	if len(r.Details) > 0 {
		r.Text = nil // the same words again
	}
	if len(r.Content)+len(r.Text)+len(r.Details)+len(r.Think)+len(r.Signatures)+len(r.Encrypted)+len(r.Phase) == 0 {
		return nil
	}
	r.Provider = provider
	sealed, _ := json.Marshal(r) // every part was decoded from JSON
	return sealed
}

// unseal returns the reasoning if provider made it, and otherwise none.
func unseal(sealed json.RawMessage, provider string) reasoning {
	var r reasoning
	if len(sealed) == 0 || json.Unmarshal(sealed, &r) != nil || r.Provider != provider {
		return reasoning{}
	}
	return r
}
