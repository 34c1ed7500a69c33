package tool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/suggest"
)

// explainer walks a value beside its schema and says plainly what does not fit.
type explainer struct {
	root *jsonschema.Schema
	open map[*document.Node]bool
}

// value explains n. Applied holds the schemas that led here without leaving n, to end a cycle.
func (e explainer) value(s *jsonschema.Schema, n *document.Node, path string, applied []*jsonschema.Schema) []document.Problem {
	if s == nil || slices.Contains(applied, s) || e.open[n] && n.Kind == document.Null {
		return nil
	}
	if !admits(s, n) {
		return e.wrongType(types(s), n, path)
	}
	applied = append(applied, s)
	found := e.value(e.target(s.Ref), n, path, applied)
	for _, part := range s.AllOf {
		found = append(found, e.value(part, n, path, applied)...)
	}
	found = append(found, e.choice(s.AnyOf, n, path, applied)...)
	found = append(found, e.choice(s.OneOf, n, path, applied)...)
	if e.open[n] {
		return found
	}
	if demand := unmet(s, n); demand != "" {
		found = append(found, misfit(n.Line, "argument %s must %s", document.Quote(path), demand)...)
	}
	if n.Kind == document.Object {
		found = append(found, e.object(s, n, path)...)
	}
	for i := len(s.PrefixItems); i < len(n.Items) && len(found) < maxMisfits; i++ {
		found = append(found, e.value(s.Items, n.Items[i], path+"["+strconv.Itoa(i)+"]", nil)...)
	}
	return found
}

// target follows a reference to a definition. The validator follows the rest.
func (e explainer) target(ref string) *jsonschema.Schema {
	if ref == "#" {
		return e.root
	}
	return cmp.Or(e.root.Defs[strings.TrimPrefix(ref, "#/$defs/")], e.root.Definitions[strings.TrimPrefix(ref, "#/definitions/")])
}

// choice explains the alternative that comes nearest, if none fits.
func (e explainer) choice(options []*jsonschema.Schema, n *document.Node, path string, applied []*jsonschema.Schema) []document.Problem {
	var nearest []document.Problem
	var others []string
	for _, option := range options {
		if !admits(option, n) {
			others = append(others, types(option)...)
		} else if found := e.value(option, n, path, applied); len(found) == 0 {
			return nil
		} else if nearest == nil || len(found) < len(nearest) {
			nearest = found
		}
	}
	if nearest == nil && others != nil {
		return e.wrongType(others, n, path)
	}
	return nearest
}

func (e explainer) object(s *jsonschema.Schema, n *document.Node, path string) (found []document.Problem) {
	if path != "" {
		path += "."
	}
	closed := s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil && len(s.PatternProperties) == 0
	known := slices.Sorted(maps.Keys(s.Properties))
	var unknown []string
	for _, f := range n.Fields {
		if len(found) >= maxMisfits {
			return found
		}
		if property, ok := s.Properties[f.Key]; ok {
			found = append(found, e.value(property, f.Value, path+f.Key, nil)...)
			continue
		}
		unknown = append(unknown, f.Key)
		if closed || slices.ContainsFunc(known, func(name string) bool { return confusable(s, f.Key, name) }) {
			found = append(found, misfit(f.Line, "unknown argument %s%s", document.Quote(path+f.Key), document.Alternatives(f.Key, "the arguments", known))...)
		} else if len(s.PatternProperties) == 0 {
			found = append(found, e.value(s.AdditionalProperties, f.Value, path+f.Key, nil)...)
		}
	}
	for _, name := range s.Required {
		if n.Get(name) != nil {
			continue
		}
		hint := ""
		if typo, ok := suggest.Nearest(name, unknown); ok {
			hint = fmt.Sprintf(" (is %s meant to be it?)", document.Quote(typo))
		}
		found = append(found, misfit(n.Line, "argument %q is missing%s", path+name, hint)...)
	}
	return found
}

// confusable reports whether a person would take key for name while a tool
// might not, or the reverse: encoding/json reads "Path" as "path", and a server
// that expects "dryRun" ignores "dry_run".
func confusable(s *jsonschema.Schema, key, name string) bool {
	if s.AdditionalProperties == nil && len(s.PatternProperties) == 0 {
		key, name = strings.Map(dropSeparator, key), strings.Map(dropSeparator, name)
	}
	return strings.EqualFold(key, name)
}

func dropSeparator(c rune) rune {
	if c == '_' || c == '-' {
		return -1
	}
	return c
}
