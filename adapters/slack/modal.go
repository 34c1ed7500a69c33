package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// A modal's limits. Sizes are bytes, of which there are never fewer than characters.
const (
	maxTitle       = 24
	maxFieldLabel  = 2000 - len(" (99 of 99)")
	maxHint        = 2000
	maxInput       = 3000
	maxModalBlocks = 100
	maxMetadata    = 3000
	maxModal       = 250_000

	// pieceSize is how full each input of a spread text starts, so that there is room to add to it.
	pieceSize = 2400
)

const (
	formCallback = "reprise_form"
	valueAction  = "value"
	linesAction  = "lines" // an input whose text ends a line, and goes on in the next input
)

// formNote is a modal's private_metadata: what any replica needs to read the sent form.
type formNote struct {
	Channel    chat.ChannelID  `json:"channel"`
	Thread     chat.MessageID  `json:"thread,omitempty"`
	Message    chat.MessageID  `json:"message"` // the one whose button was pressed
	Invocation chat.Invocation `json:"invocation"`
	Fields     []string        `json:"fields"`
	Options    []string        `json:"options,omitempty"` // those that the modal cannot show as they are
}

// modal is a form being drawn.
type modal struct {
	blocks []slack.Block
	note   formNote
}

// modalOf draws a form. Its errors quote no value.
func modalOf(form chat.Form, press chat.Event) (slack.ModalViewRequest, error) {
	m := modal{note: formNote{Channel: press.Channel, Thread: press.Thread, Message: press.Message, Invocation: form.Invocation}}
	title := m.caption(cmp.Or(form.Title, "Reprise"), maxTitle)
	m.show(form.Intro...)
	for i, field := range form.Fields {
		m.note.Fields = append(m.note.Fields, field.Name)
		if err := m.field(i, field); err != nil {
			return slack.ModalViewRequest{}, fmt.Errorf("the field %q %w", layout.Clip(field.Name, maxOption), err)
		}
	}
	if len(m.blocks) == 0 {
		m.show(chat.Rule{}) // Slack takes no modal without blocks
	}
	note, _ := json.Marshal(m.note) // strings cannot fail
	view := slack.ModalViewRequest{
		Type:            slack.VTModal,
		CallbackID:      formCallback,
		PrivateMetadata: string(note),
		Title:           plainText(title),
		Submit:          plainText(layout.Clip(inert(cmp.Or(form.Submit, "Send")), maxTitle)),
		Blocks:          slack.Blocks{BlockSet: m.blocks},
	}
	encoded, err := json.Marshal(view)
	if len(m.blocks) > maxModalBlocks || len(note) > maxMetadata || len(encoded) > maxModal {
		err = fmt.Errorf("the form has %d blocks, %d bytes of metadata and %d bytes in all; Slack takes %d, %d and %d",
			len(m.blocks), len(note), len(encoded), maxModalBlocks, maxMetadata, maxModal)
	}
	return view, err
}

// show adds blocks to read.
func (m *modal) show(blocks ...chat.Block) { m.blocks = append(m.blocks, viewBlocks(blocks...)...) }

// viewBlocks draws blocks for a modal or the Home tab, without tables, which a modal does not take.
func viewBlocks(blocks ...chat.Block) (drawn []slack.Block) {
	blocks = slices.Clone(blocks)
	for i, block := range blocks {
		if _, ok := block.(chat.Table); ok {
			blocks[i] = chat.Code{Source: layout.Plain(blocks[i : i+1])}
		}
	}
	for _, block := range slices.Concat(format.Pages(blocks)...) {
		drawn = append(drawn, richBlock(block))
	}
	return drawn
}

// caption fits text to a plain_text object. If that cuts it, the whole is shown first.
func (m *modal) caption(text string, limit int) string {
	caption := inert(text)
	if len(caption) > limit {
		m.show(chat.Paragraph{Text: chat.Text{{Text: text}}})
	}
	return layout.Clip(caption, limit)
}

// inert is text for a plain_text object: not blank, with nothing hidden and nothing that opens a mention.
func inert(text string) string {
	return cmp.Or(unbracket(strings.TrimSpace(chat.VisibleProse(text))), "…")
}

func (m *modal) field(index int, field chat.Field) error {
	draw := textInputs
	if len(field.Options) > 0 {
		draw = m.choice
	}
	label := m.caption(cmp.Or(field.Label, field.Name), maxFieldLabel)
	var hint *slack.TextBlockObject
	if field.Hint != "" {
		hint = plainText(m.caption(field.Hint, maxHint))
	}
	elements, err := draw(field)
	for i, element := range elements {
		input := slack.NewInputBlock(inputID(index, i), plainText(label), nil, element)
		if len(elements) > 1 {
			input.Label.Text += fmt.Sprintf(" (%d of %d)", i+1, len(elements))
		}
		if input.Optional = field.Optional || i > 0; i == 0 {
			input.Hint = hint
		}
		m.blocks = append(m.blocks, input)
	}
	return err
}

func inputID(field, piece int) string { return strconv.Itoa(field) + "-" + strconv.Itoa(piece) }

func textInputs(field chat.Field) ([]slack.BlockElement, error) {
	text := strings.Join(field.Values, "\n")
	if len(text) > chat.MaxField || !utf8.ValidString(text) {
		return nil, fmt.Errorf("is over %d bytes, or is not UTF-8", chat.MaxField)
	}
	pieces := spread(text)
	elements := make([]slack.BlockElement, len(pieces))
	for i, piece := range pieces {
		input := slack.NewPlainTextInputBlockElement(nil, valueAction)
		input.InitialValue, input.Multiline = piece, field.Long || strings.Contains(text, "\n")
		if i < len(pieces)-1 && strings.HasSuffix(piece, "\n") {
			input.ActionID = linesAction
		}
		elements[i] = input
	}
	return elements, nil
}

// spread cuts text into pieces that each fit an input. It cuts inside a line only if no input could hold it.
func spread(text string) (pieces []string) {
	if len(text) <= maxInput {
		return []string{text}
	}
	var piece string
	for line := range strings.Lines(text) {
		if piece != "" && len(piece)+len(line) > pieceSize {
			pieces, piece = append(pieces, piece), ""
		}
		for len(line) > maxInput {
			var head string
			head, line = layout.Cut(line, pieceSize)
			pieces = append(pieces, head)
		}
		piece += line
	}
	return append(pieces, piece)
}
