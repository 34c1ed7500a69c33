package reprise

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/reprise/reprise/"

// layers lists the top folders, each of which may import only itself and those after it.
var layers = []string{"cmd", "adapters", "bot", "config", "agent", "storage", "migrations"}

// confined lists libraries with the only folders that may import each.
var confined = map[string][]string{
	"database/sql":             {"storage", "agent/tools/data/database"},
	"github.com/jackc/pgx":     {"storage", "agent/tools/data/database"},
	"github.com/riverqueue":    {"storage"},
	"modernc.org/sqlite":       {"storage"},
	"zombiezen.com/go/sqlite":  {"agent/tools/data/database"},
	"github.com/go-sql-driver": {"agent/tools/data/database"},
	"golang.org/x/image":       {"agent/tools/data/chart"},
	"github.com/slack-go":      {"adapters/slack"},
	"maunium.net":              {"adapters/matrix"},
	"charm.land":               {"adapters/console"},
	"github.com/sashabaranov":  {"agent/model"},
	"github.com/klippa-app":    {"agent/extract"},
	"github.com/yuin/goldmark": {"bot/view"},
}

func TestImportsPointOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-tags", "goolm", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/reprise").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from, ours := strings.CutPrefix(paths[0], module)
		for _, to := range paths[1:] {
			if ours && !allowed(from, to) {
				t.Errorf("%s must not import %s", from, to)
			}
		}
	}
}

func allowed(from, to string) bool {
	to, ours := strings.CutPrefix(to, module)
	layer := func(path string) int {
		top, _, _ := strings.Cut(path, "/")
		if i := slices.Index(layers, top); i >= 0 {
			return i
		}
		return len(layers) // internal
	}
	switch {
	case !ours && to == "database/sql" && from == "adapters/matrix": // to hand a pool to mautrix
		return true
	case !ours:
		for library, owners := range confined {
			if strings.HasPrefix(to, library) && !slices.ContainsFunc(owners, func(owner string) bool { return strings.HasPrefix(from, owner) }) {
				return false
			}
		}
		return true
	case strings.HasPrefix(from, "adapters/"):
		own := strings.Join(strings.Split(from, "/")[:2], "/")
		return strings.HasPrefix(to, "bot/chat") || strings.HasPrefix(to, own) || layer(to) == len(layers)
	case strings.HasPrefix(from, "agent/tools/"): // so that no tool can reach a checkpoint
		return !slices.Contains([]string{"storage", "agent/gate", "agent/task", "agent/turn"}, to) && layer(to) >= layer(from)
	}
	return layer(to) >= layer(from)
}
