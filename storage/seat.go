package storage

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/internal/pace"
	"github.com/reprise/reprise/storage/record"
)

const (
	seatTerm  = 8 * time.Second
	seatRenew = 2 * time.Second
)

// Occupy runs work whenever this process holds a seat, which one process at a time does.
// It ends work before another can take the seat, and returns when ctx ends or work returns by itself.
func (s *Store) Occupy(ctx context.Context, seat string, work func(context.Context) error) error {
	for began := range pace.Every(ctx, time.Second) {
		if won, _ := s.claim(ctx, seat); !won { // an outage is reported by the sweep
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
	for pace.Sleep(ctx, seatRenew) == nil {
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
