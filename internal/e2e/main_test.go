package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reprise/reprise/internal/testenv"
)

// binary is the path of the built program.
var binary string

func TestMain(m *testing.M) {
	if binary = os.Getenv("REPRISE_TEST_BINARY"); binary != "" { // an installed one
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "reprise-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "reprise")
	build := exec.Command("go", "build", "-tags", "goolm", "-ldflags=-s -w", "-buildvcs=false", "-o", binary, "./cmd/reprise")
	build.Dir = testenv.Root()
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func TestConsole(t *testing.T) { converse(t, "testdata", newConsole, false) }

func TestSlack(t *testing.T) { converse(t, "testdata", newSlack, false) }

func TestSlackOnPostgres(t *testing.T) { converse(t, "testdata", newSlack, true) }

func TestCommandLine(t *testing.T) { converse(t, "testdata/cli", newConsole, false) }

// converse runs every conversation in a folder on one platform.
func converse(t *testing.T, dir string, newStage func(testing.TB) stage, postgres bool) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:  dir,
		Cmds: commands(),
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			if postgres {
				env.Setenv("REPRISE_DATABASE_URL", testenv.Postgres(t))
			}
			return setUp(t, env, newStage(t))
		},
		Condition: func(name string) (bool, error) {
			if name != "team" {
				return false, fmt.Errorf("no condition %q", name)
			}
			return t.Name() != "TestConsole", nil
		},
	})
}
