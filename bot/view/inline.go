package view

import (
	"bufio"
	"bytes"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	markup "github.com/yuin/goldmark/renderer/html"

	"github.com/reprise/reprise/bot/chat"
)

// spans gathers a block's text, joining neighbours that look the same.
type spans struct {
	source []byte
	done   chat.Text
	look   chat.Span
	text   strings.Builder
}

func (d *document) inline(block ast.Node) chat.Text {
	s := spans{source: d.source}
	s.children(block, chat.Span{})
	s.flush()
	return s.done
}

func (s *spans) children(parent ast.Node, look chat.Span) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		s.node(n, look)
	}
}

func (s *spans) node(n ast.Node, look chat.Span) {
	switch n := n.(type) {
	case *ast.Text:
		if value := n.Value(s.source); n.IsRaw() {
			s.write(look, strings.ReplaceAll(string(value), "\n", " "))
		} else {
			s.write(look, unescape(value))
		}
		if n.SoftLineBreak() || n.HardLineBreak() { // in chat, a new line is meant as one
			s.write(look, "\n")
		}
	case *ast.CodeSpan:
		look.Style |= chat.Mono
	case *ast.Emphasis:
		look.Style |= [...]chat.Style{1: chat.Italic, 2: chat.Bold}[n.Level]
	case *gfm.Strikethrough:
		// Markdown strikes with one tilde too, but there it means "about" or a home folder.
		if !bytes.HasPrefix(s.source[max(n.Pos(), 0):], []byte("~~")) {
			s.write(look, "~")
			defer s.write(look, "~")
			break
		}
		look.Style |= chat.Strike
	case *gfm.TaskCheckBox:
		s.write(look, map[bool]string{false: "☐ ", true: "☑ "}[n.IsChecked])
	case *ast.RawHTML:
		raw := string(n.Segments.Value(s.source))
		if slices.Contains([]string{"<br>", "<br/>", "<br />"}, raw) { // the only way to break a line in a table
			raw = "\n"
		}
		s.write(look, raw)
	case *ast.AutoLink:
		look.URL = safeURL(string(n.URL(s.source)))
		s.write(look, string(n.Label(s.source)))
	case *ast.Link:
		s.link(n, unescape(n.Destination), look)
		return
	case *ast.Image: // showing it would fetch an address that a model chose
		s.link(n, unescape(n.Destination), look)
		return
	}
	s.children(n, look)
}

func (s *spans) link(label ast.Node, target string, look chat.Span) {
	look.URL = safeURL(target)
	s.children(label, look)
	switch {
	case !label.HasChildren():
		s.write(look, target)
	case look.URL == "" && target != "":
		s.write(look, " ("+target+")")
	}
}

func (s *spans) write(look chat.Span, text string) {
	if look != s.look {
		s.flush()
		s.look = look
	}
	s.text.WriteString(text)
}

func (s *spans) flush() {
	if span := s.look; s.text.Len() > 0 {
		span.Text = s.text.String()
		s.done = append(s.done, span)
		s.text.Reset()
	}
}

// safeURL is target if it may be a link, and otherwise empty.
func safeURL(target string) string {
	u, err := url.Parse(target)
	if err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")) {
		return target
	}
	return ""
}

// unescape resolves backslashes and entities, which goldmark does in one pass only on the way to HTML.
func unescape(source []byte) string {
	if !bytes.ContainsAny(source, `\&`) {
		return string(source)
	}
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, len(source))
	markup.DefaultWriter.Write(w, source)
	_ = w.Flush() // a Builder takes anything
	return html.UnescapeString(escaped.String())
}
