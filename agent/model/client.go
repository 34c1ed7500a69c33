package model

import (
	"context"
	"errors"
	"time"
)

// API is a wire protocol. The zero value chooses one by the model's name.
type API string

// The protocols.
const (
	Chat      API = "chat"
	Responses API = "responses"
)

// Config says which model to use and how to reach it.
type Config struct {
	BaseURL, APIKey, Name          string
	API                            API
	AzureAPIVersion                string
	ReasoningEffort                string
	MaxTokens, MaxCompletionTokens int
	Timeout                        time.Duration
}

// Client talks to one model.
type Client struct{}

// New checks cfg and returns a client.
func New(Config) (*Client, error) { return &Client{}, nil }

// Complete runs one round.
func (c *Client) Complete(context.Context, Request, func(soFar string)) (Reply, error) {
	return Reply{}, errors.ErrUnsupported
}
