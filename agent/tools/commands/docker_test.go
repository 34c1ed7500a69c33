package commands_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

// The real client talks to a stub engine on loopback.
func TestDockerAcceptsEachToolsArguments(t *testing.T) {
	testenv.Program(t, "docker", "install Docker's client; it needs no engine")
	requests := make(chan string, 100)
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.RequestURI()
		w.Header().Set("Api-Version", "1.41")
		switch {
		case r.Method == http.MethodPost:
			w.WriteHeader(http.StatusNoContent)
		case strings.HasSuffix(r.URL.Path, "/containers/json"):
			fmt.Fprint(w, `[{"Id":"0123456789abcdef","Names":["/web"],"Image":"web:1","State":"running"}]`)
		case strings.HasSuffix(r.URL.Path, "/web/json"):
			fmt.Fprint(w, `{"Id":"web","State":{"Status":"running"},"Config":{"Tty":true,"Env":["KEY=canary"]}}`)
		case path.Base(r.URL.Path) == "logs":
			fmt.Fprint(w, "a line")
		case path.Base(r.URL.Path) == "stats":
			fmt.Fprint(w, `{"name":"/web","id":"0123456789abcdef","memory_stats":{"usage":1048576,"limit":2097152}}`)
		case path.Base(r.URL.Path) == "events":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	}))
	defer engine.Close()

	const web = `{"container":"web"}`
	cases := map[record.ToolName]struct{ args, request, output string }{
		"docker_ps":      {`{}`, "/containers/json?all=1", "web:1"},
		"docker_state":   {web, "/containers/web/json", `"Status":"running"`},
		"docker_logs":    {`{"container":"web","lines":5}`, "tail=5&timestamps=1", "a line"},
		"docker_stats":   {`{}`, "/stats?stream=0", "1MiB / 2MiB"},
		"docker_start":   {web, "/containers/web/start", "web"},
		"docker_restart": {web, "/containers/web/restart", "web"},
		"docker_stop":    {web, "/containers/web/stop", "web"},
	}
	for _, made := range fromSet(t, "docker", map[string]string{"HOME": t.TempDir(), "DOCKER_HOST": "tcp://" + engine.Listener.Addr().String()}) {
		c := cases[made.Name]
		out, err := use(t, made, in(t.TempDir()), c.args)
		var sent string
		for len(requests) > 0 {
			sent += <-requests + "\n"
		}
		if err != nil || out.ExitCode != 0 || !strings.Contains(sent, c.request) || !strings.Contains(out.Stdout, c.output) ||
			strings.Contains(out.Stdout, "canary") || strings.Contains(sent, "POST ") == (made.Effect == record.EffectRead) {
			t.Errorf("%s: got %+v, %v after\n%s", made.Name, out, err, sent)
		}
	}
}
