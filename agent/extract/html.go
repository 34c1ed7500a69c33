package extract

import (
	"fmt"
	"net/url"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reprise/reprise/agent/tools/web"
	"github.com/reprise/reprise/internal/htmltree"
)

func fromHTML(source string) (string, error) {
	if len(source) > maxHTML {
		return "", tooLarge(maxHTML)
	}
	root, err := htmltree.Parse(source)
	if err != nil {
		return "", fmt.Errorf("%w; split it, or save it as text", err)
	}
	for _, n := range slices.Collect(root.Descendants()) {
		switch {
		case n.Type != html.ElementNode:
		case isNavigation(n):
			n.Parent.RemoveChild(n)
		case n.DataAtom == atom.Pre: // so that a comment in code is not taken for a heading
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: "```\n"}, n.FirstChild)
			n.AppendChild(&html.Node{Type: html.TextNode, Data: "\n```"})
		}
	}
	return web.Text(root, &url.URL{}), nil
}

// isNavigation finds menus and tables of contents, which name every subject and explain none.
func isNavigation(n *html.Node) bool {
	return n.DataAtom == atom.Nav || slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "role" && a.Val == "navigation" ||
			a.Key == "class" && slices.Contains([]string{"toc", "navheader", "navfooter"}, a.Val)
	})
}
