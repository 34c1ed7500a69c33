package view

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
	"github.com/reprise/reprise/storage/record"
)

// How much of a run's result is compared line by line with the next.
const (
	resultLength = 32 << 10
	resultRows   = 500
)

// Result is what a run found: its report, or else the outputs of the last step that gave any.
func (v View) Result(ctx context.Context, c record.Conversation, t record.Task) (record.Result, error) {
	s := v.scene(c)
	var blocks []chat.Block
	var unseen []byte // what the text may leave out
	if report := t.Run.Report; report != nil {
		for _, piece := range s.report(report, resultRows) {
			if piece.block != nil {
				blocks = append(blocks, piece.block)
			}
		}
		unseen, _ = json.Marshal(report) // it has been stored
	} else {
		p, err := s.records.Progress(ctx, t)
		if err != nil {
			return record.Result{}, err
		}
		for i := p.Plan.Main - 1; i >= 0 && len(blocks)+len(unseen) == 0; i-- {
			for _, call := range p.Steps[i] {
				output, err := s.output(ctx, call, resultLength, resultRows)
				if err != nil {
					return record.Result{}, err
				}
				if blocks, unseen = append(blocks, output...), append(unseen, call.Artifact...); len(layout.Plain(output)) > outputLength {
					unseen = append(unseen, call.Output...)
				}
			}
		}
	}
	text := layout.Plain(blocks)
	return record.Result{Digest: record.DigestOf(append(unseen, text...)), Text: strings.ToValidUTF8(text[:min(len(text), resultLength)], "")}, nil
}
