package browser

import (
	"context"
	"errors"
	"maps"
	"strings"
)

// frame is a document's place in a tab. The loader is new for each document that it holds.
type frame struct {
	ID, LoaderID, URL, URLFragment, SecurityOrigin, UnreachableURL string
}

func (f frame) address() string { return f.URL + f.URLFragment }

type frameTree struct {
	Frame       frame
	ChildFrames []frameTree
}

func (t *tab) frames(ctx context.Context) (map[string]frame, error) {
	var reply struct{ FrameTree frameTree }
	if err := t.call(ctx, "Page.getFrameTree", nil, &reply); err != nil {
		return nil, err
	}
	frames := map[string]frame{}
	for queue := []frameTree{reply.FrameTree}; len(queue) > 0; queue = append(queue[1:], queue[0].ChildFrames...) {
		frames[queue[0].Frame.ID] = queue[0].Frame
	}
	return frames, nil
}

// nodeID names a node for as long as its document lasts.
type nodeID struct {
	loader  string
	backend int
}

// node is an element or a run of text. A frame's document is the child of its element.
type node struct {
	id       nodeID
	doc      *dom
	parent   *node
	children []*node

	tag        string // empty for text
	text       string // or a field's value
	attributes map[string]string
	checked    bool // or selected
	// drawn is set if it takes up room and is not hidden.
	drawn           bool
	display, cursor string
	// secret is set if it holds some of a filled secret.
	secret bool
}

// dom is one document.
type dom struct {
	frame
	title, base string
	nodes       []*node // the root first, and parents before their children
}

// snapshot is the reply to DOMSnapshot.captureSnapshot: columns of indexes into Strings.
type snapshot struct {
	Strings   []string
	Documents []struct {
		FrameID, Title, BaseURL int
		Nodes                   struct {
			ParentIndex, NodeName, NodeValue, BackendNodeID []int
			Attributes                                      [][]int
			InputValue, TextValue, ContentDocumentIndex     sparse
			InputChecked, OptionSelected                    sparse
		}
		Layout struct {
			NodeIndex, Text []int
			Styles          [][]int
		}
	}
}

// sparse is a column that few nodes have a value in.
type sparse struct{ Index, Value []int }

// at is forgiving, since a snapshot comes from the process that runs the page. -1 stands for nothing.
func at[T any](list []T, i int) (value T) {
	if i >= 0 && i < len(list) {
		value = list[i]
	}
	return value
}

// capture returns a tab's documents, the main one first. It runs no script in them.
func (t *tab) capture(ctx context.Context) ([]*dom, error) {
	for range 5 {
		before, err := t.frames(ctx)
		if err != nil {
			return nil, err
		}
		var s snapshot
		if err := t.call(ctx, "DOMSnapshot.captureSnapshot", params{"computedStyles": []string{"display", "visibility", "cursor"}}, &s); err != nil {
			return nil, err
		}
		after, err := t.frames(ctx)
		if err != nil {
			return nil, err
		}
		// A frame that moved on meanwhile gets no origin, and nothing in it can be used.
		maps.DeleteFunc(after, func(id string, f frame) bool { return before[id].LoaderID != f.LoaderID })
		if docs := s.documents(after); len(docs) > 0 && docs[0].ID == t.id {
			return docs, nil
		}
	}
	return nil, errors.New("the page keeps changing its address; read it again")
}

func (s *snapshot) documents(frames map[string]frame) []*dom {
	docs := make([]*dom, len(s.Documents))
	for i := range docs {
		docs[i] = s.document(i, frames)
	}
	framed := map[int]bool{}
	for i, raw := range s.Documents {
		for j, index := range raw.Nodes.ContentDocumentIndex.Index {
			inner := at(raw.Nodes.ContentDocumentIndex.Value, j)
			if owner := at(docs[i].nodes, index); owner != nil && inner > i && inner < len(docs) && !framed[inner] {
				owner.children, framed[inner] = docs[inner].nodes[:1], true
			}
		}
	}
	return docs
}

func (s *snapshot) document(index int, frames map[string]frame) *dom {
	raw, text := s.Documents[index], func(i int) string { return at(s.Strings, i) }
	doc := &dom{frame: frames[text(raw.FrameID)], title: text(raw.Title), base: text(raw.BaseURL)}
	for i := range max(1, len(raw.Nodes.ParentIndex)) {
		n := &node{id: nodeID{doc.LoaderID, at(raw.Nodes.BackendNodeID, i)}, doc: doc, parent: at(doc.nodes, at(raw.Nodes.ParentIndex, i))}
		if n.tag = strings.ToLower(text(at(raw.Nodes.NodeName, i))); n.tag == "#text" {
			n.tag, n.text = "", text(at(raw.Nodes.NodeValue, i))
		}
		if pairs := at(raw.Nodes.Attributes, i); len(pairs) > 0 {
			n.attributes = map[string]string{}
			for ; len(pairs) >= 2; pairs = pairs[2:] {
				n.attributes[text(pairs[0])] = text(pairs[1])
			}
		}
		if n.parent != nil {
			n.parent.children = append(n.parent.children, n)
		}
		doc.nodes = append(doc.nodes, n)
	}
	each := func(indexes []int, set func(n *node, row int)) {
		for row, i := range indexes {
			if n := at(doc.nodes, i); n != nil {
				set(n, row)
			}
		}
	}
	for _, values := range []sparse{raw.Nodes.InputValue, raw.Nodes.TextValue} {
		each(values.Index, func(n *node, row int) { n.text = text(at(values.Value, row)) })
	}
	for _, marks := range []sparse{raw.Nodes.InputChecked, raw.Nodes.OptionSelected} {
		each(marks.Index, func(n *node, _ int) { n.checked = true })
	}
	each(raw.Layout.NodeIndex, func(n *node, row int) {
		style := at(raw.Layout.Styles, row)
		n.display, n.drawn, n.cursor = text(at(style, 0)), text(at(style, 1)) == "visible", text(at(style, 2))
		if n.tag == "::before" || n.tag == "::after" {
			n.text += text(at(raw.Layout.Text, row))
		}
	})
	return doc
}
