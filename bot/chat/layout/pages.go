// Package layout fits cards to messages: it splits blocks into pages, and writes them as plain text.
package layout

import (
	"slices"

	"github.com/reprise/reprise/bot/chat"
)

// blockOverhead is the plain form's separators around a block.
const blockOverhead = 10

// Format is what one message of a platform can hold.
type Format struct {
	Size         int // bytes of the plain form
	Blocks       int
	TableRows    int // the head is one of them
	TableColumns int
	OneTable     bool
	// Clean returns a copy of text as it will be shown, with no link longer than a page.
	Clean func(chat.Text) chat.Text
}

// Pages splits blocks into at least one page, which is empty if they show nothing.
func (f Format) Pages(blocks []chat.Block) [][]chat.Block {
	p := pager{Format: f}
	p.turn()
	for _, block := range blocks {
		p.block(block)
	}
	return p.pages
}

// pager fills pages in order, so that a card that grows at its end leaves earlier pages as they were.
type pager struct {
	Format
	pages    [][]chat.Block
	room     int // left on the last page
	hasTable bool
}

func (p *pager) turn() { p.pages, p.room, p.hasTable = append(p.pages, nil), p.Size, false }

// add puts a block that fits some page on the last one or else the next.
func (p *pager) add(block chat.Block, size int) {
	if size > p.room || len(p.pages[len(p.pages)-1]) == p.Blocks {
		p.turn()
	}
	last := &p.pages[len(p.pages)-1]
	*last = append(*last, block)
	p.room -= size + blockOverhead
}

func (p *pager) block(block chat.Block) {
	switch b := block.(type) {
	case chat.Paragraph:
		p.flow(p.Clean(b.Text), asParagraph)
	case chat.Heading:
		p.flow(p.Clean(b.Text), func(t chat.Text) chat.Block { return chat.Heading{Text: t} })
	case chat.Note:
		p.flow(p.Clean(b.Text), func(t chat.Text) chat.Block { return chat.Note{Text: t} })
	case chat.Quote:
		p.flow(p.Clean(b.Text), func(t chat.Text) chat.Block { return chat.Quote{Text: t} })
	case chat.Code:
		p.flow(p.Clean(chat.Text{{Text: b.Source, Style: chat.Mono}}), func(t chat.Text) chat.Block { return chat.Code{Source: t.String()} })
	case chat.List:
		flowLines(p, b.Items,
			func(item *chat.Item) (string, *chat.Text) { return Marker(*item), &item.Text },
			func(items []chat.Item) chat.Block { return chat.List{Items: items} })
	case chat.Steps:
		flowLines(p, b.Rows,
			func(step *chat.Step) (string, *chat.Text) { return string(step.Mark) + " ", &step.Text },
			func(rows []chat.Step) chat.Block { return chat.Steps{Rows: rows} })
	case chat.Table:
		for from := 0; from < len(b.Head); from += p.TableColumns {
			p.table(b, from, min(from+p.TableColumns, len(b.Head)))
		}
	case chat.Rule:
		p.add(b, 0)
	}
}

func asParagraph(text chat.Text) chat.Block { return chat.Paragraph{Text: text} }

// flow adds text as one block, or as several if no page could hold it whole.
func (p *pager) flow(text chat.Text, wrap func(chat.Text) chat.Block) {
	room := p.Size
	if sizeOf(text) > p.Size && p.room > p.Size/2 {
		room = p.room // it must be cut anyway, so do not leave this page half empty
	}
	for len(text) > 0 {
		var head chat.Text
		head, text = cutText(text, room)
		p.add(wrap(head), sizeOf(head))
		room = p.Size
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
		*text, rest = cutText(p.Clean(*text), p.Size-len(prefix)-1)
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
			cell = p.Clean(cell)
			rows[i], sizes[i] = append(rows[i], cell), sizes[i]+sizeOf(cell)+len(CellSeparator)
		}
	}
	if sizes[0]+slices.Max(sizes) > p.Size { // no table holds such a row
		for _, row := range rows {
			p.flow(joinCells(row), asParagraph)
		}
		return
	}
	for next := 1; ; {
		end, size := next, sizes[0]
		for end < len(rows) && end-next+1 < p.TableRows && size+sizes[end] <= p.Size {
			end, size = end+1, size+sizes[end]
		}
		if p.hasTable && p.OneTable {
			p.turn()
		}
		p.add(chat.Table{Head: rows[0], Rows: rows[next:end]}, size)
		p.hasTable = true
		if next = end; next == len(rows) {
			return
		}
	}
}
