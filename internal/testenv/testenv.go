// Package testenv finds what tests need from outside the repository.
//
// When something is missing a test is skipped with the reason, except under
// CI=true, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test, or fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Root is the repository's folder.
func Root() string { return root }

// root is found before any test can change the working folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Data is the path of a folder of public test files, which live beside the repository.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(dir); err != nil {
		Missing(t, "needs the public test files in ../shared/data/"+name)
	}
	return dir
}

// Program is the path of a program on PATH. The hint says how to install it.
func Program(t testing.TB, name, hint string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs "+name+" on PATH: "+hint)
	}
	return path
}

// MCPServer is the path of a reference MCP server: "filesystem", "memory" or "everything".
func MCPServer(t testing.TB, name string) string {
	t.Helper()
	return Program(t, "mcp-server-"+name, "npm install -g @modelcontextprotocol/server-"+name)
}
