//go:build !goolm

package e2e

import (
	"testing"

	"github.com/reprise/reprise/internal/testenv"
)

func TestMatrix(t *testing.T) { testenv.Missing(t, "needs -tags goolm, which `make test` sets") }
