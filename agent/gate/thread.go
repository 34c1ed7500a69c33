package gate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// answerCheck is how often a running call looks for the answer to its question.
const answerCheck = 100 * time.Millisecond

// Progress implements [tool.Thread]. Part of a secret would get past the scrubber,
// so a call that has or makes one shows nothing, and of others a line that is cut is left out.
func (p *passage) Progress(text string) {
	if captures, _ := capturesOf(p.tool, p.call.Args); len(p.secrets)+len(captures) > 0 {
		return
	}
	lines := strings.Split(p.Scrubber.Text(text), "\n")
	if len(lines) > 1 {
		lines = lines[:len(lines)-1]
	}
	p.show(p.task, p.call.ID, strings.Join(lines[max(len(lines)-5, 0):], "\n"))
}

// Ask implements [tool.Thread].
func (p *passage) Ask(ctx context.Context, intro string, questions []record.Question) (record.Answers, error) {
	if p.clock != nil {
		defer p.clock.Pause()()
	}
	c := record.Checkpoint{
		Kind: record.AskQuestion, Live: true, Text: p.Scrubber.Text(intro), Questions: p.scrubbed(questions),
		Task: p.task.ID, Call: p.call.ID, Requester: p.task.Actor,
	}
	err := p.lease.Write(ctx, func(tx *storage.Tx) error { return p.Open(tx, &c) })
	for tick := time.Tick(answerCheck); err == nil && c.State.Open(); {
		select {
		case <-tick:
			c, err = p.lease.Checkpoint(ctx, c.ID)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	switch {
	case err != nil:
		_ = p.lease.Write(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return withdraw(tx, p.call.ID) }) // else it expires
		return nil, err
	case c.State == record.Expired:
		return nil, errors.New("it expired")
	case c.State == record.Failed:
		return nil, errors.New(c.Reason)
	case c.State != record.Done:
		return nil, tool.ErrDeclined
	}
	return c.Answers, nil
}

// withdraw cancels the questions of a call that no longer waits for them.
func withdraw(tx *storage.Tx, call record.CallID) error {
	open, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	for _, c := range open {
		if c.Reason = "The call that asked has ended."; err == nil && c.Live && c.Call == call {
			err = tx.MoveCheckpoint(&c, record.Cancelled)
		}
	}
	return err
}

func (g *Gate) scrubbed(questions []record.Question) []record.Question {
	questions = slices.Clone(questions)
	for i, q := range questions {
		questions[i].Text, questions[i].Options = g.Scrubber.Text(q.Text), slices.Clone(q.Options)
		for n, option := range q.Options {
			questions[i].Options[n] = g.Scrubber.Text(option)
		}
	}
	return questions
}

// Whisper implements [tool.Thread].
func (p *passage) Whisper(ctx context.Context, text string) error {
	return p.lease.Write(ctx, func(tx *storage.Tx) error {
		tx.Show(record.Card{
			ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Away: record.Away{Person: p.task.Actor},
			Notice: record.Notice{Markdown: "A message from `" + string(p.tool.Name) + "`:", Detail: p.Scrubber.Text(text)},
		})
		return nil
	})
}
