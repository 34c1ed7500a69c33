package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/tool"
)

// result is a server's last answer to a call.
type result struct {
	raw   json.RawMessage
	notes []string
}

type content struct {
	Type     string   `json:"type"`
	Text     *string  `json:"text"`
	Data     string   `json:"data"`
	Blob     string   `json:"blob"`
	MIMEType string   `json:"mimeType"`
	URI      string   `json:"uri"`
	Name     string   `json:"name"`
	Resource *content `json:"resource"`
}

type output struct {
	Text  string          `json:"text"`
	JSON  json.RawMessage `json:"json,omitempty"`
	Image artifact.Ref    `json:"image,omitempty"`
}

var outputFields = []string{"text", "json", "image"}

// outcome reads the result of a tool or of a resource.
func (r result) outcome(images artifact.Store) (tool.Outcome, error) {
	var answer struct {
		Content    []content       `json:"content"`
		Contents   []content       `json:"contents"`
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool            `json:"isError"`
	}
	if err := json.Unmarshal(r.raw, &answer); err != nil {
		return tool.Outcome{}, fmt.Errorf("%w: the server's answer cannot be read: %w", tool.ErrCutOff, err)
	}
	var out output
	var texts []string
	for _, c := range slices.Concat(answer.Content, answer.Contents) {
		texts = append(texts, out.take(c, images))
	}
	if len(answer.Structured) > 0 && string(answer.Structured) != "null" {
		if out.JSON = answer.Structured; len(texts) == 0 {
			texts = []string{string(out.JSON)}
		}
	}
	out.Text = strings.Join(append(texts, r.notes...), "\n")
	done, err := tool.Result(out)
	if answer.IsError {
		first, _, _ := strings.Cut(strings.TrimSpace(out.Text), "\n")
		done.Output.Failure = cmp.Or(first, "the server reported an error")
	}
	return done, err
}

// take keeps the first image, and returns c's text or a note of what it is.
func (out *output) take(c content, images artifact.Store) string {
	if c.Resource != nil {
		c = *c.Resource
	}
	words := func(parts ...string) string { return strings.Join(strings.Fields(strings.Join(parts, " ")), " ") }
	what := words(cmp.Or(c.Type, "resource"), c.MIMEType, c.URI)
	switch {
	case c.Text != nil:
		return *c.Text
	case c.Type == "resource_link":
		return "[" + words("resource:", c.URI, c.Name) + "]"
	case c.Type != "image" && !strings.HasPrefix(c.MIMEType, "image/"):
		return "[not shown: " + what + "]"
	}
	err := errors.New("only a result's first image is kept")
	if out.Image == "" {
		if out.Image, err = keepImage(images, cmp.Or(c.Data, c.Blob)); err == nil {
			return "[" + string(out.Image) + "]"
		}
	}
	return fmt.Sprintf("[not shown: %s; %v]", what, err)
}
