// Package htmltree parses HTML into a tree whose size is bounded by that of its source.
package htmltree

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/reprise/reprise/internal/lazy"
)

// MaxTags is the most tags of one page, opening and closing. Each takes up to 400 bytes with its text.
const MaxTags = 500_000

// The standard has a parser copy every unclosed <b>, <a> and the like into each later paragraph,
// so that 400 KB can become gigabytes. Under another name they are ordinary elements.
const disguise = "x-plain-"

var formatting = lazy.Regexp(`(?i)(</?)((?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])`)

// Parse reads a page as a browser without scripts would, except that formatting which
// is left open ends with its paragraph. An error says what the page is or has.
func Parse(source string) (*html.Node, error) {
	if strings.Count(source, "<") > MaxTags {
		return nil, fmt.Errorf("has more than %d HTML tags", MaxTags)
	}
	source = formatting().ReplaceAllString(source, "${1}"+disguise+"${2}")
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, errors.New("is HTML that is nested too deeply")
	}
	for n := range root.Descendants() {
		// What looked like a tag may have been text, as in a textarea or an attribute.
		if n.Data = strings.ReplaceAll(n.Data, disguise, ""); n.Type == html.ElementNode {
			n.DataAtom = atom.Lookup([]byte(n.Data))
		}
		for i := range n.Attr {
			n.Attr[i].Val = strings.ReplaceAll(n.Attr[i].Val, disguise, "")
		}
	}
	return root, nil
}
