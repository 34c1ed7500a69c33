package web

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// disguise is put before a tag's name to make it an element that the parser does not know.
const disguise = "reprise-plain-"

var formatting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(</?)((?i:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])`)
})

// Parse reads HTML into a tree whose size is in proportion to it.
//
// HTML's rules copy each formatting element that is left open into every later
// paragraph, so a small page can ask for gigabytes. They are parsed as plain elements instead.
func Parse(source string) (*html.Node, error) {
	source = formatting().ReplaceAllString(source, "${1}"+disguise+"${2}")
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, err
	}
	for n := range root.Descendants() {
		if n.Data = strings.ReplaceAll(n.Data, disguise, ""); n.Type == html.ElementNode {
			n.DataAtom = atom.Lookup([]byte(n.Data))
		}
		for i := range n.Attr {
			n.Attr[i].Val = strings.ReplaceAll(n.Attr[i].Val, disguise, "")
		}
	}
	return root, nil
}
