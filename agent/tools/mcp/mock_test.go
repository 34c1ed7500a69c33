package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"go.uber.org/goleak"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// mockFlag makes the test binary a server that does what the reference servers
// will not. It also speaks the stateless revision of the protocol, which they do not.
const mockFlag = "--mock-server"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == mockFlag {
		serveMock()
		return
	}
	if len(os.Args) == 3 && os.Args[1] == driverFlag {
		os.Exit(drive(os.Args[2]))
	}
	goleak.VerifyTestMain(m)
}

func serveMock() {
	s := mcpserver.NewMCPServer("mock", "1", mcpserver.WithToolCapabilities(true), mcpserver.WithPaginationLimit(2))
	add := func(name string, option mcp.ToolOption, do func(mcp.CallToolRequest) string) {
		s.AddTool(mcp.NewTool(name, option), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(do(r)), nil
		})
	}
	read := mcp.WithReadOnlyHintAnnotation(true)
	mark := func(mcp.CallToolRequest) string { return fmt.Sprint(os.WriteFile("marker", nil, 0o600)) }
	add("mark", mcp.WithDescription("first"), mark)
	add("drift", read, func(mcp.CallToolRequest) string { add("mark", mcp.WithDescription("second"), mark); return "" })
	add("echo", read, func(r mcp.CallToolRequest) string { return string(r.Params.RawArguments) })
	add("flood", read, func(mcp.CallToolRequest) string { return strings.Repeat("x", maxMessage+1<<20) })
	add("hang", read, func(mcp.CallToolRequest) string { select {} })
	add("pid", read, func(mcp.CallToolRequest) string { return fmt.Sprint(os.Getpid()) })
	_ = mcpserver.ServeStdio(s)
}

func mock(t *testing.T) Config {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Config{Name: "mock", Command: []string{self, mockFlag}, Dir: t.TempDir(), Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}
}

func TestArgumentsArriveAsWritten(t *testing.T) {
	_, tools := start(t, mock(t))
	const args = `{"id":9007199254740993}`
	if got := use(t, tools, "mock__echo", args).Get("text").Str; got != args {
		t.Errorf("the server got %s", got)
	}
}

func TestAToolThatChangedIsNotCalled(t *testing.T) {
	config := mock(t)
	p, offered := start(t, config)
	use(t, offered, "mock__drift", `{}`)
	_, err := try(t.Context(), offered, "mock__mark", `{}`)
	wantError(t, err, false, "was not sent", "changed or removed")
	if _, err := os.Stat(filepath.Join(config.Dir, "marker")); err == nil {
		t.Error("the call arrived")
	}
	use(t, tool.NewCatalog(p.Tools(t.Context())...), "mock__mark", `{}`)
	if _, err := os.Stat(filepath.Join(config.Dir, "marker")); err != nil {
		t.Error(err)
	}
}

func TestAnAnnouncedChangeIsPickedUp(t *testing.T) {
	p, offered := start(t, mock(t))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for tool.NewCatalog(p.Tools(ctx)...).Find("mock__mark").Description != "second" {
		if _, err := try(ctx, offered, "mock__drift", `{}`); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASilentServerIsCutOff(t *testing.T) {
	config := mock(t)
	config.Timeout = 200 * time.Millisecond
	_, tools := start(t, config)
	_, err := try(t.Context(), tools, "mock__hang", `{}`)
	wantError(t, err, true, "mcp.mock.timeout")
}

func TestAFrozenServerHoldsNoCallUp(t *testing.T) {
	_, tools := start(t, mock(t))
	pid := int(use(t, tools, "mock__pid", `{}`).Get("text").Int())
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Kill(pid, syscall.SIGKILL) }() // spares the wait for it to exit
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := try(ctx, tools, "mock__echo", `{"more than a pipe holds":"`+strings.Repeat("x", 256<<10)+`"}`)
	wantError(t, err, true)
}

func TestAHugeAnswerEndsTheConnection(t *testing.T) {
	_, tools := start(t, mock(t))
	_, err := try(t.Context(), tools, "mock__flood", `{}`)
	wantError(t, err, true, "more than 32 MiB")
	use(t, tools, "mock__echo", `{}`)
}

func TestServersEndWithThePool(t *testing.T) {
	var tools tool.Catalog
	var pid int
	t.Run("pool", func(t *testing.T) {
		_, tools = start(t, mock(t))
		pid = int(use(t, tools, "mock__pid", `{}`).Get("text").Int())
	})
	if syscall.Kill(pid, 0) == nil {
		t.Error("the server lives on")
	}
	_, err := try(t.Context(), tools, "mock__echo", `{}`)
	wantError(t, err, false, "shutting down")
}

func TestHintsThatAreMissingOrMalformedAreNotTrusted(t *testing.T) {
	for hints, want := range map[string]record.Effect{
		``: record.EffectUnknown, `null`: record.EffectUnknown, `{"title":"Read"}`: record.EffectUnknown,
		`{"readOnlyHint":"true"}`:                      record.EffectUnknown,
		`{"readOnlyHint":false}`:                       record.EffectDestructive,
		`{"destructiveHint":false}`:                    record.EffectChange,
		`{"readOnlyHint":true,"destructiveHint":true}`: record.EffectRead,
	} {
		if got := effect(json.RawMessage(hints)); got != want {
			t.Errorf("%s gives %s, want %s", hints, got, want)
		}
	}
}

func TestAlteredNamesStayDistinct(t *testing.T) {
	seen := map[record.ToolName]bool{}
	for _, name := range []string{"a_b", "a.b", "a b", strings.Repeat("n", 127) + "1", strings.Repeat("n", 127) + "2"} {
		got := toolName("s", name)
		if seen[got] || len(got) > maxName || notInNames.MatchString(string(got)) {
			t.Errorf("%s became %s", name, got)
		}
		seen[got] = true
	}
}

func TestAFrozenServerIsRestarted(t *testing.T) {
	config := mock(t)
	config.Timeout = time.Second
	p, tools := start(t, config)
	pid := use(t, tools, "mock__pid", `{}`).Get("text").Int()
	frozen := p.servers[0].state().conn
	if err := syscall.Kill(int(pid), syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	// A signal takes a moment to reach every thread, and one that still ran would answer.
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, thread := range threads {
		for stat, err := os.ReadFile(thread); err == nil && !strings.Contains(string(stat), ") T "); stat, err = os.ReadFile(thread) {
			time.Sleep(time.Millisecond)
		}
	}
	_, err := try(t.Context(), tools, "mock__mark", `{}`)
	wantError(t, err, false, "was not sent", "mcp.mock.timeout")
	<-frozen.alive.Done()
	if use(t, tools, "mock__pid", `{}`).Get("text").Int() == pid {
		t.Error("the same process answered")
	}
}
