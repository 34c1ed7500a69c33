package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxSchemaDepth = 64

// portableSchema rewrites a tool's schema so that providers accept it. The result may
// allow more than the original, against which arguments are still checked. Properties
// keep their order, because a model writes arguments in the order that it reads them.
func portableSchema(schema json.RawMessage, style schemaStyle) (json.RawMessage, error) {
	if len(schema) > 0 && !json.Valid(schema) {
		return nil, errors.New("its schema is not JSON")
	}
	w := schemaWriter{schemaStyle: style}
	root := gjson.ParseBytes(schema)
	fields := []string{`"type":"object"`, `"properties":` + w.named(rootProperties(root), 1)}
	for _, m := range members(root) {
		switch m.key.Str {
		case "type", "properties", "$ref", "oneOf", "anyOf", "allOf", "enum", "const", "not":
		default:
			fields = w.appendKeyword(fields, m, 0)
		}
	}
	if w.tooDeep {
		return nil, fmt.Errorf("its schema nests more than %d deep", maxSchemaDepth)
	}
	var portable bytes.Buffer
	err := json.Compact(&portable, []byte(braces(fields)))
	return portable.Bytes(), err
}

type member struct{ key, value gjson.Result }

func members(object gjson.Result) []member {
	var all []member
	if object.IsObject() {
		for key, value := range object.ForEach {
			all = append(all, member{key, value})
		}
	}
	return all
}

// rootProperties includes those of the root's alternatives, which OpenAI forbids there.
func rootProperties(root gjson.Result) []member {
	definitions := map[string]gjson.Result{}
	for _, section := range []string{"$defs", "definitions"} {
		for _, m := range members(root.Get(section)) {
			definitions["#/"+section+"/"+m.key.Str] = m.value
		}
	}
	var properties []member
	seen := map[string]bool{}
	for _, s := range slices.Concat([]gjson.Result{root}, root.Get("allOf").Array(), root.Get("anyOf").Array(), root.Get("oneOf").Array()) {
		ref := s.Get("$ref").Str
		for _, m := range slices.Concat(members(s.Get("properties")), members(definitions[ref].Get("properties"))) {
			if !seen[m.key.Str] {
				seen[m.key.Str], properties = true, append(properties, m)
			}
		}
		delete(definitions, ref)
	}
	return properties
}

type schemaStyle struct{ gemini, bare bool }

type schemaWriter struct {
	schemaStyle
	tooDeep bool
}

// schema rewrites a schema or a list of them.
func (w *schemaWriter) schema(s gjson.Result, depth int) string {
	var parts []string
	switch {
	case depth > maxSchemaDepth:
		w.tooDeep = true
		return "{}"
	case s.IsArray():
		for _, element := range s.Array() {
			parts = append(parts, w.schema(element, depth+1))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	for _, m := range members(s) { // a boolean schema has none, and becomes {}
		if m.key.Str != "const" || !s.Get("enum").Exists() {
			parts = w.appendKeyword(parts, m, depth)
		}
	}
	if strings.Contains(s.Get("type").Raw, `"array"`) && !s.Get("items").Exists() {
		parts = append(parts, `"items":{}`)
	}
	return braces(parts)
}

func (w *schemaWriter) named(schemas []member, depth int) string {
	var fields []string
	for _, m := range schemas {
		fields = append(fields, m.key.Raw+":"+w.schema(m.value, depth))
	}
	return braces(fields)
}

func (w *schemaWriter) appendKeyword(fields []string, m member, depth int) []string {
	key, value := m.key.Raw, m.value.Raw
	switch m.key.Str {
	case "$schema", "$comment", "title", "discriminator":
		return fields
	case "examples", "format", "exclusiveMinimum", "exclusiveMaximum":
		if w.gemini {
			return fields
		}
	case "description":
		if w.bare {
			return fields
		}
	case "type":
		if types := m.value.Array(); w.bare && len(types) == 2 && types[0].Str == "null" {
			value = types[1].Raw
		}
	case "const":
		key, value = `"enum"`, "["+value+"]"
	case "properties", "patternProperties", "$defs", "definitions":
		value = w.named(members(m.value), depth+1)
	case "items", "prefixItems", "anyOf", "oneOf", "allOf":
		value = w.schema(m.value, depth+1)
	case "additionalProperties":
		if m.value.Type == gjson.False { // models seldom invent an argument, and are told when they do
			return fields
		}
		fallthrough
	case "propertyNames", "contains", "not", "if", "then", "else":
		if m.value.IsObject() {
			value = w.schema(m.value, depth+1)
		}
	}
	return append(fields, key+":"+value)
}

func braces(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }
