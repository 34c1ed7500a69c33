package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

// Signed plans and waiting turns pin these digests, so a change to one would stop them at an upgrade.
// What a model is told of a tool can change freely, in package prompt.
func TestBuiltInDefinitionsStayAsReleased(t *testing.T) {
	testenv.Program(t, "chromium", "install it from your distribution")
	path := filepath.Join(t.TempDir(), "reprise.yaml")
	if err := os.WriteFile(path, []byte("data_dir: data\nskills: [.]\ndatabases: {lab: {url: 'postgres://localhost/lab', writable: true}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(path, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	box, err := newToolbox(c, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	released, err := os.ReadFile("testdata/definitions.txt")
	if err != nil {
		t.Fatal(err)
	}
	tools, _ := box.catalog(t.Context(), roles.Reach{Workspace: true, Covers: func([]record.ChannelID) bool { return true }})
	for _, tool := range tools {
		if line := string(tool.Digest()) + " " + string(tool.Name) + "\n"; !strings.Contains(string(released), line) {
			t.Errorf("the definition has changed or, if the tool is new, testdata/definitions.txt lacks: %s", line)
		}
	}
	if listed := strings.Count(string(released), "\n"); listed != len(tools) {
		t.Errorf("%d tools were released, and there are %d", listed, len(tools))
	}
}
