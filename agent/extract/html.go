package extract

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reprise/reprise/agent/tools/web"
)

// maxTags counts opening and closing tags. Each takes up to 400 bytes with its text.
const maxTags = 500_000

func fromHTML(source string) (string, error) {
	if len(source) > maxHTML {
		return "", tooLarge(maxHTML)
	}
	if strings.Count(source, "<") > maxTags {
		return "", fmt.Errorf("has more than %d HTML tags; split it, or save it as text", maxTags)
	}
	root, err := web.Parse(source)
	if err != nil {
		return "", errors.New("is HTML that is nested too deeply; save it as text")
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
