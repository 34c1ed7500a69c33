package storage

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/storage/record"
)

// CheckVolume fails unless the data folder is the one that the database's other servers use.
func (s *Store) CheckVolume(ctx context.Context) error {
	if _, inFolder := s.db.(*sqlite); inFolder {
		return nil
	}
	// The row's lock has replicas that start together take turns at the file.
	return s.db.transact(ctx, func(t *transaction) error {
		path, fresh := filepath.Join(filepath.Dir(s.node.dir), "volume"), rand.Text()
		mark, err := one(ctx, t, value[string], `
			INSERT INTO seats (name, holder, ends) VALUES ('volume', $1, 0) ON CONFLICT (name) DO UPDATE SET ends = 0 RETURNING holder`, fresh)
		if err != nil {
			return err
		}
		if mark == fresh {
			return os.WriteFile(path, []byte(mark+"\n"), 0o600)
		}
		if found, _ := os.ReadFile(path); strings.TrimSpace(string(found)) != mark {
			return fmt.Errorf("this database is in use with another data folder; mount the shared volume at REPRISE_DATA_DIR. "+
				"If that volume is lost for good, restore a backup, or go on without its files by writing %s to %s", mark, path)
		}
		return nil
	})
}

// Ping fails if the database does not answer.
func (s *Store) Ping(ctx context.Context) error {
	_, err := all(ctx, s.db.express().reads(), value[int], `SELECT 1 FROM nodes LIMIT 1`)
	return err
}

// Sharers counts the live processes that have work in a home.
func (s *Store) Sharers(ctx context.Context, home record.Home) (int, error) {
	return one(ctx, s.db.express().reads(), value[int], `
		SELECT COUNT(*) FROM nodes n WHERE EXISTS (SELECT 1 FROM conversations WHERE holder = n.id AND home = $1)`, home)
}
