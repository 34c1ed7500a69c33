package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxFields  = 25
	maxOptions = 100
	maxTries   = 5
)

var yesNo = []string{"Yes", "No"}

// form is what a server wants to know, required fields first.
type form []field

type field struct {
	name, label string
	schema      gjson.Result
	question    record.Question
	values      []string // the JSON that each of the question's options stands for
}

func parseForm(schema gjson.Result) (form, error) {
	var required []string
	for _, name := range schema.Get("required").Array() {
		required = append(required, name.Str)
	}
	var f form
	for name, property := range schema.Get("properties").ForEach {
		next, err := parseField(name.Str, property, slices.Contains(required, name.Str))
		if err != nil {
			return nil, fmt.Errorf("the question's field %.80q %w", name.Str, err)
		}
		if f = append(f, next); len(f) > maxFields {
			return nil, fmt.Errorf("the question has more than %d fields", maxFields)
		}
	}
	rank := func(a field) uint { return uint(slices.Index(required, a.name)) } // -1 becomes the last
	slices.SortStableFunc(f, func(a, b field) int { return cmp.Compare(rank(a), rank(b)) })
	return f, nil
}

func parseField(name string, schema gjson.Result, required bool) (field, error) {
	f := field{name: name, label: cmp.Or(schema.Get("title").Str, name), schema: schema}
	switch schema.Get("type").Str {
	case "boolean":
		f.question.Options, f.values = yesNo, []string{"true", "false"}
	case "array":
		if f.question.Several = true; !f.addOptions(schema.Get("items")) {
			return f, errors.New("is a list with nothing to choose from")
		}
	case "object":
		return f, errors.New("is an object, and a form is flat")
	default:
		f.addOptions(schema)
	}
	if len(f.values) > maxOptions {
		return f, fmt.Errorf("has more than %d options", maxOptions)
	}
	f.question.Text = f.label
	if about := schema.Get("description").Str; about != "" {
		f.question.Text += ": " + about
	}
	var usual []string
	for _, value := range schema.Get("default").Array() {
		if i := slices.Index(f.values, value.Raw); i >= 0 {
			usual = append(usual, f.question.Options[i])
		} else {
			usual = append(usual, value.String())
		}
	}
	if len(usual) > 0 {
		f.question.Text += " (default: " + strings.Join(usual, ", ") + ")"
	}
	f.question.Optional = !required || len(usual) > 0
	return f, nil
}

// addOptions reads each of the ways in which the protocol lists choices.
func (f *field) addOptions(schema gjson.Result) bool {
	add := func(title string, value gjson.Result) {
		if title = cmp.Or(title, value.String(), value.Raw); slices.Contains(f.question.Options, title) {
			title += " (" + value.String() + ")"
		}
		f.question.Options, f.values = append(f.question.Options, title), append(f.values, value.Raw)
	}
	for i, value := range schema.Get("enum").Array() {
		add(schema.Get(fmt.Sprint("enumNames.", i)).Str, value)
	}
	for _, option := range slices.Concat(schema.Get("oneOf").Array(), schema.Get("anyOf").Array()) {
		if value := option.Get("const"); value.Exists() {
			add(option.Get("title").Str, value)
		}
	}
	return len(f.values) > 0
}

// fill asks until every answer fits, each time only for those that did not.
func (f form) fill(ctx context.Context, thread tool.Thread, intro string) (map[string]any, error) {
	content := map[string]any{}
	if len(f) == 0 {
		return content, confirm(ctx, thread, intro, "Do you agree?")
	}
	var faults string
	for range maxTries {
		questions := make([]record.Question, len(f))
		for i, field := range f {
			questions[i] = field.question
		}
		answers, err := thread.Ask(ctx, intro+faults, questions)
		if err != nil {
			return nil, err
		}
		answers = slices.Concat(answers, make(record.Answers, len(f)))
		var again form
		faults = ""
		for i, field := range f {
			if value, err := field.value(answers[i]); err != nil {
				again, faults = append(again, field), faults+"\n"+err.Error()+"."
			} else if value != nil {
				content[field.name] = value
			}
		}
		if f = again; len(f) == 0 {
			return content, nil
		}
	}
	return nil, fmt.Errorf("%d answers in a row did not fit", maxTries)
}

// value converts an answer to the field's type. It is nil for an optional one that was left out.
func (f field) value(answer []string) (json.RawMessage, error) {
	var items []string
	for _, text := range answer {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		item, err := f.item(text)
		if err != nil {
			return nil, fmt.Errorf("%s must be %w", document.Quote(f.label), err)
		}
		items = append(items, item)
	}
	switch usual := f.schema.Get("default"); {
	case len(items) == 0 && usual.Type != gjson.Null:
		return json.RawMessage(usual.Raw), nil
	case len(items) == 0 && f.question.Optional:
		return nil, nil
	case f.question.Several:
		return f.checked("[" + strings.Join(items, ",") + "]")
	case len(items) != 1:
		return nil, fmt.Errorf("%s needs one answer", document.Quote(f.label))
	}
	return f.checked(items[0])
}

// item is the JSON for one piece of an answer. Its error says what that must be.
func (f field) item(text string) (string, error) {
	if options := f.question.Options; options != nil {
		i := slices.Index(options, text)
		if i < 0 {
			i = slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(strings.TrimSpace(option), text) })
		}
		if i < 0 {
			return "", errors.New("one of " + document.Join(options))
		}
		return f.values[i], nil
	}
	if kind := f.schema.Get("type").Str; kind == "number" || kind == "integer" {
		if !json.Valid([]byte(text)) || gjson.Parse(text).Type != gjson.Number || document.Oversized(text) {
			return "", errors.New("a number, such as 1200")
		}
		return text, nil
	}
	if example := unformatted(f.schema.Get("format").Str, text); example != "" {
		return "", errors.New("written like " + example)
	}
	return string(document.Text(text).JSON()), nil
}

// unformatted returns an example of the format, if text does not have it.
func unformatted(format, text string) (example string) {
	switch format {
	case "email":
		if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
			return "name@example.org"
		}
	case "uri":
		if address, err := url.Parse(text); err != nil || !address.IsAbs() {
			return "https://example.org"
		}
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return "2026-12-31"
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return "2026-12-31T18:30:00Z"
		}
	}
	return ""
}

// checked holds value to the field's schema, as if it were a tool's one argument.
func (f field) checked(value string) (json.RawMessage, error) {
	key := document.Text(f.label).JSON()
	t, err := tool.New(tool.Spec{Name: "the question", Schema: fmt.Appendf(nil, `{"properties":{%s:%s}}`, key, f.schema.Raw)}, nil)
	if err == nil {
		err = t.Check(fmt.Appendf(nil, `{%s:%s}`, key, value))
	}
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "argument "))
	}
	return json.RawMessage(value), nil
}
