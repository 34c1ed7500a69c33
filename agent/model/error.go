package model

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/sashabaranov/go-openai"
)

// maxQuote is how many characters of a provider's words a message repeats.
const maxQuote = 400

// Kind is the cause of an [Error].
type Kind int

// The kinds.
const (
	KindRejected    Kind = iota // refused for a reason that has no kind of its own
	KindAuth                    // the key is wrong or lacks access
	KindRateLimit               // too many requests, or no credit
	KindOverflow                // the request does not fit the model's context
	KindNoTools                 // the model cannot call tools
	KindUnavailable             // unreachable, failing or silent
	KindCut                     // the reply did not arrive whole
	KindNoImages                // the model cannot see images, or not these
)

// Error is a round that failed.
type Error struct {
	Kind Kind
	// Outage is set if waiting may mend the fault. It is the message without its next step.
	Outage string

	message string
	retries int           // how many are worth making
	wait    time.Duration // asked for by the provider
}

// Error is one line for chat: the cause and the next step. It holds no
// credentials, but may quote the provider, so it is plain text and not markup.
func (e *Error) Error() string { return e.message }

// explain turns whatever ended an attempt into an [*Error].
func (c *Client) explain(err error) error {
	r, refused := errors.AsType[*refusal](err)
	if !refused {
		return c.diagnose(err).failure("", 0)
	}
	d, said := r.diagnose(), ""
	if r.status > http.StatusOK {
		d.cause += fmt.Sprintf(" (HTTP %d)", r.status)
	}
	if quote := c.quote(r.text); quote != "" {
		said = " It said: " + quote
	}
	return d.failure(said, r.wait)
}

func (d diagnosis) failure(said string, wait time.Duration) *Error {
	e := &Error{Kind: d.kind, message: d.cause + ". " + d.next + said, retries: d.retries, wait: wait}
	if d.retries > 0 && (d.kind == KindUnavailable || d.kind == KindRateLimit) {
		e.Outage = d.cause + "." + said
	}
	return e
}

// diagnose names a failure that the provider did not report itself.
func (c *Client) diagnose(err error) diagnosis {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, errSilent):
		return diagnosis{KindUnavailable, fmt.Sprintf("The model sent nothing for %v", c.config.Timeout), "Try again, or raise model.timeout.", 1}
	case errors.Is(err, errEndless):
		return diagnosis{KindUnavailable, "The model took too long to finish its reply", "Try again, or ask for less at once.", 0}
	case errors.Is(err, errTooLarge):
		cause := fmt.Sprintf("The model's reply was over the limit of %d MiB or %d tool calls", maxReply>>20, maxCalls)
		return diagnosis{KindCut, cause, "Ask for less at once.", 0}
	case errors.Is(err, errCallCut):
		return diagnosis{
			KindCut, "The model reached its length limit in the middle of a tool call, so that call and any beside it did not run",
			"Ask for less at once, or raise model.max_tokens or model.max_completion_tokens.", 0,
		}
	case errors.Is(err, errFiltered):
		return diagnosis{KindRejected, "The model provider's content filter stopped the reply", "Reword the request.", 0}
	case errors.Is(err, errVectors):
		return diagnosis{KindRejected, c.config.Name + " did not give one vector for each text", "Check that it is an embedding model.", 0}
	case errors.Is(err, errCut):
		return diagnosis{KindCut, "The model's reply was cut off or garbled on its way here", "Try again.", maxRetries}
	case errors.Is(err, openai.ErrChatCompletionInvalidModel):
		return diagnosis{KindRejected, c.config.Name + " is not a chat model", "Set " + nameSetting + " to one that is.", 0}
	}
	cause := fmt.Sprintf("Could not reach the model at %s: %s", c.address.Host, c.quote(err.Error()))
	if badCertificate {
		return diagnosis{KindUnavailable, cause, "Check " + baseURLSetting + ", or name your own authority in SSL_CERT_FILE.", 0}
	}
	return diagnosis{KindUnavailable, cause, "Check that it is running, and " + baseURLSetting + ".", maxRetries}
}

// quote makes outside text one short line with no credentials.
func (c *Client) quote(text string) string {
	secrets := []string{c.config.APIKey}
	if user := c.address.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		secrets = append(secrets, basic, user.String(), password, user.Username())
	}
	const hidden = "[hidden]"
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, hidden)
		}
	}
	words := strings.FieldsFunc(strings.NewReplacer(pairs...).Replace(text), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r)
	})
	for i, word := range words {
		if strings.Contains(word, "***") { // OpenAI shows both ends of a key
			words[i] = hidden
		}
	}
	line := strings.Join(words, " ")
	if short := fmt.Sprintf("%.*s", maxQuote, line); short != line {
		return short + "…"
	}
	return line
}
