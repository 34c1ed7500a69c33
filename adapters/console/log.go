package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

// Log is a [chat.Platform] for a command that does not converse. It prints each
// line of a card once that is final, and no commands to type. It is never listened to.
type Log struct {
	*Adapter
	errors  *Adapter
	answers lineReader
}

// NewLog returns a log that prints what is meant for the user alone, which is their mistakes, to errs.
func NewLog(config Config, errs io.Writer) *Log {
	return &Log{New(config), New(Config{In: config.In, Out: errs, Downloads: config.Downloads}), lineReader{in: bufio.NewReader(config.In)}}
}

// Put implements [chat.Platform].
func (l *Log) Put(ctx context.Context, d chat.Delivery, card chat.Card) ([]chat.MessageID, error) {
	final := chat.Card{Blocks: slices.Clone(card.Blocks), File: card.File}
	if len(card.Blocks) > 0 && (card.Live || len(card.Buttons) > 0) { // a last note is then a code or a sign of life
		if _, ok := final.Blocks[len(final.Blocks)-1].(chat.Note); ok {
			final.Blocks = final.Blocks[:len(final.Blocks)-1]
		}
	}
	for i, block := range final.Blocks {
		if steps, ok := block.(chat.Steps); ok {
			final.Blocks[i] = chat.Steps{Rows: slices.DeleteFunc(slices.Clone(steps.Rows), func(row chat.Step) bool {
				return row.Mark == chat.MarkPending || row.Mark == chat.MarkRunning || row.Mark == chat.MarkWaiting
			})}
		}
	}
	if d.Only != "" {
		return l.errors.Put(ctx, d, final)
	}
	return l.Adapter.Put(ctx, d, final)
}

// Confirm asks the person at the terminal to approve what was printed last. An error says why they have not.
func (l *Log) Confirm(ctx context.Context) error {
	if _, ok := terminalOf(l.config.In); !ok {
		return errors.New("This needs approval, and there is no terminal to ask on. Review it, then run it again with --yes.")
	}
	fmt.Fprint(l.errors.config.Out, "Approve? [y/N] ")
	answer, _ := l.answers.next(ctx) // no answer is a no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("It was not approved.")
	}
	return nil
}
