package model

import (
	"encoding/base64"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

// dataURL holds the image itself, so that no provider has to fetch anything.
func (i Image) dataURL() string {
	if i.Type == "" {
		i.Type = http.DetectContentType(i.Data)
	}
	return "data:" + i.Type + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// chatParts is the content of a message with images, for chat completions.
func chatParts(e entry) []openai.ChatMessagePart {
	parts := []openai.ChatMessagePart{{Type: openai.ChatMessagePartTypeText, Text: e.text()}}
	for _, image := range e.images {
		parts = append(parts, openai.ChatMessagePart{
			Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image.dataURL()},
		})
	}
	return parts
}

// partsItem is a message with images, for /responses.
type partsItem struct {
	Role    Role        `json:"role"`
	Content []inputPart `json:"content"`
}

type inputPart struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	URL    string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func imageItem(e entry) partsItem {
	parts := []inputPart{{Type: "input_text", Text: e.text()}}
	for _, image := range e.images {
		parts = append(parts, inputPart{Type: "input_image", URL: image.dataURL(), Detail: "auto"})
	}
	return partsItem{Role: e.role, Content: parts}
}
