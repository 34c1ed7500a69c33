package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
)

const maxImage = 20 << 20

var imageURL = regexp.MustCompile(`^data:(image/(?:png|jpeg|gif|webp));base64,`)

// content is a message's text, or its parts.
type content struct {
	text  string
	parts []part
}

type part struct {
	Type   string          `json:"type"`
	Text   string          `json:"text"`
	URL    json.RawMessage `json:"image_url"` // an object in chat completions, a string in /responses
	Detail string          `json:"detail"`
}

func (c *content) UnmarshalJSON(data []byte) (err error) {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	c.parts, err = decode[[]part](data)
	return err
}

func (p part) checkImage() error {
	var image struct {
		URL string `json:"url"`
	}
	var into any = &image
	if p.Type == "input_image" {
		into = &image.URL
	}
	if err := json.Unmarshal(p.URL, into); err != nil {
		return err
	}
	head := imageURL.FindStringSubmatch(image.URL)
	if head == nil {
		return errors.New("not a data URL of a PNG, JPEG, GIF or WebP")
	}
	data, err := base64.StdEncoding.DecodeString(image.URL[len(head[0]):])
	if err != nil {
		return err
	}
	if len(data) > maxImage {
		return fmt.Errorf("over %d MiB", maxImage>>20)
	}
	if is := http.DetectContentType(data); is != head[1] {
		return fmt.Errorf("said to be %s, but is %s", head[1], is)
	}
	return nil
}
