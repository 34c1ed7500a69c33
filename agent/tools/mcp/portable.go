package mcp

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// One definition that a provider refuses fails every request that offers it.
const (
	maxName        = 64        // of a tool or an argument
	maxDescription = 8 << 10   // bytes
	maxSchema      = 128 << 10 // bytes
)

var (
	notInNames     = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	notInArguments = regexp.MustCompile(`[^A-Za-z0-9_.-]`)
)

// toolName is SERVER__NAME.
func toolName(server, name string) record.ToolName {
	return record.ToolName(portableName(server+"__", name, notInNames))
}

// portableName gives a name that must be altered a hash of the original, so
// that it stays distinct and the same at every start.
func portableName(prefix, name string, unfit *regexp.Regexp) string {
	full := prefix + name
	if clean := unfit.ReplaceAllString(full, "_"); clean != full || len(full) > maxName || full == "" {
		suffix := "_" + record.DigestOf([]byte(name)).Short()
		return clean[:min(len(clean), maxName-len(suffix))] + suffix
	}
	return full
}

func portableDescription(text string) string {
	if len(text) <= maxDescription {
		return text
	}
	return strings.ToValidUTF8(text[:maxDescription], "") + "…"
}

// aliases maps the name under which an argument is offered to the server's, where they differ.
type aliases map[string]string

// portableSchema does what must be undone in a call, or must fail for one tool alone. Package model does the rest.
func portableSchema(raw json.RawMessage) (json.RawMessage, aliases, error) {
	if len(raw) > maxSchema {
		return nil, nil, fmt.Errorf("its schema is larger than %d KiB", maxSchema>>10)
	}
	schema, renamed := object(raw), aliases{}
	given, _ := schema["properties"].(map[string]any)
	properties := make(map[string]any, len(given))
	for name, property := range given {
		alias := portableName("", name, notInArguments)
		if alias != name {
			if _, taken := given[alias]; taken {
				return nil, nil, fmt.Errorf("providers refuse the name of its argument %.80q", name)
			}
			renamed[alias] = name
		}
		properties[alias] = property
	}
	schema["type"], schema["properties"] = "object", properties // providers insist on both
	required, ok := schema["required"].([]any)
	if !ok {
		delete(schema, "required")
	}
	for i, entry := range required {
		if name, ok := entry.(string); ok && given[name] != nil {
			required[i] = portableName("", name, notInArguments)
		}
	}
	encoded, err := json.Marshal(schema)
	if err == nil {
		_, err = document.ParseJSON(encoded) // which limits its depth
	}
	if err != nil {
		return nil, nil, fmt.Errorf("its schema cannot be read: %w", err)
	}
	return encoded, renamed, nil
}

// restore gives arguments the server's names.
func (a aliases) restore(args json.RawMessage) (json.RawMessage, error) {
	if len(a) == 0 {
		return args, nil
	}
	restored := map[string]json.RawMessage{}
	for key, value := range gjson.ParseBytes(args).ForEach {
		name, renamed := a[key.Str]
		if !renamed {
			name = key.Str
		}
		if restored[name] != nil {
			return nil, fmt.Errorf("the argument %.80q is given under two names; use only the one in the schema", name)
		}
		restored[name] = json.RawMessage(value.Raw)
	}
	return json.Marshal(restored)
}
