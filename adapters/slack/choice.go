package slack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	maxOption     = 75  // its text, and its value
	maxFewOptions = 10  // radio buttons or checkboxes
	maxOptions    = 100 // in a select or one of its groups

	// literal starts a value that holds the option itself. Any other value is a digest.
	literal = "="
)

// choice draws a field that has options.
func (m *modal) choice(field chat.Field) ([]slack.BlockElement, error) {
	if slices.ContainsFunc(field.Options, func(option string) bool { return !utf8.ValidString(option) }) {
		return nil, errors.New("has an option that is not UTF-8")
	}
	options, chosen := m.options(field)
	var first *slack.OptionBlockObject
	if len(chosen) > 0 {
		first = chosen[0]
	}
	var groups []*slack.OptionGroupBlockObject
	few := len(options) <= maxFewOptions
	if len(options) > maxOptions { // too many groups would be over [maxModal] too
		for group := range slices.Chunk(options, maxOptions) {
			from := len(groups) * maxOptions
			groups = append(groups, slack.NewOptionGroupBlockElement(plainText(fmt.Sprintf("%d to %d", from+1, from+len(group))), group...))
		}
		options = nil
	}
	var element slack.BlockElement
	switch {
	case few && field.Several:
		element = &slack.CheckboxGroupsBlockElement{Type: slack.METCheckboxGroups, ActionID: valueAction, Options: options, InitialOptions: chosen}
	case few:
		element = &slack.RadioButtonsBlockElement{Type: slack.METRadioButtons, ActionID: valueAction, Options: options, InitialOption: first}
	case field.Several:
		element = &slack.MultiSelectBlockElement{Type: slack.MultiOptTypeStatic, ActionID: valueAction, Options: options, OptionGroups: groups, InitialOptions: chosen}
	default:
		element = &slack.SelectBlockElement{Type: slack.OptTypeStatic, ActionID: valueAction, Options: options, OptionGroups: groups, InitialOption: first}
	}
	return []slack.BlockElement{element}, nil
}

// options draws each option once. Those that Slack's options cannot hold are numbered, and listed
// whole above the input. The list comes back with the sent form, and has more room than the metadata.
func (m *modal) options(field chat.Field) (all, chosen []*slack.OptionBlockObject) {
	var listed []chat.Item
	seen := map[string]bool{}
	for _, option := range field.Options {
		if seen[option] {
			continue
		}
		seen[option] = true
		text, value := option, literal+option
		if inert(option) != option || strings.Contains(option, "\n") || !fitsPlainText(chat.Text{{Text: option}}, maxOption-len(literal)) {
			whole := visible(chat.Text{{Text: option}})
			if option == "" || whole.String() != option {
				m.note.Options = append(m.note.Options, option)
			}
			listed = append(listed, chat.Item{Number: len(listed) + 1, Text: whole})
			text = layout.Clip(fmt.Sprintf("%d. %s", len(listed), strings.ReplaceAll(inert(option), "\n", " ")), maxOption)
			value = digest(option)
		}
		drawn := slack.NewOptionBlockObject(value, plainText(text), nil)
		if all = append(all, drawn); slices.Contains(field.Values, option) {
			chosen = append(chosen, drawn)
		}
	}
	if len(listed) > 0 {
		m.blocks = append(m.blocks, richBlock(chat.List{Items: listed}))
	}
	return all, chosen
}

func digest(option string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(option))) }

// listedOptions finds, by digest, the options that a sent form's values do not hold.
func listedOptions(view gjson.Result, note formNote) map[string]string {
	options := map[string]string{}
	for _, option := range note.Options {
		options[digest(option)] = option
	}
	for _, block := range view.Get("blocks").Array() {
		for _, list := range block.Get("elements").Array() {
			for _, text := range list.Get("elements.#.elements.0.text").Array() {
				options[digest(text.Str)] = text.Str
			}
		}
	}
	return options
}
