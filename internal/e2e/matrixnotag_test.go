//go:build !goolm

package e2e

import (
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testenv"
)

const needsTag = "needs -tags goolm, which `make test` sets"

func TestMatrix(t *testing.T) { testenv.Missing(t, needsTag) }

func matrixRush(t testing.TB, _ int, _, _ time.Duration) *rush {
	testenv.Missing(t, needsTag)
	return nil
}
