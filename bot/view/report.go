package view

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

// slot holds a value's place while the Markdown around it is parsed.
var slot = regexp.MustCompile(`RepriseValue(\d+)Z`)

// piece is a block or an image.
type piece struct {
	block chat.Block
	image artifact.Ref
}

// report fills in a plan's report. A value that has a line to itself may be a table or an image; any other is text.
func (s scene) report(r *record.Report, rows int) (pieces []piece) {
	var source strings.Builder
	values := make([]gjson.Result, len(r.Values))
	for i, text := range r.Texts {
		source.WriteString(text)
		if i < len(values) {
			values[i] = gjson.ParseBytes(r.Values[i])
			if place := fmt.Sprintf("RepriseValue%dZ", i); isFigure(values[i]) {
				source.WriteString("\n\n" + place + "\n\n")
			} else {
				source.WriteString(place)
			}
		}
	}
	f := filler(values)
	for _, block := range Markdown(source.String()) {
		var value gjson.Result
		if p, ok := block.(chat.Paragraph); ok && slot.FindString(p.Text.String()) == p.Text.String() {
			value = f.value(p.Text.String())
		}
		blocks := []chat.Block{f.block(block)}
		switch ref := artifact.Ref(value.Str); {
		case ref.Kind() == artifact.Image:
			pieces, blocks = append(pieces, piece{image: ref}), nil
		case ref.Kind() == artifact.Table:
			blocks = s.table(ref, rows)
		case isFigure(value):
			if stored := new(bytes.Buffer); table.FromJSON(stored, []byte(value.Raw)) == nil {
				blocks = preview(stored, rows)
			}
		}
		for _, block := range blocks {
			pieces = append(pieces, piece{block: block})
		}
	}
	return pieces
}

func isFigure(value gjson.Result) bool {
	return artifact.Ref(value.Str).Kind() != "" || value.IsArray() && value.Get("0").IsObject()
}

// filler puts values in their slots.
type filler []gjson.Result

func (f filler) value(place string) gjson.Result {
	if i, err := strconv.Atoi(strings.TrimFunc(place, unicode.IsLetter)); err == nil && i < len(f) {
		return f[i]
	}
	return gjson.Result{Type: gjson.String, Str: place}
}

func (f filler) fill(text string, escape func(string) string) string {
	return slot.ReplaceAllStringFunc(text, func(place string) string {
		if value := f.value(place); value.Type != gjson.String {
			return escape(value.Raw)
		}
		return escape(f.value(place).Str)
	})
}

func asIs(s string) string { return s }

func (f filler) text(text chat.Text) {
	for i, span := range text {
		text[i].Text, text[i].URL = f.fill(span.Text, asIs), safeURL(f.fill(span.URL, url.QueryEscape))
	}
}

func (f filler) block(block chat.Block) chat.Block {
	switch b := block.(type) {
	case chat.Paragraph:
		f.text(b.Text)
	case chat.Heading:
		f.text(b.Text)
	case chat.Quote:
		f.text(b.Text)
	case chat.Code:
		return chat.Code{Language: b.Language, Source: f.fill(b.Source, asIs)}
	case chat.List:
		for _, item := range b.Items {
			f.text(item.Text)
		}
	case chat.Table:
		for _, row := range append([][]chat.Text{b.Head}, b.Rows...) {
			for _, cell := range row {
				f.text(cell)
			}
		}
	default:
	}
	return block
}
