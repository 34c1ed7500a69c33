package model

import (
	"testing"

	"github.com/reprise/reprise/internal/modeltest"
)

var png = Image{Type: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}

func TestImagesReachTheModel(t *testing.T) {
	for _, api := range []API{Chat, Responses} {
		server := modeltest.New(t)
		server.Queue(modeltest.Reply{Text: "a graph", Usage: modeltest.Usage{Input: 900, Cached: 40, Output: 7}})
		c := newClient(t, Config{BaseURL: server.URL(), APIKey: modeltest.Key, Name: modeltest.Other, API: api})
		reply, err := c.Complete(t.Context(), Request{Messages: []Message{
			{Role: User, Images: []Image{png}},
			{Role: Assistant, Text: "And?", Images: []Image{png}},
			{Role: User, Text: "this", Images: []Image{png}},
			{Role: User, Text: "and this", Images: []Image{{Data: png.Data}}},
		}}, nil)
		if err != nil || reply.Usage != (Usage{Input: 900, Cached: 40, Output: 7}) {
			t.Fatalf("%s: %+v, %v", api, reply, err)
		}
		got := server.Requests()[0]
		if m := got.Messages; got.Model != modeltest.Other || m[0].Images != 1 || m[1].Images != 0 || m[2].Images != 2 || m[2].Text != "this\n\nand this" {
			t.Errorf("%s: %s got %+v", api, got.Model, m)
		}
	}
}

func TestRefusedImages(t *testing.T) {
	seeing := Request{Messages: []Message{{Role: User, Images: []Image{png}}}}
	for _, c := range []struct {
		status int
		said   string
		kind   Kind
	}{
		{400, "Invalid content type. image_url is only supported by certain models.", KindNoImages},
		{404, "No endpoints found that support image input", KindNoImages},
		{500, "image input is not supported - hint: you may need to provide the mmproj", KindNoImages},
		{400, "m is not a multimodal model", KindNoImages},
		{400, "messages[0].content must be a string", KindNoImages},
		{413, "Request too large", KindNoImages},
		{400, "The text and images exceed the context length", KindOverflow},
		{401, "No access to images", KindAuth},
		{400, "Unknown revision", KindRejected},
	} {
		p := always(c.status, `{"error":{"message":"`+c.said+`"}}`)
		_, err := connect(t, Config{}, p).Complete(t.Context(), seeing, nil)
		wantError(t, err, c.kind, c.said)
		if len(p.requests) != 1 {
			t.Errorf("%q was tried %d times", c.said, len(p.requests))
		}
	}
	_, err := connect(t, Config{}, always(400, `{"error":"bad schema of read_image"}`)).Complete(t.Context(), hello(), nil)
	wantError(t, err, KindRejected)
}
