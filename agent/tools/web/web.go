// Package web holds the http_request tool.
package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// maxHinted is how many entries of the allow list a model is told.
const maxHinted = 20

// The method is an enum so that a rule such as `method == "DELETE"` has one spelling to look for.
const schema = `{"type":"object","properties":{` +
	`"method":{"enum":["GET","HEAD","POST","PUT","PATCH","DELETE","OPTIONS"]},"url":{"type":"string"},` +
	`"headers":{"type":"object"},"body":{"description":"Text, or an object or list to send as JSON"}},` +
	`"required":["url"],"additionalProperties":false}`

// Tool returns http_request.
func Tool(network *confine.Network) *tool.Tool {
	t, err := tool.New(tool.Spec{
		Name:        "http_request",
		Description: "Send an HTTP request (GET by default). HTML comes back as text with links.",
		Schema:      json.RawMessage(schema),
		Effect:      record.EffectRead, // so that every mode offers it; assess raises it
		Outputs:     []string{"status", "url", "headers", "text", "json", "truncated"},
	}, newClient(network).run)
	if err != nil {
		panic(err) // the schema is not JSON
	}
	t.Assess = func(call tool.Call) tool.Access { return assess(network, call.Args) }
	t.Hint = hint(network.Entries())
	return t
}

func hint(listed []string) string {
	if len(listed) == 0 {
		return "Every host needs approval."
	}
	if more := len(listed) - maxHinted; more > 0 {
		listed = append(listed[:maxHinted], fmt.Sprintf("and %d more", more))
	}
	return "Hosts that need no approval to read: " + strings.Join(listed, ", ") + "."
}

func assess(network *confine.Network, args tool.Args) tool.Access {
	given := gjson.ParseBytes(args)
	access := Destination(network, given.Get("url").String())
	method := cmp.Or(given.Get("method").String(), http.MethodGet)
	overridden := false
	for name := range given.Get("headers").ForEach {
		overridden = overridden || overridesMethod(name.Str)
	}
	if !isRead(method) || overridden {
		access.Effect = record.EffectDestructive
	}
	if access.Once || overridden || strings.Contains(method, "${") {
		access.Scope, access.Once = "", true
	} else {
		access.Scope = method + " to " + access.Scope
	}
	return access
}

// Destination assesses a visit to an address, in which a plan may have left ${…}.
// The scope is the host and port, if they are known.
func Destination(network *confine.Network, address string) tool.Access {
	literal, _, computed := strings.Cut(address, "${")
	if computed {
		// The host is settled only if something has ended it.
		scheme, rest, _ := strings.Cut(literal, "://")
		end := strings.IndexAny(rest, "/?#")
		if end < 0 {
			return tool.Access{URL: address, Once: true, Caution: "Its host is worked out when it runs, and may not be in http.allow."}
		}
		literal = scheme + "://" + rest[:end]
	}
	u, to, err := confine.ParseURL(literal)
	if err != nil { // the call will fail before it sends anything
		return tool.Access{URL: address, Once: true}
	}
	return tool.Access{URL: u.String(), Scope: to.String(), Caution: network.Caution(to)}
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// overridesMethod reports whether web frameworks take a header's value in place of the method.
func overridesMethod(header string) bool {
	return slices.Contains([]string{"x-http-method-override", "x-http-method", "x-method-override"},
		strings.ReplaceAll(strings.ToLower(header), "_", "-"))
}
