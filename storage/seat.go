package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reprise/reprise/storage/record"
)

const (
	seatTerm  = 8 * time.Second
	seatRenew = 2 * time.Second
)

// Occupy runs work whenever this process holds a seat, which one process at a time does.
// It ends work before another can take the seat, and returns when ctx ends or work returns by itself.
func (s *Store) Occupy(ctx context.Context, seat string, work func(context.Context) error) error {
	for ctx.Err() == nil {
		began := time.Now()
		if won, _ := s.claim(ctx, seat); !won { // an outage is reported by the sweep
			sleep(ctx, time.Second)
			continue
		}
		held, lose := context.WithCancel(ctx)
		lapse := time.AfterFunc(time.Until(began.Add(seatTerm-seatRenew)), lose)
		renewing := make(chan struct{})
		go func() {
			defer close(renewing)
			s.keep(held, seat, lapse, lose)
		}()
		err := work(held)
		lost := held.Err() != nil
		lose()
		<-renewing
		if lapse.Stop(); !lost {
			return err
		}
	}
	return nil
}

func (s *Store) keep(ctx context.Context, seat string, lapse *time.Timer, lose func()) {
	for sleep(ctx, seatRenew); ctx.Err() == nil; sleep(ctx, seatRenew) {
		began := time.Now()
		if won, err := s.claim(ctx, seat); won {
			lapse.Reset(time.Until(began.Add(seatTerm - seatRenew)))
		} else if err == nil {
			lose()
		}
	}
}

func (s *Store) claim(ctx context.Context, seat string) (won bool, err error) {
	holder, err := one(ctx, s.db.express().reads(), value[record.NodeID], `SELECT holder FROM seats WHERE name = $1`, seat)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return false, err
	}
	yields := s.node.id
	if holder != yields {
		if s.node.deadNeighbours(); !s.node.neighbour(holder) { // its lock has gone, so it has
			yields = holder
		}
	}
	now := time.Now()
	err = s.db.express().transact(ctx, func(t *transaction) error {
		won, err = t.exec(context.WithoutCancel(ctx), `
			INSERT INTO seats (name, holder, ends) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET holder = $2, ends = $3 WHERE seats.holder = $4 OR seats.ends < $5`,
			seat, s.node.id, now.Add(seatTerm).UnixMilli(), yields, now.UnixMilli())
		return err
	})
	return won && err == nil, err
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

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
