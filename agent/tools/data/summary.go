package data

import (
	"context"
	"encoding/json"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/data/stats"
	"github.com/reprise/reprise/storage/record"
)

type summaryArgs struct {
	Table  json.RawMessage `json:"table"`
	Column string          `json:"column"`
	By     string          `json:"by"`
}

func summaryTool() *tool.Tool {
	return define(tool.Spec{
		Name:        "table_summary",
		Description: "Make a table of count, missing, mean, sd, min, median and max of a numeric column, per value of by.",
		Effect:      record.EffectRead,
		Schema:      object(tableSchema+`,"column":{"type":"string"},"by":{"type":"string"}`, "table", "column"),
		Outputs:     tableFields(),
	}, timed(typed(summarise)))
}

func summarise(ctx context.Context, call tool.Call, args summaryArgs) (tableOutput, error) {
	var columns []string
	var rows [][]table.Cell
	err := withTable(ctx, call, args.Table, func(in *table.Reader) (err error) {
		columns, rows, err = stats.Summarise(in, args.Column, args.By)
		return err
	})
	if err != nil {
		return tableOutput{}, err
	}
	return putRows(call.Artifacts, columns, func() (row []table.Cell, _ error) {
		if len(rows) > 0 {
			row, rows = rows[0], rows[1:]
		}
		return row, nil
	})
}
