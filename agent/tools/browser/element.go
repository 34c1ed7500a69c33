package browser

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxLabel is in characters.
const maxLabel = 200

// element is something on a page that can be clicked or typed into.
type element struct {
	id     nodeID
	frame  frame
	number int
	role   string
	label  string
	href   string
}

// String is what a model is shown, and what an approval is bound to.
func (e element) String() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s %q %s", e.number, e.role, e.label, e.href))
}

// numbering gives no number twice, so that one from an earlier page cannot hit something on this one.
type numbering struct {
	last  int
	known map[nodeID]int
}

func (n *numbering) of(id nodeID) int {
	if n.known[id] == 0 {
		if n.known == nil {
			n.known = map[nodeID]int{}
		}
		n.last++
		n.known[id] = n.last
	}
	return n.known[id]
}

var ariaRoles = strings.Fields("button link checkbox radio switch tab option treeitem menuitem menuitemcheckbox menuitemradio combobox")

// role is empty for a node that a person would not click or type into.
func (n *node) role() string {
	_, linked := n.attributes["href"]
	_, handled := n.attributes["onclick"]
	switch {
	case !n.drawn || n.tag == "" || strings.HasPrefix(n.tag, "::"):
		return ""
	case n.tag == "input":
		return inputRole(strings.ToLower(n.attributes["type"]))
	case n.tag == "textarea" || n.editable():
		return "field"
	case n.tag == "select":
		return "select"
	case slices.Contains(ariaRoles, n.attributes["role"]):
		return n.attributes["role"]
	case n.tag == "a" && linked:
		return "link"
	case n.tag == "button" || n.tag == "summary" || handled || n.cursor == "pointer" && n.parent != nil && n.parent.cursor != "pointer":
		return "button"
	}
	return ""
}

func inputRole(kind string) string {
	switch kind {
	case "submit", "button", "reset", "image":
		return "button"
	case "checkbox", "radio", "password", "file":
		return kind
	}
	return "field"
}

func (n *node) editable() bool {
	value, ok := n.attributes["contenteditable"]
	return ok && value != "false"
}

func (n *node) isControl() bool {
	return n.tag == "input" || n.tag == "textarea" || n.tag == "select" || n.editable()
}

// words is the visible text within n, but for what controls hold.
func (n *node) words() string {
	var text strings.Builder
	var add func(*node)
	add = func(n *node) {
		if n.drawn && n.tag == "" {
			text.WriteString(n.text)
		} else if n.drawn && (n.tag == "img" || n.tag == "br" || n.display != "inline") {
			text.WriteString(" " + n.attributes["alt"] + " ")
		}
		for _, child := range n.children {
			if !child.isControl() {
				add(child)
			}
		}
	}
	add(n)
	return squeeze(text.String())
}

// labels finds the nodes that name others within one document.
type labels struct{ byID, byFor map[string]*node }

func labelsOf(doc *dom) labels {
	l := labels{map[string]*node{}, map[string]*node{}}
	for _, n := range slices.Backward(doc.nodes) {
		if id := n.attributes["id"]; id != "" {
			l.byID[id] = n
		}
		if id := n.attributes["for"]; id != "" && n.tag == "label" {
			l.byFor[id] = n
		}
	}
	return l
}

// of names an element by what a person sees, and failing that by what a screen reader would say.
func (l labels) of(n *node, role string) string {
	seen := n
	if n.isControl() {
		seen = l.byFor[n.attributes["id"]]
		for up := n.parent; seen == nil && up != nil; up = up.parent {
			if up.tag == "label" {
				seen = up
			}
		}
	}
	var visible, referred string
	if n.tag == "input" && role == "button" {
		visible = cmp.Or(n.text, n.attributes["alt"], n.attributes["type"])
	} else if seen != nil {
		visible = seen.words()
	}
	for id := range strings.FieldsSeq(n.attributes["aria-labelledby"]) {
		if other := l.byID[id]; other != nil && len(referred) < maxLabel {
			referred += other.words() + " "
		}
	}
	a := n.attributes
	return squeeze(cmp.Or(visible, a["aria-label"], referred, a["placeholder"], a["title"], a["name"], a["id"]))
}

// state is what an element holds, as it follows the label.
func (n *node) state(role string) (state string) {
	switch {
	case role == "password" && n.text != "":
		state = " filled"
	case role == "field" && n.text != "":
		state = " = " + strconv.Quote(clip(n.text, 10*maxLabel))
	case role == "select":
		state = n.options()
	case n.checked || n.attributes["aria-checked"] == "true" || n.attributes["aria-selected"] == "true":
		state = " checked"
	}
	if _, disabled := n.attributes["disabled"]; disabled {
		state += " disabled"
	}
	return state
}

func (n *node) options() (list string) {
	for _, child := range n.children {
		if child.tag != "option" {
			list += child.options()
			continue
		}
		var text strings.Builder
		for _, run := range child.children {
			text.WriteString(run.text)
		}
		if list += " | " + clip(squeeze(text.String()), maxLabel); child.checked {
			list += " (chosen)"
		}
	}
	return list
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func clip(text string, characters int) string {
	if kept := fmt.Sprintf("%.*s", characters, text); len(kept) < len(text) {
		return kept + "…"
	}
	return text
}
