package slacktest

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	live      = regexp.MustCompile(`<[^<>]+>|https?://[^\s<>]+|\B@(here|channel|everyone)\b`)
)

// reader works out what a message shows and does.
//
// Where Slack leaves it open whether markup is live, it assumes so, as in plain_text.
// Only the text elements of rich_text and a table's raw_text are taken literally.
type reader struct {
	users   map[string]*account
	blockID string
	buttons []Button
	links   []string
	pings   []string
}

// markup reads text in which Slack acts on tokens and URLs, and on a bare "@here" if names are linked.
func (r *reader) markup(text string, linkNames bool) string {
	return unescaper.Replace(live.ReplaceAllStringFunc(text, func(token string) string {
		target, label, _ := strings.Cut(strings.Trim(token, "<>"), "|")
		switch {
		case token[0] == '@' && !linkNames:
			return token
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "!"):
			return r.ping(strings.TrimPrefix(target[1:], "subteam^"))
		}
		r.links = append(r.links, unescaper.Replace(target))
		return cmp.Or(label, target)
	}))
}

func (r *reader) ping(id string) string {
	r.pings = append(r.pings, id)
	if user := r.users[id]; user != nil {
		return "@" + user.Name
	}
	return "@" + id
}

// each reads valid blocks or elements, and joins those that show text.
func (r *reader) each(nodes []any, separator string) string {
	var texts []string
	for _, node := range nodes {
		if text := r.read(node); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, separator)
}

func (r *reader) read(node any) string {
	elements := items(node, "elements")
	switch kind := at(node, "type"); kind {
	case "text", "raw_text":
		return at(node, "text")
	case "plain_text", "mrkdwn":
		return r.markup(at(node, "text"), kind == "mrkdwn" && member(node, "verbatim") != true)
	case "link":
		r.links = append(r.links, at(node, "url"))
		return cmp.Or(at(node, "text"), at(node, "url"))
	case "user", "usergroup", "broadcast":
		return r.ping(cmp.Or(at(node, kind+"_id"), at(node, "range")))
	case "rich_text_section", "rich_text_preformatted":
		return r.each(elements, "")
	case "rich_text_quote":
		return "> " + r.each(elements, "")
	case "rich_text_list":
		return r.list(node)
	case "table":
		var rows []string
		for _, row := range items(node, "rows") {
			rows = append(rows, r.each(row.([]any), " | "))
		}
		return strings.Join(rows, "\n")
	case "divider":
		return "—"
	case "header", "section":
		return r.each(append([]any{member(node, "text")}, items(node, "fields")...), "\n")
	case "actions":
		r.blockID = cmp.Or(at(node, "block_id"), fmt.Sprint("auto", len(r.buttons))) // Slack names every block
	case "button":
		r.buttons = append(r.buttons, Button{r.read(member(node, "text")), at(node, "value"), at(node, "style"), at(node, "action_id"), r.blockID})
	}
	return r.each(elements, "\n")
}

func (r *reader) list(node any) string {
	indent, _ := member(node, "indent").(float64)
	offset, _ := member(node, "offset").(float64)
	var lines []string
	for i, item := range items(node, "elements") {
		marker := "• "
		if at(node, "style") == "ordered" {
			marker = fmt.Sprintf("%d. ", int(offset)+i+1)
		}
		lines = append(lines, strings.Repeat("  ", int(indent))+marker+r.read(item))
	}
	return strings.Join(lines, "\n")
}
