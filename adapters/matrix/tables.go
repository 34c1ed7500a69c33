package matrix

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"go.mau.fi/util/dbutil"
	keytables "maunium.net/go/mautrix/crypto/sql_store_upgrade"
	"maunium.net/go/mautrix/sqlstatestore"
)

// SendingKeys is the table that a restore must leave empty. Its keys may have been used
// since the backup, and one that is wound back encrypts two messages alike.
const SendingKeys = "crypto_megolm_outbound_session"

// OwnsTable reports whether [Migrate] makes a table.
func OwnsTable(name string) bool {
	return strings.HasPrefix(name, "mx_") || strings.HasPrefix(name, "crypto_")
}

// Migrate makes the tables of rooms and keys, or brings them up to date.
func Migrate(ctx context.Context, pool *sql.DB, dialect string) error {
	db, err := dbutil.NewWithDB(pool, dialect)
	if err != nil {
		return err
	}
	// On Postgres, mautrix takes another schema's table of that name for its own.
	for _, versions := range []string{"mx_version", "crypto_version"} {
		if _, err := db.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+versions+" (version INTEGER, compat INTEGER)"); err != nil {
			return err
		}
	}
	if err := sqlstatestore.NewSQLStateStore(db, dbutil.NoopLogger, false).Upgrade(ctx); err != nil {
		return fmt.Errorf("migrate the room tables: %w", err)
	}
	if err := db.Child("crypto_version", keytables.Table, dbutil.NoopLogger).Upgrade(ctx); err != nil {
		return fmt.Errorf("migrate the key tables: %w", err)
	}
	return nil
}
