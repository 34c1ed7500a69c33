package model

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// refusal is an error as a provider reported it. Its text may quote the key, so
// it leaves the package only through [Client.explain].
type refusal struct {
	status int    // 0 inside a stream that gave none; 200 for a body that is no stream
	text   string // the provider's words
	codes  string // its code and type
	wait   time.Duration
	images bool // the request had some
}

func (r *refusal) Error() string { return fmt.Sprintf("refused with status %d", r.status) }

// parseRefusal reads an error body or event. Providers agree on no shape.
func parseRefusal(status int, body []byte) *refusal {
	root := gjson.ParseBytes(body[:min(len(body), maxErrorBody)])
	if root.IsArray() { // Gemini
		root = root.Get("0")
	}
	e := root.Get("error")
	if !e.IsObject() {
		e = root
	}
	r := &refusal{status: status, codes: e.Get("code").String() + " " + e.Get("type").String()}
	r.text = cmp.Or(e.Get("message").String(), e.Get("detail").String(), e.Get("error").String())
	if status == http.StatusOK && root.Get("error").String() != "" {
		r.status = 0
	}
	if r.status == 0 {
		r.status = int(cmp.Or(e.Get("status_code").Int(), e.Get("code").Int()))
		if r.status < http.StatusBadRequest || r.status > 599 {
			r.status = 0
		}
	}
	if upstream := e.Get("metadata.raw").String(); upstream != "" { // OpenRouter
		r.text += ": " + upstream
	}
	if text := strings.TrimSpace(string(body)); r.text == "" && !strings.HasPrefix(text, "<") {
		r.text = text // plain text or unknown JSON helps; a web page does not
	}
	return r
}

// says reports whether the provider's words or codes hold any of the phrases.
func (r *refusal) says(phrases ...string) bool {
	said := strings.ToLower(r.codes + " " + r.text)
	for _, phrase := range phrases {
		if strings.Contains(said, phrase) {
			return true
		}
	}
	return false
}

// diagnosis is what a refusal means for the person who asked.
type diagnosis struct {
	kind        Kind
	cause, next string
	retries     int
}

// diagnose goes by words before status where a status misleads: a bad key can
// be a 400, and a permanent fault a 500.
func (r *refusal) diagnose() diagnosis {
	switch {
	case r.status == http.StatusPaymentRequired || r.says("insufficient_quota"):
		return diagnosis{KindRateLimit, "The account with the model provider is out of credit", "Ask an admin to check its billing.", 0}
	case r.status == http.StatusTooManyRequests || (r.status == 0 && r.says("rate_limit", "too_many_requests")):
		return diagnosis{KindRateLimit, "The model provider is limiting the rate of requests", r.tryAgain(), maxRetries}
	case r.images && r.aboutImages():
		return diagnosis{KindNoImages, "This model did not accept the images", "Use a model that sees, send a smaller PNG or JPEG, or describe it in words.", 0}
	case r.status == http.StatusRequestEntityTooLarge || r.says("context length", "context_length", "context size", "context window",
		"prompt is too long", "prompt too long", "input is too long", "maximum prompt length", "input token count"):
		return diagnosis{KindOverflow, "This conversation is too long for the model", "Start again with !new, or use a model with a larger context.", 0}
	case r.status == http.StatusUnauthorized || r.says("api key not valid", "valid api key", "incorrect api key"):
		return diagnosis{KindAuth, "The model provider did not accept the API key", "Check OPENAI_API_KEY.", 0}
	case r.status == http.StatusForbidden:
		return diagnosis{KindAuth, "The model provider denied access", "Check that OPENAI_API_KEY may use the model in " + nameSetting + ".", 0}
	}
	if d, ok := r.diagnoseSetup(); ok {
		return d
	}
	if r.says("tool_use_failed") {
		return diagnosis{KindRejected, "The model wrote a tool call that its provider could not read", "Try again, or use another model.", 1}
	}
	if r.passing() {
		return diagnosis{KindUnavailable, "The model provider is unavailable", r.tryAgain(), maxRetries}
	}
	return diagnosis{KindRejected, "The model provider refused the request", "Try again after !new, or ask an admin to check the model's settings.", 0}
}

// diagnoseSetup finds the faults that a setting mends.
func (r *refusal) diagnoseSetup() (d diagnosis, ok bool) {
	switch {
	case r.says("v1/responses", "responses api") && r.says("chat/completions", "chat completions", "only supported"):
		d.cause, d.next = "This model needs the Responses API", "Set model.api to responses."
	case r.says("--jinja", "enable-auto-tool-choice", "not support tool", "not support function", "support tool use",
		"tool calling` is not supported", "tool calling is not supported", "tools is not supported", "tools are not supported",
		"function calling is not"):
		d.kind, d.cause = KindNoTools, "This model cannot call tools"
		d.next = "Turn on tool calling in its server, or set " + nameSetting + " to a model that has it."
	case r.says("max_tokens", "max_completion_tokens", "max_output_tokens"):
		d.cause, d.next = "The model's limit on the length of a reply is in the way", "Check model.max_tokens and model.max_completion_tokens."
	case r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed:
		d.cause = "The model provider has no such model or address"
		d.next = "Check " + nameSetting + ", model.api and " + baseURLSetting + ", which usually ends in /v1."
	case r.status == http.StatusOK:
		d.cause, d.next = "The model's address did not answer with a stream", "Check "+baseURLSetting+", which usually ends in /v1."
	case r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest:
		d.cause, d.next = "The model's address redirects elsewhere", "Set "+baseURLSetting+" to the final address."
	}
	return d, d.cause != ""
}

// aboutImages also knows the servers that fail on a content list without naming images.
func (r *refusal) aboutImages() bool {
	if r.status == http.StatusUnauthorized || r.status > http.StatusInternalServerError || r.says("context") {
		return false
	}
	return r.status == http.StatusRequestEntityTooLarge || r.says("image", " vision", "multimodal", "multi-modal", "mmproj",
		"must be a string", "expected a string", "valid string", "content type")
}

func (r *refusal) passing() bool {
	if r.status == 0 {
		return r.says("server_error", "overloaded", "unavailable", "api_error", "timeout")
	}
	return r.status == http.StatusRequestTimeout || (r.status >= http.StatusInternalServerError && r.status != http.StatusNotImplemented)
}

func (r *refusal) tryAgain() string {
	if r.wait < time.Second {
		return "Try again in a minute."
	}
	return fmt.Sprintf("Try again in %v.", r.wait.Round(time.Second))
}

// retryAfter is the longest wait that the headers ask for. Azure's two can disagree.
func retryAfter(header http.Header) time.Duration {
	wait := max(duration(header.Get("Retry-After"), time.Second), duration(header.Get("Retry-After-Ms"), time.Millisecond))
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = max(wait, time.Until(date))
	}
	return wait
}

func duration(number string, unit time.Duration) time.Duration {
	const ceiling = 1e9 // keeps the product from overflowing
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n, ceiling) * float64(unit))
	}
	return 0
}
