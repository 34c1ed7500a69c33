package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// postgresBatch is how many rows share a round trip.
const postgresBatch = 100

// ErrNotEmpty reports that a database cannot be loaded, because it holds data.
var ErrNotEmpty = errors.New("the database already holds data")

// Load is the one transaction that fills an empty database from a [Snapshot].
type Load struct {
	*Tx
	schema schema
}

// Load commits what fill does, all or nothing. No other process can open the database meanwhile.
func (s *Store) Load(ctx context.Context, fill func(Load) error) error {
	unlock, err := s.db.lockSchema(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return s.Administer(ctx, "", func(tx *Tx) error {
		if err := s.allowPauses(ctx, tx.t); err != nil {
			return err
		}
		schema, err := s.readSchema(ctx, tx.t)
		if err != nil {
			return err
		}
		for _, table := range schema.tables() {
			rows, err := all(ctx, tx.t, value[int], `SELECT 1 FROM `+quoted(table.Name)+` LIMIT 1`)
			if err != nil {
				return err
			}
			if len(rows) > 0 {
				return fmt.Errorf("%w, in the table %s", ErrNotEmpty, table.Name)
			}
		}
		if err := fill(Load{tx, schema}); err != nil {
			return err
		}
		for _, c := range schema {
			if c.counts {
				if err := tx.exec(`SELECT setval(pg_get_serial_sequence($1, $2), MAX(`+quoted(c.name)+`)) FROM `+quoted(c.table), quoted(c.table), c.name); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	})
}

// Insert adds rows as [Snapshot.Rows] gave them. A column that they lack gets its default.
func (l Load) Insert(table Table, rows io.Reader) error {
	var kinds []string
	for _, name := range table.Columns {
		i := slices.IndexFunc(l.schema, func(c column) bool { return c.table == table.Name && c.name == name })
		if i < 0 {
			return fmt.Errorf("this release has no column %.80q", table.Name+"."+name)
		}
		kinds = append(kinds, l.schema[i].kind)
	}
	batch := postgresBatch
	if l.store.onSQLite() {
		batch = 1
	}
	var args []any
	for decoder := json.NewDecoder(rows); decoder.More(); {
		var row []json.RawMessage
		if err := decoder.Decode(&row); err != nil {
			return err
		}
		if len(row) != len(kinds) || len(row) == 0 {
			return fmt.Errorf("a row has %d values for %d columns", len(row), len(kinds))
		}
		for i, raw := range row {
			v, err := convert(raw, kinds[i])
			if err != nil {
				return fmt.Errorf("column %s: %w", table.Columns[i], err)
			}
			args = append(args, v)
		}
		if len(args) == batch*len(kinds) || !decoder.More() {
			if err := l.exec(l.insertion(table, len(args)), args...); err != nil {
				return err
			}
			args = args[:0]
		}
	}
	return nil
}

func (l Load) insertion(table Table, values int) string {
	var text strings.Builder
	text.WriteString(`INSERT INTO ` + quoted(table.Name) + ` (` + quoted(table.Columns...) + `)`)
	if !l.store.onSQLite() {
		text.WriteString(` OVERRIDING SYSTEM VALUE`)
	}
	for i := range values {
		switch {
		case i == 0:
			text.WriteString(` VALUES (`)
		case i%len(table.Columns) == 0:
			text.WriteString(`), (`)
		default:
			text.WriteString(`, `)
		}
		text.WriteString("$" + strconv.Itoa(i+1))
	}
	return text.String() + `)`
}

// convert reads a value for a column of the given type. SQLite has no booleans, and takes text for bytes and bytes for text.
func convert(raw json.RawMessage, kind string) (any, error) {
	var text string
	switch literal := string(raw); {
	case literal == "null":
		return nil, nil //nolint:nilnil // that is NULL
	case kind == "boolean":
		return strconv.ParseBool(literal)
	case raw[0] == '{':
		var b blob
		if err := json.Unmarshal(raw, &b); err != nil {
			return nil, err
		}
		text = string(b.Base64)
	case raw[0] == '"':
		_ = json.Unmarshal(raw, &text) // the row has been parsed
	case kind == "double precision":
		return strconv.ParseFloat(literal, 64)
	default:
		return strconv.ParseInt(literal, 10, 64)
	}
	switch {
	case kind == "bytea" || kind == "blob":
		return []byte(text), nil
	case strings.HasPrefix(kind, "timestamp"):
		at, err := time.Parse(time.RFC3339Nano, text)
		return at.UTC(), err
	}
	return text, nil
}

// Quiesce leaves the loaded database with nothing to do. It calls stop in each conversation that had work or
// waited for a person; then every inbox counts as read and every card as delivered, and each platform starts from the present.
func (l Load) Quiesce(stop func(*Tx) error) error {
	ids, err := all(l.ctx, l.t, value[record.ConversationID], `
		SELECT id FROM conversations WHERE holder IS NOT NULL
		UNION SELECT conversation FROM tasks WHERE state IN ('running', 'waiting')
		UNION SELECT conversation FROM checkpoints WHERE state = 'waiting'`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := l.within(id, func(tx *Tx) error {
			if err := stop(tx); err != nil {
				return err
			}
			// The items stay, so that an event which is delivered again is known by its key.
			tx.Edit().Routed, err = one(l.ctx, l.t, value[int], `SELECT received FROM conversations WHERE id = $1`, id)
			return err
		}); err != nil {
			return fmt.Errorf("stop conversation %s: %w", id, err)
		}
	}
	for _, statement := range []string{
		`UPDATE cards SET delivered = revision WHERE revision > delivered`,
		`UPDATE conversations SET holder = NULL WHERE holder IS NOT NULL`,
		`DELETE FROM cursors`,
	} {
		if err := l.exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// within runs fn as a conversation's own write. The caller sees to it that no process holds its lease.
func (tx *Tx) within(id record.ConversationID, fn func(*Tx) error) (err error) {
	inner := &Tx{Reader: tx.Reader, ctx: tx.ctx, t: tx.t, store: tx.store, now: tx.now}
	if inner.conversation, err = one(tx.ctx, tx.t, body[record.Conversation], `SELECT body FROM conversations WHERE id = $1`, id); err != nil {
		return err
	}
	if err := fn(inner); err != nil {
		return err
	}
	return inner.flush()
}

// EditSchedules saves what edit makes of every schedule and trigger, each in its own channel.
func (l Load) EditSchedules(edit func(*Tx, *record.Schedule) error) error {
	ids, err := all(l.ctx, l.t, value[record.ScheduleID], `SELECT id FROM schedules ORDER BY id`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		s, err := l.HoldSchedule(id)
		if err != nil {
			return err
		}
		inner := *l.Tx
		inner.conversation.Channel = s.Channel
		if err := edit(&inner, &s); err != nil {
			return err
		}
		if err := l.SaveSchedule(s); err != nil {
			return err
		}
	}
	return nil
}
