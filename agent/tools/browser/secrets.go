package browser

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise/reprise/agent/vault"
)

// secrets keeps what a browser has filled in out of all that it returns. It knows
// the ways in which a page shows a value by accident, not every way to disguise one.
type secrets struct {
	values  []string
	fields  map[nodeID]bool
	pattern *regexp.Regexp // nil until there is a value
	encoded vault.Scrubber
}

func (s *secrets) add(field nodeID, value string) {
	if s.fields == nil {
		s.fields = map[nodeID]bool{}
	}
	s.fields[field] = true
	if value = strings.TrimSpace(value); value == "" || slices.Contains(s.values, value) {
		return
	}
	s.values = append(s.values, value)
	forms := make([]string, len(s.values))
	for i, value := range s.values {
		// The scrubber finds base64 anywhere, but leaves its last bytes.
		forms[i] = spellings(value) + "|(?-i:" + regexp.QuoteMeta(base64.StdEncoding.EncodeToString([]byte(value))) + ")"
	}
	s.pattern = regexp.MustCompile("(?i)" + strings.Join(forms, "|"))
	s.pattern.Longest()
	s.encoded = vault.NewScrubber(s.values...)
}

// spellings matches a value however it is spaced, and whichever of its characters an address escapes.
func spellings(value string) string {
	var parts []string
	for _, c := range value {
		escaped := strings.ReplaceAll(fmt.Sprintf(" % X", string(c)), " ", "%")
		if unicode.IsSpace(c) {
			parts = append(parts, `(?:\+|`+escaped+`)?`)
		} else {
			parts = append(parts, "(?:"+regexp.QuoteMeta(string(c))+"|"+escaped+")")
		}
	}
	return strings.Join(parts, `[\s\v\x85\p{Z}]*`) // all that unicode.IsSpace knows
}

func (s *secrets) hide(text string) string {
	if s.pattern == nil {
		return text
	}
	return s.encoded.Text(s.pattern.ReplaceAllLiteralString(text, vault.Mask))
}

// mask rewrites a document without the secrets, and marks the nodes that show one.
func (s *secrets) mask(doc *dom) {
	if s.pattern == nil {
		return
	}
	doc.title = s.hide(doc.title)
	var runs []*node
	for _, n := range doc.nodes {
		for name, value := range n.attributes {
			if name == "type" { // never shown, and a secret such as "word" must not unmask a password field
				continue
			}
			hidden := s.hide(value)
			n.attributes[name] = hidden
			n.secret = n.secret || hidden != value && slices.Contains([]string{"alt", "placeholder", "label"}, name)
		}
		switch filled := s.fields[n.id] || n.parent != nil && n.parent.secret && n.parent.editable(); {
		case filled && n.text != "": // whatever the page has made of it
			n.text, n.secret = vault.Mask, true
		case filled && n.editable():
			n.secret = true
		case n.tag == "" && n.drawn:
			runs = append(runs, n)
		default:
			n.rewrite(s.hide(n.text))
		}
	}
	s.maskRuns(runs)
}

// maskRuns finds secrets in text that markup may have split.
func (s *secrets) maskRuns(runs []*node) {
	var joined strings.Builder
	for _, n := range runs {
		joined.WriteString(n.text)
	}
	whole := joined.String()
	matches := s.pattern.FindAllStringIndex(whole, -1)
	start := 0
	for _, n := range runs {
		end, kept := start+len(n.text), strings.Builder{}
		for len(matches) > 0 && matches[0][0] < end {
			if matches[0][0] >= start {
				kept.WriteString(whole[start:matches[0][0]] + vault.Mask)
			}
			if start = min(matches[0][1], end); matches[0][1] > end {
				break
			}
			matches = matches[1:]
		}
		n.rewrite(s.encoded.Text(kept.String() + whole[start:end]))
		start = end
	}
}

func (n *node) rewrite(text string) {
	n.secret, n.text = n.secret || text != n.text, text
}
