package mcp

import (
	"bytes"
	"context"
	"image/png"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/mcptest"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

func TestEverythingOverStdio(t *testing.T) {
	t.Parallel()
	_, tools := start(t, Config{Name: "all", Command: []string{testenv.MCPServer(t, "everything")}})
	exercise(t, tools)
}

func TestEverythingOverTheWeb(t *testing.T) {
	t.Parallel()
	for mode, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			url, restart := mcptest.Everything(t, mode)
			p, tools := start(t, Config{Name: "all", URL: url + path})
			if problems := p.Problems(); problems != nil {
				t.Fatal(problems)
			}
			exercise(t, tools)
			for name, args := range map[record.ToolName]string{"all__echo": `{"message":"back"}`, "all__toggle-subscriber-updates": `{}`} {
				restart()
				use(t, tools, name, args)
			}
		})
	}
}

func exercise(t *testing.T, tools tool.Catalog) {
	t.Run("structured content", func(t *testing.T) {
		if out := use(t, tools, "all__get-structured-content", `{"location":"Chicago"}`); !out.Get("json.temperature").Exists() {
			t.Errorf("got %s", out)
		}
	})
	t.Run("an image", func(t *testing.T) {
		store := artifact.Store{Dir: t.TempDir()}
		out := useCall(t, tools, "all__get-tiny-image", tool.Call{Artifacts: store})
		data, err := store.Read(artifact.Ref(out.Get("image").Str))
		if err == nil {
			_, err = png.DecodeConfig(bytes.NewReader(data)) // the server's own file has a bad checksum
		}
		if err != nil {
			t.Error(out, err)
		}
	})
	t.Run("resources", func(t *testing.T) {
		uri := use(t, tools, "all__list_resources", `{}`).Get("json.resources.0.uri").Raw
		wantText(t, use(t, tools, "all__read_resource", `{"uri":`+uri+`}`).Get("text").Str, "# Everything Server")
		wantText(t, use(t, tools, "all__list_resources", `{"templates":true}`).Get("text").Str, "demo://resource/dynamic/text/{resourceId}")
		wantText(t, use(t, tools, "all__get-resource-links", `{}`).Get("text").Str, "[resource: demo://")
		_, err := try(t.Context(), tools, "all__read_resource", `{"uri":"demo://none"}`)
		wantError(t, err, false, "not found")
	})
	t.Run("progress", func(t *testing.T) {
		var shown []string
		useCall(t, tools, "all__trigger-long-running-operation", tool.Call{
			Args: tool.Args(`{"duration":0.02,"steps":2}`), Thread: &person{progress: func(text string) { shown = append(shown, text) }},
		})
		if diff := cmp.Diff([]string{"1 of 2", "2 of 2"}, shown); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("a form", func(t *testing.T) {
		var intros []string
		out := useCall(t, tools, "all__trigger-elicitation-request", tool.Call{Thread: &person{
			ask: func(_ context.Context, intro string, questions []record.Question) (answers record.Answers, _ error) {
				if intros = append(intros, intro); len(intros) > 1 {
					return record.Answers{{"7"}}, nil
				}
				for _, q := range questions {
					label, _, _ := strings.Cut(q.Text, ":")
					answers = append(answers, map[string][]string{
						"String": {"Ada"}, "Boolean": {"no"}, "Integer": {"700"}, "Titled Multiple Select Enum": {"Salmon", "Trout"},
					}[label])
				}
				return answers, nil
			},
		}})
		wantText(t, strings.Join(strings.Fields(out.Get("text").Str), ""),
			`"name":"Ada"`, `"check":false`, `"integer":7,`, `"number":3.14`, `"titledMultipleSelectEnum":["fish-2","fish-3"]`)
		wantText(t, intros[len(intros)-1], "The MCP server all asks", `"Integer" must be at most 100`)
	})
	t.Run("a declined form", func(t *testing.T) {
		out := useCall(t, tools, "all__trigger-elicitation-request", tool.Call{Thread: &person{
			ask: func(context.Context, string, []record.Question) (record.Answers, error) { return nil, tool.ErrDeclined },
		}})
		wantText(t, out.Get("text").Str, `"action": "decline"`, "the person declined")
	})
	t.Run("links", func(t *testing.T) {
		who := &person{ask: func(_ context.Context, intro string, _ []record.Question) (record.Answers, error) {
			if strings.Contains(intro, "https:") {
				t.Errorf("the thread was shown %q", intro)
			}
			return record.Answers{{"Yes"}}, nil
		}}
		out := useCall(t, tools, "all__trigger-url-elicitation", tool.Call{Args: tool.Args(`{"url":"https://pay.invalid/1","errorPath":true}`), Thread: who})
		wantText(t, out.Get("text").Str, "User completed")
		wantText(t, strings.Join(who.whispers, "\n"), "prerequisite", "https://pay.invalid/1")
	})
}
