package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reprise/reprise/agent/tools/web"
	"github.com/reprise/reprise/internal/document"
)

// view is a page at one moment. Only its frames' addresses may hold a secret.
type view struct {
	tab      *tab
	main     frame
	url      string
	title    string
	text     string
	elements []element
	// covered lists the nodes that a screenshot must not show.
	covered []int
}

func (b *browser) look(ctx context.Context) (*view, error) {
	t, err := b.await(ctx, func(*tab) bool { return true })
	if err != nil {
		return nil, err
	}
	docs, err := t.capture(ctx)
	if err != nil {
		return nil, err
	}
	v := newView(docs, &b.secrets, &b.numbers)
	v.tab = t
	return v, nil
}

func newView(docs []*dom, s *secrets, numbers *numbering) *view {
	main := docs[0]
	r := renderer{view: &view{main: main.frame}, secrets: s, numbers: numbers, labels: map[*dom]labels{}}
	for _, doc := range docs {
		s.mask(doc)
		r.labels[doc] = labelsOf(doc)
		for _, n := range doc.nodes {
			unseen := s.pattern != nil && n.tag == "iframe" && len(n.children) == 0
			if n.secret || unseen {
				r.cover(n)
			}
		}
	}
	r.url, r.title = clip(s.hide(cmp.Or(main.UnreachableURL, main.address())), 10*maxLabel), clip(main.title, maxLabel)
	if main.UnreachableURL == "" { // Chromium's page about the error has a button that would send the request again
		root := &html.Node{Type: html.DocumentNode}
		r.add(root, main.nodes[0], true)
		r.text = web.Text(root, nil)
	}
	return r.view
}

// renderer rebuilds what is visible of a page, with a marker for each element.
type renderer struct {
	*view
	secrets *secrets
	numbers *numbering
	labels  map[*dom]labels
}

func (r renderer) cover(n *node) {
	// A list or a text area draws its children itself.
	for up := n.parent; !n.drawn && up != nil; up = up.parent {
		if up.isControl() {
			n = up
		}
	}
	if n.drawn {
		r.covered = append(r.covered, n.id.backend)
	}
}

// add appends n to parent. Worded is unset inside an element whose marker holds all of its text.
func (r renderer) add(parent *html.Node, n *node, worded bool) {
	say := func(text string) { parent.AppendChild(&html.Node{Type: html.TextNode, Data: text}) }
	switch {
	case n.tag == "" && worded && (n.drawn || strings.TrimSpace(n.text) == ""):
		say(n.text)
		return
	case n.tag == "", n.tag == "iframe" && !n.drawn:
		return
	}
	if n.drawn {
		box := &html.Node{Type: html.ElementNode, Data: n.tag, DataAtom: n.shape()}
		if worded {
			box.Attr = []html.Attribute{{Key: "alt", Val: n.attributes["alt"]}}
		}
		parent.AppendChild(box)
		parent = box
	}
	if role := n.role(); role != "" && n.id.loader != "" {
		e := r.element(n, role)
		r.elements = append(r.elements, e)
		say(" [" + e.String() + n.state(role) + "] ")
		if n.isControl() && !n.editable() {
			return
		}
		worded = n.editable() || strings.HasSuffix(e.label, "…")
	}
	for _, child := range n.children {
		r.add(parent, child, worded)
	}
}

// shape is the tag by which n is laid out as text.
func (n *node) shape() atom.Atom {
	switch a := atom.Lookup([]byte(n.tag)); {
	case slices.Contains([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Li, atom.Td, atom.Th, atom.Tr, atom.Table, atom.Pre, atom.P, atom.Br}, a),
		a == atom.Img && n.role() == "":
		return a
	case a == atom.Iframe || !strings.HasPrefix(n.display, "inline"):
		return atom.Div
	}
	return atom.Span
}

func (r renderer) element(n *node, role string) element {
	e := element{id: n.id, frame: n.doc.frame, number: r.numbers.of(n.id), role: role, label: clip(r.labels[n.doc].of(n, role), maxLabel)}
	if base, err := url.Parse(n.doc.base); err == nil && role == "link" {
		if target, err := base.Parse(strings.TrimSpace(n.attributes["href"])); err == nil && target.Scheme != "javascript" {
			e.href = clip(r.secrets.hide(target.String()), 10*maxLabel)
		}
	}
	return e
}

// find returns the element with this number, or else the only one with this label. A nil view has none.
func (v *view) find(name string, accept func(element) bool) (element, error) {
	if v == nil {
		return element{}, errNoPage
	}
	var found, known []string
	var last element
	for _, e := range v.elements {
		if strconv.Itoa(e.number) == name {
			return e, nil
		}
		if accept(e) {
			if known = append(known, e.label); strings.EqualFold(e.label, squeeze(name)) {
				found, last = append(found, strconv.Itoa(e.number)), e
			}
		}
	}
	switch len(found) {
	case 1:
		return last, nil
	case 0:
		return element{}, fmt.Errorf("the page has no such element as %s%s; browser_read lists them, and numbers change with each page",
			document.Quote(name), document.Alternatives(name, "the labels", known))
	}
	return element{}, fmt.Errorf("%d elements are labelled %s; give one of the numbers %s", len(found), document.Quote(name), document.Join(found))
}

// target says what an approval to use e is for: this element, in this very document, at this address.
func (v *view) target(e element) string {
	return fmt.Sprintf("%s on %s (page %s)", e, v.url, e.id.loader)
}
