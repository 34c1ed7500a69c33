//go:build goolm

package e2e

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/testenv"
)

var fixture = flag.String("fixture", "", "write a backup that holds every kind of record to this new file of bot/backup/testdata")

// TestMakeFixture talks in an encrypted room, so that the tables of keys are filled too.
func TestMakeFixture(t *testing.T) {
	if *fixture == "" {
		return
	}
	converse(t, "testdata/fixture", func(t testing.TB) stage {
		return extended{newMatrix(t, matrixtest.Shared(t), true), []string{
			"FIXTURE=" + filepath.Join(testenv.Root(), "bot/backup/testdata", *fixture), "REPRISE_LISTEN=" + testenv.FreeAddress(),
		}}
	}, false)
}

// extended is a stage with more variables.
type extended struct {
	stage
	more []string
}

func (e extended) env() []string { return append(e.stage.env(), e.more...) }
