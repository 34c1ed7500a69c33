package slacktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"
)

// A message's limits, in characters.
const (
	maxBlocksText = 13200
	maxTableText  = 10000
	unlimited     = math.MaxInt
)

func plainText(most int) rule {
	return types{"plain_text": {"text": chars(most), "emoji?": boolean}}.check
}

func anyText(most int) rule {
	return types{"plain_text": {"text": chars(most), "emoji?": boolean}, "mrkdwn": {"text": chars(most), "verbatim?": boolean}}.check
}

// Block Kit as messages may use it.
var (
	boolean    = oneOf(true, false)
	identifier = chars(255)
	style      = fields{"bold?": boolean, "italic?": boolean, "strike?": boolean, "code?": boolean}.check

	span = types{
		"text":      {"text": chars(unlimited), "style?": style},
		"link":      {"url": chars(3000), "text?": chars(unlimited), "style?": style},
		"user":      {"user_id": matching(`^[UW]\w+$`)},
		"usergroup": {"usergroup_id": matching(`^S\w+$`)},
		"broadcast": {"range": oneOf("here", "channel", "everyone")},
	}
	section  = fields{"elements": list(unlimited, span.check)}
	richText = fields{"block_id?": identifier, "elements": list(unlimited, types{
		"rich_text_section": section,
		"rich_text_quote":   {"elements": section["elements"], "border?": upTo(1)},
		"rich_text_preformatted": {
			"elements": list(unlimited, types{"text": span["text"], "link": span["link"]}.check),
			"border?":  upTo(1), "language?": identifier,
		},
		"rich_text_list": {
			"elements": list(unlimited, types{"rich_text_section": section}.check),
			"style":    oneOf("bullet", "ordered"), "indent?": upTo(8), "offset?": upTo(math.MaxInt32), "border?": upTo(1),
		},
	}.check)}

	button = types{"button": {
		"text": plainText(75), "action_id?": identifier, "value?": chars(2000), "url?": chars(3000), "style?": oneOf("primary", "danger"),
		"confirm?": fields{"title": plainText(100), "text": anyText(300), "confirm": plainText(30), "deny": plainText(30)}.check,
	}}

	blockTypes = types{
		"actions":   {"block_id?": identifier, "elements": list(25, button.check)},
		"context":   {"block_id?": identifier, "elements": list(10, anyText(3000))},
		"divider":   {"block_id?": identifier},
		"header":    {"block_id?": identifier, "text": plainText(150)},
		"rich_text": richText,
		"section":   {"block_id?": identifier, "text?": anyText(3000), "fields?": list(10, anyText(2000))},
		"table": {
			"block_id?":        identifier,
			"rows":             list(100, list(20, types{"rich_text": richText, "raw_text": {"text": chars(unlimited)}}.check)),
			"column_settings?": list(20, fields{"align?": oneOf("left", "center", "right"), "is_wrapped?": boolean}.check),
		},
	}
	messageBlocks = list(50, blockTypes.check)
)

func parseBlocks(raw string) ([]any, *refusal) {
	var blocks []any
	if err := json.Unmarshal([]byte(raw), &blocks); err != nil {
		return nil, malformed("invalid_blocks_format", "%v", err)
	}
	if err := messageBlocks(blocks); err != nil {
		return nil, malformed("invalid_blocks", "blocks%v", err)
	}
	if err := checkTogether(blocks); err != nil {
		return nil, malformed("invalid_blocks", "%v", err)
	}
	if n := textLength(blocks); n > maxBlocksText {
		return nil, malformed("msg_blocks_too_long", "%d characters in all", n)
	}
	return blocks, nil
}

// checkTogether applies the rules that span several members or blocks.
func checkTogether(blocks []any) error {
	if err := unique(blocks, "block_id"); err != nil {
		return err
	}
	tables := 0
	for _, block := range blocks {
		switch at(block, "type") {
		case "actions":
			if err := unique(items(block, "elements"), "action_id"); err != nil {
				return err
			}
		case "section":
			if member(block, "text") == nil && member(block, "fields") == nil {
				return errors.New("a section has neither text nor fields")
			}
		case "table":
			if tables++; tables > 1 || textLength(block) > maxTableText {
				return fmt.Errorf("a message holds one table, of at most %d characters", maxTableText)
			}
		}
	}
	return nil
}

func unique(objects []any, name string) error {
	seen := map[string]bool{}
	for _, o := range objects {
		value := at(o, name)
		if value != "" && seen[value] {
			return fmt.Errorf("the %s %q is used twice", name, value)
		}
		seen[value] = true
	}
	return nil
}

// textLength counts links' targets and buttons' values too, since Slack does not say what it counts.
func textLength(value any) (n int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n += textLength(item)
		}
	case object:
		n = utf8.RuneCountInString(at(value, "text") + at(value, "url") + at(value, "value"))
		for _, child := range value {
			n += textLength(child)
		}
	}
	return n
}
