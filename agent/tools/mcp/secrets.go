package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
)

const (
	minSecret = 8 // bytes of a value that may be a credential
	hidden    = "[hidden]"
)

// secrets fills in one server's credentials, and keeps them out of what is said about it.
type secrets struct {
	server string
	vault  Vault
	tokens func() []string // nil without OAuth

	mu    sync.Mutex
	masks map[string]string // by value
	given []string          // the values that came from the vault
}

func newSecrets(config Config, vault Vault) *secrets {
	s := &secrets{server: config.Name, vault: vault, masks: map[string]string{}}
	if address, err := url.Parse(config.URL); err == nil { // some services put a key in the address
		s.note(address.EscapedPath(), "/…")
		s.note(address.RawQuery, "…")
		for _, values := range address.Query() {
			s.note(values[0], hidden)
		}
	}
	return s
}

func (s *secrets) note(value, mask string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) >= minSecret {
		s.masks[value] = mask
	}
}

func (s *secrets) give(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value != "" && !slices.Contains(s.given, value) {
		s.given = append(s.given, value)
	}
}

// held lists the vault's secrets that the server has been given.
func (s *secrets) held() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.given)
}

// fill replaces the placeholders in text one at a time, to learn each value.
func (s *secrets) fill(ctx context.Context, name, text string) (_ string, err error) {
	filled := tool.Placeholder.ReplaceAllStringFunc(text, func(placeholder string) (value string) {
		if s.vault == nil {
			err = errors.New("there is no vault")
		} else if err == nil {
			value, err = s.vault.Fill(ctx, s.server, placeholder)
			s.note(value, "$"+name)
			s.give(value)
		}
		return value
	})
	if err != nil {
		return "", fmt.Errorf("fill in %s: %w", name, err)
	}
	s.note(filled, "$"+name)
	if _, credential, ok := strings.Cut(filled, " "); ok { // as after Bearer
		s.note(credential, "$"+name)
	}
	return filled, nil
}

func (s *secrets) fillAll(ctx context.Context, texts map[string]string) (filled map[string]string, err error) {
	filled = make(map[string]string, len(texts))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if filled[name], err = s.fill(ctx, name, texts[name]); err != nil {
			return nil, err
		}
	}
	return filled, nil
}

// withoutTokens hides OAuth tokens, which nothing outside the pool knows. It
// leaves the other values, since a result may well hold a variable's path or a header's tenant.
func (s *secrets) withoutTokens(text string) string {
	if s.tokens != nil {
		for _, token := range s.tokens() {
			if len(token) >= minSecret {
				text = strings.ReplaceAll(text, token, hidden)
			}
		}
	}
	return text
}

// scrub returns err with every value that may be a credential hidden.
func (s *secrets) scrub(err error) error {
	if err == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s.masks), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, s.masks[value])
	}
	return &scrubbedError{vault.MaskShort(strings.NewReplacer(pairs...).Replace(s.withoutTokens(err.Error())), s.given), err}
}

type scrubbedError struct {
	text  string
	cause error
}

func (e *scrubbedError) Error() string { return e.text }
func (e *scrubbedError) Unwrap() error { return e.cause }
