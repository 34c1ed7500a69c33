package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
)

// driverFlag makes the test binary the client that the conformance suite runs.
const driverFlag = "--conformance-client"

// extensions are the scenarios for optional grants that involve no person.
var extensions = regexp.MustCompile(`^auth/(client-credentials|cross-app-access)-`)

func TestConformance(t *testing.T) {
	suite := testenv.Program(t, "conformance", "npm install -g @modelcontextprotocol/conformance")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	list, err := exec.CommandContext(t.Context(), suite, "list", "--client").Output()
	scenarios := regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(string(list), -1)
	if err != nil || len(scenarios) == 0 {
		testenv.Missing(t, fmt.Sprintf("needs Node.js 22 or later for the conformance suite, which listed no scenarios: %v", err))
	}
	for _, match := range scenarios {
		if extensions.MatchString(match[1]) {
			continue
		}
		t.Run(match[1], func(t *testing.T) {
			if match[1] != "sse-retry" { // which measures a delay
				t.Parallel()
			}
			cmd := exec.CommandContext(t.Context(), suite, "client", "--command", self+" "+driverFlag, "--scenario", match[1])
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GORACE=atexit_sleep_ms=0")
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "0 failed, 0 warnings") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// drive calls each of a server's tools, and logs in when asked as an admin would.
func drive(url string) (code int) {
	given := gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	settings := &OAuth{ClientID: given.Get("client_id").Str, ClientSecret: given.Get("client_secret").Str}
	if os.Getenv("MCP_CONFORMANCE_SCENARIO") == "auth/basic-cimd" {
		settings.ClientID = "https://conformance-test.local/client-metadata.json"
	}
	p := NewPool([]Config{{Name: "web", URL: url, OAuth: settings}}, Options{Vault: newVault()}, quiet)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = p.Run(ctx) })
	defer running.Wait()
	defer stop()
	p.Ready(ctx)

	var err error
	for logins := 0; ; logins++ {
		tools := tool.Catalog(p.Tools(ctx))
		for _, name := range tools.Names() {
			_, err = tryCall(ctx, tools, name, tool.Call{Args: tool.Args(`{"a":2,"b":3}`), Thread: answering("")})
		}
		if !needsLogin(p) || logins == 2 {
			break
		}
		if err = logIn(ctx, p); err != nil {
			break
		}
	}
	if err = errors.Join(append(p.Problems(), err)...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
