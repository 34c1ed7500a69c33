package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of a new, empty schema that lasts as long as the test.
func Postgres(t testing.TB) string {
	t.Helper()
	base := os.Getenv("REPRISE_TEST_POSTGRES")
	if base == "" {
		Missing(t, "needs Postgres: set REPRISE_TEST_POSTGRES to the URL of a scratch database")
	}
	address, err := url.Parse(base)
	if err != nil {
		t.Fatalf("REPRISE_TEST_POSTGRES: %v", err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, base, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, base, "DROP SCHEMA "+schema+" CASCADE") })

	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// EachDatabase runs test on SQLite, for which the URL is empty, and on Postgres.
func EachDatabase(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

func execute(t testing.TB, address, statement string) {
	t.Helper()
	ctx := context.Background() // a test's own context has ended by the time it cleans up
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
