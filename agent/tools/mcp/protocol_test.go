package mcp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
)

// odd is a real server whose results for one method are replaced.
func odd(t *testing.T, method string, result func(params gjson.Result) string) Config {
	s := mcpserver.NewMCPServer("odd", "1")
	s.AddTool(mcp.NewTool("act"), reply("done"))
	inner := mcpserver.NewStreamableHTTPServer(s)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if request := gjson.ParseBytes(body); request.Get("method").Str == method {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, result(request.Get("params")))
			return
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		inner.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return Config{Name: "odd", URL: web.URL}
}

func TestAResultThatIsNoOutcomeIsNoSuccess(t *testing.T) {
	for result, want := range map[string]string{
		`{"resultType":"task","taskId":"1"}`: `of the type "task"`, `null`: "no result",
		`{"content":[{}` + strings.Repeat(",{}", maxItems) + `]}`: "more than 100000 items",
	} {
		_, tools := start(t, odd(t, "tools/call", func(gjson.Result) string { return result }))
		_, err := try(t.Context(), tools, "odd__act", `{}`)
		wantError(t, err, true, want)
	}
}

func TestAMalformedToolSpoilsNoOther(t *testing.T) {
	for bad, want := range map[string]string{
		`{"name":"bad","description":7,"inputSchema":{"type":"object"}}`:                                           `"bad" is left out`,
		`{"inputSchema":{"type":"object"}}`:                                                                        "name is missing",
		`{"name":"bad","inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"a b"}}}}`: "x-mcp-header",
	} {
		p, tools := start(t, odd(t, "tools/list", func(params gjson.Result) string {
			if !params.Get("cursor").Exists() {
				return `{"tools":[],"nextCursor":"past an empty page"}`
			}
			return `{"tools":[` + bad + `,{"name":"act","inputSchema":{"type":"object"}}]}`
		}))
		if len(tools) != 1 {
			t.Errorf("%s left %v", bad, tools.Names())
		}
		wantError(t, errors.Join(p.Problems()...), false, want)
		use(t, tools, "odd__act", `{}`)
	}
}

func TestAnEmptyCursorIsFollowed(t *testing.T) {
	const first = `{"tools":[{"name":"a","inputSchema":{"type":"object"}}],"nextCursor":""}`
	for second, want := range map[string]int{`{"tools":[{"name":"b","inputSchema":{"type":"object"}}]}`: 2, first: 1} {
		p, tools := start(t, odd(t, "tools/list", func(params gjson.Result) string {
			if params.Get("cursor").Raw == `""` {
				return second
			}
			return first
		}))
		if len(tools) != want || p.Problems() != nil {
			t.Errorf("%s gave %v, %v", second, tools.Names(), p.Problems())
		}
	}
}

func TestAListThatNeverEndsIsRefused(t *testing.T) {
	for want, page := range map[string]func(cursor string) string{
		"in a circle": func(string) string { return `{"tools":[],"nextCursor":"again"}` },
		"more than 1000": func(cursor string) string {
			return fmt.Sprintf(`{"tools":[{}%s],"nextCursor":"%s."}`, strings.Repeat(",{}", 400), cursor)
		},
		"more than 32 MiB": func(cursor string) string {
			return fmt.Sprintf(`{"tools":[{"description":"%s"}],"nextCursor":"%s."}`, strings.Repeat("x", maxMessage/8), cursor)
		},
	} {
		p, _ := start(t, odd(t, "tools/list", func(params gjson.Result) string { return page(params.Get("cursor").Str) }))
		wantError(t, errors.Join(p.Problems()...), false, want)
	}
}

func TestAServerThatOutlivesItsInputIsAskedToEnd(t *testing.T) {
	config := mock(t)
	config.Command = append([]string{"bash", "-c", `trap '>terminated; exit' TERM; "$@"; sleep 60 & wait`, "bash"}, config.Command...)
	t.Run("pool", func(t *testing.T) { start(t, config) })
	if _, err := os.Stat(filepath.Join(config.Dir, "terminated")); err != nil {
		t.Error(err)
	}
}
