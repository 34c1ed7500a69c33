package slack

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	maxAttached = 128 << 10 // bytes; Slack's own limits keep real messages well under it
	maxNesting  = 16        // of blocks within blocks
)

// attached is the text of what a message holds besides the event's Text and Files.
func attached(m message, event chat.Event, self string) string {
	r := reader{self: self}
	for _, block := range m.json.Get("blocks").Array() {
		// What a person types comes twice, as text and as a rich_text block.
		if event.Bot || block.Get("type").Str != "rich_text" || m.field("text") == "" {
			r.add(r.node(block, 0))
		}
	}
	for _, attachment := range m.json.Get("attachments").Array() {
		r.attachment(attachment)
	}
	if len(r.parts) == 0 {
		return ""
	}

	var kept []string
	text := withoutMarkup(event.Text)
	for _, part := range r.parts {
		if withoutMarkup(part) != text {
			kept = append(kept, part)
		}
	}
	return layout.Clip(strings.Join(kept, "\n"), maxAttached)
}

// withoutMarkup lets a text be compared with the same words in blocks.
func withoutMarkup(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("*_~`", r) {
			return -1
		}
		return r
	}, text)
}

// reader gathers the text of blocks and attachments.
type reader struct {
	self  string
	parts []string
}

func (r *reader) add(part string) {
	if part = strings.TrimSpace(part); part != "" {
		r.parts = append(r.parts, part)
	}
}

func (r *reader) mrkdwn(node gjson.Result, path string) string {
	text, _ := decodeText(node.Get(path).String(), r.self)
	return text
}

func (r *reader) attachment(a gjson.Result) {
	before := len(r.parts)
	r.add(r.mrkdwn(a, "pretext"))
	r.add(layout.Link(r.mrkdwn(a, "author_name"), a.Get("author_link").Str))
	r.add(layout.Link(r.mrkdwn(a, "title"), a.Get("title_link").Str))
	r.add(r.mrkdwn(a, "text"))
	for _, field := range a.Get("fields").Array() {
		r.add(strings.TrimPrefix(r.mrkdwn(field, "title")+": "+r.mrkdwn(field, "value"), ": "))
	}
	for _, block := range a.Get("blocks").Array() {
		r.add(r.node(block, 0))
	}
	if len(r.parts) == before {
		r.add(r.mrkdwn(a, "fallback"))
	}
	for _, action := range a.Get("actions").Array() {
		if target := action.Get("url").Str; target != "" {
			r.add(layout.Link(r.mrkdwn(action, "text"), target))
		}
	}
	r.add(a.Get("image_url").Str)
	// These are only named: they were shared elsewhere, perhaps in a channel that keeps to itself.
	for _, file := range filesOf(a) {
		r.add("File: " + file.Name)
	}
	r.add(r.mrkdwn(a, "footer"))
}

// node is the text of a block or of any element of one.
func (r *reader) node(n gjson.Result, depth int) string {
	if depth > maxNesting {
		return "…"
	}
	children := func(list gjson.Result) (texts []string) {
		for _, child := range list.Array() {
			texts = append(texts, r.node(child, depth+1))
		}
		return texts
	}
	var lines []string
	switch n.Get("type").Str {
	case "mrkdwn":
		return r.mrkdwn(n, "text")
	case "plain_text":
		return unescaper.Replace(n.Get("text").Str)
	case "rich_text_section":
		return strings.Join(children(n.Get("elements")), "")
	case "rich_text_quote":
		return "> " + strings.Join(children(n.Get("elements")), "")
	case "rich_text_preformatted":
		return "```\n" + strings.Join(children(n.Get("elements")), "") + "\n```"
	case "rich_text_list":
		for i, text := range children(n.Get("elements")) {
			item := chat.Item{Depth: int(n.Get("indent").Int())}
			if n.Get("style").Str == "ordered" {
				item.Number = int(n.Get("offset").Int()) + i + 1
			}
			lines = append(lines, layout.Marker(item)+text)
		}
	case "table", "data_table":
		for _, row := range n.Get("rows").Array() {
			lines = append(lines, strings.Join(children(row), layout.CellSeparator))
		}
	case "button":
		if target := n.Get("url").Str; target != "" {
			return layout.Link(r.node(n.Get("text"), depth+1), target)
		}
	default:
		if text, ok := r.leaf(n); ok {
			return text
		}
		// Any other block, even one that Slack adds later, keeps its words under these names.
		for _, key := range []string{"title", "subtitle", "text", "body", "fields", "elements", "blocks", "accessory", "actions"} {
			for _, text := range children(n.Get(key)) {
				if text != "" {
					lines = append(lines, text)
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

// leaf is the text of an element that holds no others.
func (r *reader) leaf(n gjson.Result) (text string, ok bool) {
	switch n.Get("type").Str {
	case "link":
		return layout.Link(n.Get("text").Str, n.Get("url").Str), true
	case "image":
		return layout.Link(n.Get("alt_text").Str, n.Get("image_url").Str), true
	case "user":
		if id := n.Get("user_id").Str; id != r.self {
			return "@" + id, true
		}
		return "", true
	case "usergroup":
		return "@" + n.Get("usergroup_id").Str, true
	case "broadcast":
		return "@" + n.Get("range").Str, true
	case "channel":
		return "#" + n.Get("channel_id").Str, true
	case "emoji":
		return ":" + n.Get("name").Str + ":", true
	case "date":
		return cmp.Or(n.Get("fallback").Str, strconv.FormatInt(n.Get("timestamp").Int(), 10)), true
	case "raw_number":
		return cmp.Or(n.Get("text").Str, n.Get("value").Raw), true
	}
	return n.Str, !n.IsObject()
}
