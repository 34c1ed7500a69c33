package data

import (
	"context"
	"encoding/json"
	"image/png"
	"io"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/data/chart"
	"github.com/reprise/reprise/storage/record"
)

type chartArgs struct {
	Type  chart.Type      `json:"type"`
	Table json.RawMessage `json:"table"`
	X     string          `json:"x"`
	Y     string          `json:"y"`
}

type chartOutput struct {
	Image artifact.Ref `json:"image"`
	Text  string       `json:"text"`
}

func chartTool() *tool.Tool {
	return define(tool.Spec{
		Name:        "chart",
		Description: "Draw columns of a table and show the image. A histogram takes only x.",
		Effect:      record.EffectRead,
		Schema: object(`"type":{"type":"string","enum":["bar","line","scatter","histogram"]},`+tableSchema+
			`,"x":{"type":"string"},"y":{"type":"string"}`, "type", "table", "x"),
		Outputs: []string{"image", "text"},
	}, timed(typed(draw)))
}

func draw(ctx context.Context, call tool.Call, args chartArgs) (out chartOutput, err error) {
	err = withTable(ctx, call, args.Table, func(in *table.Reader) error {
		picture, caption, err := chart.Draw(in, args.Type, args.X, args.Y)
		if err != nil {
			return err
		}
		out.Text = caption
		out.Image, err = call.Artifacts.Put(artifact.Image, func(w io.Writer) error { return png.Encode(w, picture) })
		return err
	})
	return out, err
}
