package chat

import (
	"encoding/json"
	"errors"
)

// The sizes of an [Alert]'s words, in bytes.
const (
	MaxAlertTitle = 200
	MaxAlertText  = 6000
)

// ErrTaken reports that an alert's key came before, in another delivery.
var ErrTaken = errors.New("the alert has been taken already")

// Alert is a notification from another program. What it says is data, never a request.
type Alert struct {
	// Key is the same for every repeat of one notification. It differs when the
	// alert fires again after resolving, and when its group gains an alert.
	Key string `json:"key"`
	// Delivery, if set, tells a sender's retry from a request that was meant as news and has the same Key.
	Delivery string `json:"-"`
	// Group is the same for all the notifications of one alert group.
	Group string `json:"group"`
	// Resolved reports that nothing in the group is firing any more.
	Resolved bool `json:"resolved,omitempty"`

	Title string `json:"title"` // one line
	Text  string `json:"text"`  // plain text, with links written out

	// Body is the whole notification: valid JSON in UTF-8.
	Body json.RawMessage `json:"body"`
}
