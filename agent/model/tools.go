package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

const (
	// maxTools and maxToolName are OpenAI's limits.
	maxTools    = 128
	maxToolName = 64
	maxCached   = 1024
)

func validName(name string) bool {
	return name != "" && len(name) <= maxToolName && !notInName.MatchString(name)
}

// tools puts definitions in the protocol's form, sorted so that prefix caches hit.
func (c *Client) tools(tools []Tool) ([]openai.Tool, error) {
	if len(tools) > maxTools {
		return nil, &Error{Kind: KindRejected, message: fmt.Sprintf(
			"%d tools are on offer, and a model takes at most %d. Switch some off, or remove an MCP server.", len(tools), maxTools)}
	}
	var defined []openai.Tool
	for _, t := range slices.SortedFunc(slices.Values(tools), func(a, b Tool) int { return strings.Compare(a.Name, b.Name) }) {
		schema, err := c.schemas.get(t.Schema, schemaStyle{gemini: strings.Contains(c.config.Name, "gemini"), bare: t.Bare})
		if !validName(t.Name) {
			err = fmt.Errorf("its name is not 1 to %d letters, digits, _ or -", maxToolName)
		}
		if err != nil {
			return nil, &Error{Kind: KindRejected, message: fmt.Sprintf(
				"The tool %.80q cannot be offered to a model: %v. Fix it or switch it off.", t.Name, err)}
		}
		function := openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: schema}
		tool := openai.Tool{Type: openai.ToolTypeFunction, Function: &function}
		if c.config.API == Responses {
			tool = openai.NewResponseFunctionTool(function)
			tool.Parameters["strict"] = false // on by default here, and it allows only a subset of JSON Schema
		}
		defined = append(defined, tool)
	}
	return defined, nil
}

// schemaCache saves rewriting the same schemas in every round.
type schemaCache struct {
	mu       sync.Mutex
	portable map[styledSchema]json.RawMessage
}

type styledSchema struct {
	schema string
	schemaStyle
}

func (s *schemaCache) get(schema json.RawMessage, style schemaStyle) (json.RawMessage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if portable, ok := s.portable[styledSchema{string(schema), style}]; ok {
		return portable, nil
	}
	portable, err := portableSchema(schema, style)
	if err != nil {
		return nil, err
	}
	if s.portable == nil || len(s.portable) >= maxCached {
		s.portable = map[styledSchema]json.RawMessage{}
	}
	s.portable[styledSchema{string(schema), style}] = portable
	return portable, nil
}
