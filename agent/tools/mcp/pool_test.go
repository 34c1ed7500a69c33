package mcp

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

func TestTheReferenceServers(t *testing.T) {
	t.Setenv("REPRISE_CANARY", "canary")
	dir := t.TempDir()
	p, tools := start(t,
		Config{Name: "fs", Command: []string{testenv.MCPServer(t, "filesystem"), "."}, Dir: dir},
		Config{Name: "mem", Command: []string{testenv.MCPServer(t, "memory")}, Env: map[string]string{"MEMORY_FILE_PATH": dir + "/memory"}},
		Config{Name: "all", Command: []string{testenv.MCPServer(t, "everything")}, Env: map[string]string{"GIVEN": "yes", "KEY": "a {{secret:key}}"}},
	)
	if problems := p.Problems(); problems != nil {
		t.Fatal(problems)
	}
	t.Run("annotations give effects", func(t *testing.T) {
		for effect, names := range map[record.Effect][]record.ToolName{
			record.EffectRead:        {"fs__read_text_file", "fs__list_directory", "mem__read_graph", "all__echo"},
			record.EffectChange:      {"fs__create_directory", "mem__create_entities", "all__gzip-file-as-resource"},
			record.EffectDestructive: {"fs__write_file", "fs__edit_file", "fs__move_file", "mem__delete_entities"},
		} {
			for _, name := range names {
				if found := tools.Find(name); found == nil || found.Effect != effect {
					t.Errorf("%s is %+v, want %s", name, found, effect)
				}
			}
		}
	})
	t.Run("a write and a read", func(t *testing.T) {
		use(t, tools, "fs__write_file", `{"path":"a.txt","content":"é\n"}`)
		if data, err := os.ReadFile(filepath.Join(dir, "a.txt")); string(data) != "é\n" {
			t.Errorf("wrote %q, %v", data, err)
		}
		if out := use(t, tools, "fs__read_text_file", `{"path":"a.txt"}`); out.Raw != `{"text":"é\n","json":{"content":"é\n"}}` {
			t.Errorf("read %s", out)
		}
	})
	t.Run("a tool's error is a failure with output", func(t *testing.T) {
		if out, err := try(t.Context(), tools, "fs__read_text_file", `{"path":"missing"}`); err != nil || !strings.Contains(out.Failure, "ENOENT") {
			t.Errorf("got %+v, %v", out, err)
		}
	})
	t.Run("a server gets only the allowlist", func(t *testing.T) {
		env := gjson.Parse(use(t, tools, "all__get-env", `{}`).Get("text").Str).Map()
		if _, leaked := env["REPRISE_CANARY"]; leaked || env["GIVEN"].Str != "yes" || env["KEY"].Str != "a "+canary {
			t.Errorf("it has %v", slices.Sorted(maps.Keys(env)))
		}
	})
}

func TestAServerThatDiesInMidCall(t *testing.T) {
	// The loop passes requests on, and kills the server just after it has the slow one.
	const fragile = `exec "$0" < <(while read -r line; do
		printf '%s\n' "$line"
		if [[ $line = *trigger-long* ]]; then echo sent >> log; kill -9 $$; fi
	done)`
	dir := t.TempDir()
	p, tools := start(t, Config{Name: "all", Command: []string{"bash", "-c", fragile, testenv.MCPServer(t, "everything")}, Dir: dir})
	_, err := try(t.Context(), tools, "all__trigger-long-running-operation", `{"duration":60}`)
	wantError(t, err, true, "MCP server all", "exited with code 137")

	if out := use(t, tools, "all__echo", `{"message":"back"}`); out.Get("text").Str != "Echo: back" || p.Problems() != nil {
		t.Errorf("got %s, %v", out, p.Problems())
	}
	if log, err := os.ReadFile(filepath.Join(dir, "log")); string(log) != "sent\n" {
		t.Errorf("the call was not sent just once: %q, %v", log, err)
	}
}

func TestAServerThatCannotStartGivesOneMessage(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for cause, config := range map[string]Config{
		"no-such-server is not on PATH":     {Command: []string{"no-such-server"}},
		"permission denied":                 {Command: []string{t.TempDir()}},
		"folder to run in":                  {Command: []string{"cat"}, Dir: missing},
		"None of the specified directories": {Command: []string{testenv.MCPServer(t, "filesystem"), missing}},
		"fill in KEY: no secret":            {Command: []string{"cat"}, Env: map[string]string{"KEY": "{{secret:missing}}"}},
		"bad password $DSN":                 {Command: []string{"sh", "-c", `echo "bad password ${DSN#*:}" >&2`}, Env: map[string]string{"DSN": "user:{{secret:key}}"}},
		"code 3. Its stderr:\nbad token $TOKEN": {
			Command: []string{"sh", "-c", `echo banner; echo "bad token $TOKEN" >&2; exit 3`}, Env: map[string]string{"TOKEN": "canary-0123"},
		},
	} {
		config.Name = "bad"
		p, tools := start(t, config, mock(t))
		if problems := p.Problems(); len(problems) != 1 {
			t.Errorf("%s: problems = %q", cause, problems)
		} else {
			wantError(t, problems[0], false, "MCP server bad did not start", cause, "Check mcp.bad in the config")
		}
		use(t, tools, "mock__echo", `{}`)
	}
}

func TestAnOlderServerThatExitsWhenProbedStillStarts(t *testing.T) {
	const strict = `read -r first; [[ $first = *'"initialize"'* ]] || exit 1; exec "$0" < <(printf '%s\n' "$first"; cat)`
	_, tools := start(t, Config{Name: "old", Command: []string{"bash", "-c", strict, testenv.MCPServer(t, "everything")}})
	use(t, tools, "old__echo", `{"message":"hi"}`)
}

func TestBadConfigsNameTheFix(t *testing.T) {
	cat, nowhere := []string{"cat"}, "https://mcp.invalid"
	for want, configs := range map[string][]Config{
		"cannot name":               {{Name: "a__b", Command: cat}},
		"set mcp.a.command":         {{Name: "a"}},
		"mcp.a.timeout":             {{Name: "a", Command: cat, Timeout: -1}},
		"remove them, or use url":   {{Name: "a", Command: cat, Transport: "sse"}},
		"remove them, or the url":   {{Name: "a", Command: cat, URL: nowhere}},
		"must be an http or https":  {{Name: "a", URL: "example.org/mcp"}},
		"credentials under headers": {{Name: "a", URL: "https://me:password@example.org"}},
		"use http or sse":           {{Name: "a", URL: nowhere, Transport: "ws"}},
		"Name: value":               {{Name: "a", URL: nowhere, Headers: map[string]string{"X-Key: 1": ""}}},
		"remove one":                {{Name: "a", URL: nowhere, Headers: map[string]string{"authorization": "x"}, OAuth: &OAuth{}}},
		"add the id":                {{Name: "a", URL: nowhere, OAuth: &OAuth{ClientSecret: "x"}}},
		"rename one":                {{Name: "a", Command: cat}, {Name: "a", Command: cat}},
	} {
		wantError(t, errors.Join(NewPool(configs, Options{}, slog.New(slog.DiscardHandler)).Problems()...), false, want)
	}
}

func TestAServerThatNeverStartsIsWaitedForOnlySoLong(t *testing.T) {
	p := NewPool([]Config{{Name: "slow", Command: []string{"sh", "-c", "cat >/dev/null"}}}, Options{}, quiet)
	p.patience = time.Now // its first seconds are over
	run(t, p)
	if tools := p.Tools(t.Context()); tools != nil {
		t.Errorf("it has %v", tools)
	}
	wantError(t, errors.Join(p.Problems()...), false, "slow is still starting")
}

func thousandTools(t testing.TB) *Pool {
	s := mcpserver.NewMCPServer("big", "1")
	for i := range maxTools {
		s.AddTool(mcp.NewTool(fmt.Sprint("tool", i), mcp.WithDescription(strings.Repeat("words ", 40)), mcp.WithString("a"), mcp.WithNumber("b")), reply(""))
	}
	web := httptest.NewServer(mcpserver.NewStreamableHTTPServer(s))
	t.Cleanup(web.Close)
	p, tools := start(t, Config{Name: "big", URL: web.URL})
	if len(tools) != maxTools {
		t.Fatal(len(tools), p.Problems())
	}
	p.patience = func() time.Time { return time.Time{} }
	return p
}

func TestListingToolsDoesNoWorkForEach(t *testing.T) {
	p := thousandTools(t)
	if n := testing.AllocsPerRun(100, func() { p.Tools(t.Context()) }); n > 5 {
		t.Errorf("it allocates %v times", n)
	}
}

func BenchmarkThousandTools(b *testing.B) {
	p := thousandTools(b)
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			p.Tools(b.Context())
		}
	})
	b.Run("change", func(b *testing.B) {
		tools := tool.Catalog(p.Tools(b.Context()))
		for b.Loop() {
			use(b, tools, "big__tool1", `{}`)
		}
	})
}
