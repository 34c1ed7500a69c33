package document

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// YAML writes n for a person to read and edit. [Parse] reads it back as the same value.
func (n *Node) YAML() string {
	out, err := yaml.Dump(n.yaml(), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		panic(err) // only text that is not UTF-8 fails, and no parser makes any
	}
	return string(out)
}

func (n *Node) yaml() *yaml.Node {
	switch n.Kind {
	case String:
		return yamlString(n.Text)
	case List:
		y := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items {
			y.Content = append(y.Content, item.yaml())
		}
		return y
	case Object:
		y := &yaml.Node{Kind: yaml.MappingNode}
		for _, f := range n.Fields {
			y.Content = append(y.Content, yamlString(f.Key), f.Value.yaml())
		}
		return y
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(n.JSON())}
	}
}

// yamlString leaves the style to the emitter, except where the text would
// read back as something else or would hide a character.
func yamlString(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	hidden := strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) && c != '\n' && c != '\t' })
	switch {
	case hidden, unquotedKind(text) != String, text == mergeKey, unicode.IsSpace(rune(text[0])):
		y.Style = yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		y.Style = yaml.LiteralStyle
	}
	return y
}
