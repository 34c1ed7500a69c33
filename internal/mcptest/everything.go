// Package mcptest serves, on loopback, what tests of remote MCP servers need.
package mcptest

import (
	"bufio"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
)

// Everything serves server-everything on loopback. By itself it would listen
// on every interface, so it gets a socket file, and a proxy that outlasts a restart.
func Everything(t testing.TB, mode string) (url string, restart func()) {
	dir, err := os.MkdirTemp("", "mcp") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, program := filepath.Join(dir, "socket"), testenv.MCPServer(t, "everything")
	stop := func() {}
	restart = func() {
		stop()
		os.Remove(socket)
		cmd := exec.Command(program, mode)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + socket}
		stderr, err := cmd.StderrPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
		for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), "on port"); {
			t.Log(lines.Text())
		}
		go func() { _, _ = io.Copy(io.Discard, stderr) }()
	}
	restart()
	web := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		ErrorLog: log.New(io.Discard, "", 0),
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", socket)
		}},
	})
	t.Cleanup(func() { stop(); web.Close() })
	return web.URL, restart
}
