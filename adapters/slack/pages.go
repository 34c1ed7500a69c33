package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

// Sizes are bytes of a page's plain form. Slack counts characters, of which there are never more.
// A full page with its buttons and mentions stays under Slack's 50 blocks and 13,200 characters.
const (
	pageSize    = 9000
	pageBlocks  = 45
	buttonsSize = 3000
	maxButtons  = 100
	maxNotified = 30 // in the plain form

	maxButtonLabel = 75
	maxButtonValue = 2000
	maxTableRows   = 100 // the head is one of them
	maxTableCells  = 20  // in a row
	maxSummary     = 750 // escaped, it stays under the 4,000 that an edit allows

	blockOverhead = 10 // the plain form's separators around a block
)

// page is the part of a card that one message shows.
type page struct {
	blocks  []chat.Block
	notify  []chat.UserID
	buttons []button
}

// button is a [chat.Button] within Slack's limits.
type button struct {
	label, value string
	tone         chat.Tone
}

// paginate splits a card into at least one page. Only the last has buttons.
func paginate(card chat.Card) []page {
	var p pager
	p.turn()
	for _, block := range card.Blocks {
		p.block(block)
	}
	if len(p.last().blocks) == 0 {
		p.block(chat.Paragraph{Text: chat.Text{{Text: cmp.Or(strings.TrimSpace(card.Summary), "…")}}})
	}

	notify := slices.DeleteFunc(slices.Clone(card.Notify), func(id chat.UserID) bool { return !isSlackID(id) })
	var mentions chat.Text
	for _, id := range notify {
		mentions = append(mentions, chat.Span{User: id}, chat.Span{Text: " "})
	}
	if len(mentions) > 0 {
		p.block(chat.Paragraph{Text: append(chat.Text{{Text: "Waiting for "}}, mentions...)})
	}

	var buttons []button
	room := buttonsSize
	for _, b := range card.Buttons {
		value, _ := json.Marshal(b.Invocation) // two strings cannot fail
		label := clip(cmp.Or(chat.VisibleCode(b.Label), "…"), maxButtonLabel)
		if size := len(label) + len(value); len(value) <= maxButtonValue && size <= room && len(buttons) < maxButtons {
			buttons, room = append(buttons, button{label, string(value), b.Tone}), room-size
		} else {
			p.block(chat.Paragraph{Text: chat.Text{{Text: b.Label + ": "}, {Text: b.Invocation.String(), Style: chat.Mono}}})
		}
	}
	p.last().buttons, p.last().notify = buttons, notify[:min(len(notify), maxNotified)]
	return p.pages
}

// pager fills pages in order, so that a card that grows at its end leaves earlier pages as they were.
type pager struct {
	pages    []page
	room     int  // left on the last page
	hasTable bool // a message holds only one
}

func (p *pager) last() *page { return &p.pages[len(p.pages)-1] }

func (p *pager) turn() { p.pages, p.room, p.hasTable = append(p.pages, page{}), pageSize, false }

// add puts a block that fits some page on the last one or else the next.
func (p *pager) add(block chat.Block, size int) {
	if size > p.room || len(p.last().blocks) == pageBlocks {
		p.turn()
	}
	p.last().blocks = append(p.last().blocks, block)
	p.room -= size + blockOverhead
}

func (p *pager) block(block chat.Block) {
	switch b := block.(type) {
	case chat.Paragraph:
		p.flow(visible(b.Text), asParagraph)
	case chat.Heading:
		p.flow(visible(b.Text), func(t chat.Text) chat.Block { return chat.Heading{Text: t} })
	case chat.Note:
		p.flow(visible(b.Text), func(t chat.Text) chat.Block { return chat.Note{Text: t} })
	case chat.Quote:
		p.flow(visible(b.Text), func(t chat.Text) chat.Block { return chat.Quote{Text: t} })
	case chat.Code:
		p.flow(visible(chat.Text{{Text: b.Source, Style: chat.Mono}}), func(t chat.Text) chat.Block { return chat.Code{Source: t.String()} })
	case chat.List:
		flowLines(p, b.Items,
			func(item *chat.Item) (string, *chat.Text) { return marker(*item), &item.Text },
			func(items []chat.Item) chat.Block { return chat.List{Items: items} })
	case chat.Steps:
		flowLines(p, b.Rows,
			func(step *chat.Step) (string, *chat.Text) { return string(step.Mark) + " ", &step.Text },
			func(rows []chat.Step) chat.Block { return chat.Steps{Rows: rows} })
	case chat.Table:
		for from := 0; from < len(b.Head); from += maxTableCells {
			p.table(b, from, min(from+maxTableCells, len(b.Head)))
		}
	case chat.Rule:
		p.add(b, 0)
	}
}

func asParagraph(text chat.Text) chat.Block { return chat.Paragraph{Text: text} }

// flow adds text as one block, or as several if no page could hold it whole.
func (p *pager) flow(text chat.Text, wrap func(chat.Text) chat.Block) {
	room := pageSize
	if sizeOf(text) > pageSize && p.room > pageSize/2 {
		room = p.room // it must be cut anyway, so do not leave this page half empty
	}
	for len(text) > 0 {
		var head chat.Text
		head, text = cutText(text, room)
		p.add(wrap(head), sizeOf(head))
		room = pageSize
	}
}

// flowLines adds a list or steps, cut between lines. What no page could hold of a line follows it as a paragraph.
func flowLines[Line any](p *pager, lines []Line, parts func(*Line) (prefix string, text *chat.Text), wrap func([]Line) chat.Block) {
	var run []Line
	used := 0
	flush := func() {
		if len(run) > 0 {
			p.add(wrap(run), used)
		}
		run, used = nil, 0
	}
	for _, line := range lines {
		prefix, text := parts(&line)
		var rest chat.Text
		*text, rest = cutText(visible(*text), pageSize-len(prefix)-1)
		size := len(prefix) + sizeOf(*text) + 1
		if used+size > p.room {
			flush()
			if size > p.room {
				p.turn()
			}
		}
		run, used = append(run, line), used+size
		if len(rest) > 0 {
			flush()
			p.flow(rest, asParagraph)
		}
	}
	flush()
}

// table adds some columns of a table, with the head again on each page.
func (p *pager) table(table chat.Table, from, to int) {
	rows, sizes := make([][]chat.Text, 1+len(table.Rows)), make([]int, 1+len(table.Rows))
	for i, row := range append([][]chat.Text{table.Head}, table.Rows...) {
		for _, cell := range row[from:to] {
			cell = visible(cell)
			rows[i], sizes[i] = append(rows[i], cell), sizes[i]+sizeOf(cell)+len(cellSeparator)
		}
	}
	if sizes[0]+slices.Max(sizes) > pageSize { // no table holds such a row
		for _, row := range rows {
			p.flow(joinCells(row), asParagraph)
		}
		return
	}
	for next := 1; ; {
		end, size := next, sizes[0]
		for end < len(rows) && end-next+1 < maxTableRows && size+sizes[end] <= pageSize {
			end, size = end+1, size+sizes[end]
		}
		if p.hasTable {
			p.turn()
		}
		p.add(chat.Table{Head: rows[0], Rows: rows[next:end]}, size)
		p.hasTable = true
		if next = end; next == len(rows) {
			return
		}
	}
}

func sizeOf(text chat.Text) (size int) {
	for _, span := range text {
		size += len(linkText(span.Text, span.URL))
	}
	return size
}

// cutText splits text so that head is no larger than size, keeping links and mentions whole.
// It reuses text's memory for tail.
func cutText(text chat.Text, size int) (head, tail chat.Text) {
	for i, span := range text {
		if n := sizeOf(text[i : i+1]); n <= size {
			size -= n
			continue
		}
		head = slices.Clone(text[:i])
		if span.URL == "" && span.User == "" {
			if span.Text, text[i].Text = cutString(span.Text, size); span.Text != "" {
				head = append(head, span)
			}
		}
		return head, text[i:]
	}
	return text, nil
}
