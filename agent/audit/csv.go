package audit

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"

	"github.com/reprise/reprise/agent/table"
)

var csvHeader = []string{
	"position", "time", "channel", "kind", "requester", "approver", "tool", "step", "from", "outcome", "effect",
	"mode", "level", "args", "reason", "link", "plan", "output", "task", "call", "checkpoint", "id",
}

func (p placed) cells() []string {
	return []string{
		strconv.FormatInt(p.position, 10), p.At.UTC().Format("2006-01-02T15:04:05.000Z"), string(p.Channel), string(p.Kind),
		string(p.Actor), string(p.By), string(p.Tool), p.Step, string(p.From), string(p.To), string(p.Effect),
		string(p.Mode), string(p.Level), string(p.Args), p.Reason, Link(p.Entry), string(p.Plan), string(p.Output),
		string(p.Task), string(p.Call), string(p.Checkpoint), string(p.ID),
	}
}

// WriteCSV writes the entries that match, oldest first.
func (l *Log) WriteCSV(ctx context.Context, w io.Writer, f Filter) error {
	head, err := l.Seal(ctx)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w)
	if err := out.Write(csvHeader); err != nil {
		return err
	}
	for p, err := range l.list(ctx, f, f.query(head)) {
		if err != nil {
			return err
		}
		cells := p.cells()
		for i, cell := range cells {
			cells[i] = table.Inert(cell)
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
