package web

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reprise/reprise/internal/htmltree"
)

// readable leaves a page as it is if it cannot be parsed, as when it is nested too deeply or has too many tags.
func readable(source string, base *url.URL) string {
	root, err := htmltree.Parse(source)
	if err != nil {
		return source
	}
	return Text(root, base)
}

// Text writes a page as text, with headings, lists, tables and links much as in Markdown.
func Text(root *html.Node, base *url.URL) string {
	p := page{base: base, linkBudget: maxBody}
	p.children(root)
	return string(bytes.TrimSpace(p.out))
}

type page struct {
	base *url.URL
	out  []byte
	// gap is the white space that is owed before more text, and marker what opens that text.
	gap, marker string
	pre         int // how many <pre> are open
	// linkBudget bounds the addresses written, since each may repeat a long base.
	linkBudget int
}

// gaps go from the weakest to the strongest.
var gaps = []string{"", " ", "\n", "\n\n"}

func (p *page) owe(gap string) {
	if slices.Index(gaps, gap) > slices.Index(gaps, p.gap) {
		p.gap = gap
	}
}

func (p *page) write(text string) {
	p.out = append(append(append(p.out, p.gap...), p.marker...), text...)
	p.gap, p.marker = "", ""
}

func (p *page) text(text string) {
	if p.pre > 0 {
		p.write(text)
		return
	}
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		p.owe(" ")
	}
	if words := strings.Fields(text); len(words) > 0 {
		p.write(strings.Join(words, " "))
	}
	if strings.TrimRightFunc(text, unicode.IsSpace) != text {
		p.owe(" ")
	}
}

func (p *page) children(parent *html.Node) {
	for n := range parent.ChildNodes() {
		if _, hidden := attribute(n, "hidden"); n.Type == html.TextNode {
			p.text(n.Data)
		} else if n.Type == html.ElementNode && !hidden {
			p.element(n)
		}
	}
}

func (p *page) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe:
	case atom.Base:
		if target := p.target(n); target != nil {
			p.base = target
		}
	case atom.A:
		p.link(n)
	case atom.Img:
		alt, _ := attribute(n, "alt")
		p.text(alt)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.block(n, "\n\n", strings.Repeat("#", int(n.Data[1]-'0'))+" ")
	case atom.Li:
		p.block(n, "\n", "- ")
	case atom.Td, atom.Th:
		p.owe(" ")
		p.write("|") // even for an empty cell, so that columns keep their places
		p.block(n, " ", "")
	case atom.Pre:
		p.pre++
		p.block(n, "\n\n", "")
		p.pre--
	case atom.P, atom.Title, atom.Table, atom.Blockquote, atom.Hr:
		p.block(n, "\n\n", "")
	case atom.Br, atom.Div, atom.Tr, atom.Ul, atom.Ol, atom.Dt, atom.Dd, atom.Section, atom.Article, atom.Header, atom.Footer, atom.Nav,
		atom.Main, atom.Aside, atom.Form, atom.Caption, atom.Figcaption, atom.Summary, atom.Details, atom.Address, atom.Legend:
		p.block(n, "\n", "")
	case atom.Option, atom.Button, atom.Label:
		p.block(n, " ", "")
	default:
		p.children(n)
	}
}

func (p *page) block(n *html.Node, gap, marker string) {
	p.owe(gap)
	p.marked(n, marker)
	p.owe(gap)
}

// marked writes n's content after marker, and reports whether it had any. If not, the marker is left out too.
func (p *page) marked(n *html.Node, marker string) bool {
	before, length := p.marker, len(p.out)
	p.marker += marker
	p.children(n)
	if len(p.out) == length {
		p.marker = before
	}
	return len(p.out) > length
}

func (p *page) link(n *html.Node) {
	var target *url.URL
	if p.linkBudget > 0 {
		target = p.target(n)
	}
	if target == nil {
		p.children(n)
		return
	}
	address := target.String()
	p.linkBudget -= len(address)
	if p.marked(n, "[") {
		p.out = append(p.out, "]("+address+")"...)
	}
}

// target is where n's href leads, if that is another page or a mailbox.
func (p *page) target(n *html.Node) *url.URL {
	href, _ := attribute(n, "href")
	if href = strings.TrimSpace(href); href == "" || href[0] == '#' {
		return nil
	}
	target, err := p.base.Parse(href)
	if err != nil || !slices.Contains([]string{"http", "https", "mailto"}, target.Scheme) {
		return nil
	}
	return target
}

func attribute(n *html.Node, name string) (value string, ok bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}
