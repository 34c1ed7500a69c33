package mcp

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const canary = "canary-4f9a1c77"

// memory is a vault that has the secret "key".
type memory struct{ values sync.Map }

func newVault() *memory {
	v := new(memory)
	v.values.Store("{{secret:key}}", []byte(canary))
	return v
}

func (v *memory) Get(_ context.Context, name string) ([]byte, error) {
	value, _ := v.values.Load(name)
	data, _ := value.([]byte)
	return data, nil
}

func (v *memory) Put(_ context.Context, name string, value []byte) error {
	v.values.Store(name, value)
	return nil
}

func (v *memory) Fill(ctx context.Context, _, text string) (string, error) {
	if value, _ := v.Get(ctx, text); value != nil {
		return string(value), nil
	}
	return "", errors.New("no secret")
}

// person is a thread that does whatever a test gives it.
type person struct {
	tool.Thread
	progress func(string)
	ask      func(ctx context.Context, intro string, questions []record.Question) (record.Answers, error)
	whispers []string
}

func (p *person) Progress(text string) {
	if p.progress != nil {
		p.progress(text)
	}
}

func (p *person) Ask(ctx context.Context, intro string, questions []record.Question) (record.Answers, error) {
	return p.ask(ctx, intro, questions)
}

func (p *person) Whisper(_ context.Context, text string) error {
	p.whispers = append(p.whispers, text)
	return nil
}

// answering is a person who gives one answer to the first question, and skips the rest.
func answering(answer string) *person {
	return &person{ask: func(context.Context, string, []record.Question) (record.Answers, error) {
		return record.Answers{{answer}}, nil
	}}
}

// tattler fails a test whose pool logs a credential.
type tattler struct{ testing.TB }

func (t tattler) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "canary") {
		t.Errorf("logged %s", line)
	}
	return len(line), nil
}

// run runs a pool until the test ends.
func run(t testing.TB, p *Pool) {
	var running sync.WaitGroup
	running.Go(func() { _ = p.Run(t.Context()) })
	t.Cleanup(running.Wait)
}

func start(t testing.TB, configs ...Config) (*Pool, tool.Catalog) {
	return startWith(t, newVault(), configs...)
}

func startWith(t testing.TB, vault Vault, configs ...Config) (*Pool, tool.Catalog) {
	p := NewPool(configs, Options{Vault: vault}, slog.New(slog.NewTextHandler(tattler{t}, &slog.HandlerOptions{Level: slog.LevelDebug})))
	run(t, p)
	p.Ready(t.Context())
	return p, p.Tools(t.Context())
}

func try(ctx context.Context, tools tool.Catalog, name record.ToolName, args string) (*tool.Output, error) {
	return tryCall(ctx, tools, name, tool.Call{Args: tool.Args(args)})
}

func tryCall(ctx context.Context, tools tool.Catalog, name record.ToolName, call tool.Call) (*tool.Output, error) {
	found := tools.Find(name)
	if found == nil {
		return nil, errors.New("no tool " + string(name))
	}
	if call.Args == nil {
		call.Args = tool.Args(`{}`)
	}
	if err := found.Check(call.Args); err != nil {
		return nil, err
	}
	outcome, err := found.Run(ctx, call)
	return outcome.Output, err
}

// use makes a call that must succeed.
func use(t testing.TB, tools tool.Catalog, name record.ToolName, args string) gjson.Result {
	t.Helper()
	return useCall(t, tools, name, tool.Call{Args: tool.Args(args)})
}

func useCall(t testing.TB, tools tool.Catalog, name record.ToolName, call tool.Call) gjson.Result {
	t.Helper()
	out, err := tryCall(t.Context(), tools, name, call)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	} else if out.Failure != "" {
		t.Fatalf("%s: %s", name, out.Fields)
	}
	return gjson.ParseBytes(out.Fields)
}

func wantError(t *testing.T, err error, cutOff bool, words ...string) {
	t.Helper()
	if err == nil || errors.Is(err, tool.ErrCutOff) != cutOff {
		t.Fatalf("error = %v, want one with cut off = %v", err, cutOff)
	}
	wantText(t, err.Error(), words...)
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	if strings.Contains(text, "canary") {
		t.Errorf("%q holds a credential", text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not say %q", text, word)
		}
	}
}

func reply(text string) mcpserver.ToolHandlerFunc {
	return func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(text), nil
	}
}
