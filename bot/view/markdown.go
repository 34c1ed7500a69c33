package view

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/reprise/reprise/bot/chat"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
})

// Markdown turns GitHub-flavoured Markdown into blocks. HTML stays text.
func Markdown(source string) []chat.Block {
	d := document{source: []byte(source)}
	d.children(markdownParser().Parse(text.NewReader(d.source)), nesting{})
	return d.blocks
}

// document flattens a Markdown tree, since no platform nests blocks freely.
type document struct {
	source []byte
	blocks []chat.Block
	marker *chat.Item // the list item that has no text yet
}

type nesting struct {
	lists  int
	quoted bool
}

func (d *document) children(parent ast.Node, in nesting) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Heading:
			d.add(chat.Heading{Text: d.inline(n)})
		case *ast.ThematicBreak:
			d.add(chat.Rule{})
		case *ast.FencedCodeBlock:
			d.add(chat.Code{Language: string(n.Language(d.source)), Source: d.lines(n)})
		case *ast.CodeBlock:
			d.add(chat.Code{Source: d.lines(n)})
		case *ast.HTMLBlock:
			raw := d.lines(n)
			if n.HasClosure() {
				raw += "\n" + strings.TrimRight(string(n.ClosureLine.Value(d.source)), "\r\n")
			}
			d.prose(plain(raw), in)
		case *ast.Blockquote:
			d.children(n, nesting{in.lists, true})
		case *ast.List:
			d.list(n, in)
		case *gfm.Table:
			d.add(d.table(n))
		case *ast.Paragraph, *ast.TextBlock:
			d.prose(d.inline(n), in)
		}
	}
}

func (d *document) lines(n ast.Node) string {
	return strings.TrimRight(string(n.Lines().Value(d.source)), "\r\n")
}

func (d *document) add(block chat.Block) {
	d.beginItem(nil)
	d.blocks = append(d.blocks, block)
}

func (d *document) prose(words chat.Text, in nesting) {
	switch list := d.openList(); {
	case len(words) == 0:
	case d.marker != nil:
		d.beginItem(words)
	case in.lists > 0 && list != nil && list[len(list)-1].Depth == in.lists-1:
		last := &list[len(list)-1]
		last.Text = append(append(last.Text, chat.Span{Text: "\n"}), words...)
	case in.quoted:
		d.add(chat.Quote{Text: words})
	default:
		d.add(chat.Paragraph{Text: words})
	}
}

func (d *document) list(list *ast.List, in nesting) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		d.beginItem(nil)
		d.marker = &chat.Item{Depth: in.lists}
		if list.IsOrdered() {
			d.marker.Number = number
			number++
		}
		d.children(item, nesting{in.lists + 1, in.quoted})
	}
	d.beginItem(nil)
}

// beginItem gives the waiting list item, if there is one, its first words.
func (d *document) beginItem(words chat.Text) {
	if d.marker == nil {
		return
	}
	d.marker.Text = words
	items := d.openList()
	if items != nil {
		d.blocks = d.blocks[:len(d.blocks)-1]
	}
	d.blocks, d.marker = append(d.blocks, chat.List{Items: append(items, *d.marker)}), nil
}

// openList returns the items of the last block, if that is a list.
func (d *document) openList() []chat.Item {
	if len(d.blocks) == 0 {
		return nil
	}
	list, _ := d.blocks[len(d.blocks)-1].(chat.List)
	return list.Items
}

func (d *document) table(n *gfm.Table) chat.Table {
	var rows [][]chat.Text
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []chat.Text
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, d.inline(cell))
		}
		rows = append(rows, cells)
	}
	return chat.Table{Head: rows[0], Rows: rows[1:]}
}
