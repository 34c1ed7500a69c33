package prompt

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// History is the transcript that t sees. Results are rendered from the calls'
// own rows, right after the message that made them, so none can be missing or stand alone.
func History(ctx context.Context, r storage.Reader, c record.Conversation, t record.Task, calls []record.Call) ([]model.Message, error) {
	transcript, err := r.Messages(ctx, c.ID, t.Scope(), c.Forgotten)
	if err != nil {
		return nil, fmt.Errorf("read the transcript: %w", err)
	}
	callsOf := map[record.TaskID][]record.Call{t.ID: calls}
	var history []model.Message
	for _, m := range transcript {
		if !m.FromModel() {
			history = append(history, Heard(m))
			continue
		}
		if _, known := callsOf[m.Task]; !known {
			if callsOf[m.Task], err = r.Calls(ctx, m.Task, 0); err != nil {
				return nil, err
			}
		}
		round, err := exchange(ctx, r, m, callsOf[m.Task])
		if err != nil {
			return nil, err
		}
		history = append(history, round...)
	}
	if n := len(history); n > 0 && history[n-1].Role == model.Assistant {
		// Someone else was answered while this turn waited.
		history = append(history, Heard(record.Message{Text: "Go on with the earlier request, whose calls now have results."}))
	}
	return history, nil
}

// Heard is a person's message, or a note by Reprise, as the model reads it.
func Heard(m record.Message) model.Message {
	label := "note from Reprise"
	if m.Author != "" {
		label = cmp.Or(m.Name, m.Author.Local()) + ", " + m.At.UTC().Format("2006-01-02 15:04 UTC")
	}
	if m.Context {
		label = "context: " + label
	}
	return model.Message{Role: model.User, Text: "[" + label + "] " + m.Text}
}

// exchange is one message of the model's, followed by the results of its calls.
func exchange(ctx context.Context, r storage.Reader, m record.Message, calls []record.Call) ([]model.Message, error) {
	messages := []model.Message{{Role: model.Assistant, Text: m.Text, Reasoning: m.Reasoning}}
	for _, call := range calls {
		if call.Round != m.Round {
			continue
		}
		text := status(call)
		if call.Output != "" {
			excerpt, err := r.Excerpt(ctx, call.Output)
			if err != nil {
				return nil, fmt.Errorf("read the output of %s: %w", call.Tool, err)
			}
			text += excerpt
		}
		messages[0].Calls = append(messages[0].Calls, model.Call{ID: call.Label, Name: string(call.Tool), Args: string(call.Args)})
		messages = append(messages, model.Message{Role: model.Result, CallID: call.Label, Text: text})
	}
	return messages, nil
}

// status says what became of a call that did not succeed.
func status(call record.Call) string {
	var what string
	switch call.State {
	case record.Done:
		return ""
	case record.Failed:
		what = "Failed."
	case record.Denied:
		what = "Denied; it did not run."
		if call.By != "" {
			what = "Denied by a person; it did not run. Do not try a variant."
		}
	case record.Expired:
		what = "Expired: nobody answered in time, and it did not run."
	case record.Cancelled, record.Skipped:
		what = "Cancelled."
	case record.Stopped:
		what = "Stopped before it finished."
	case record.Unknown:
		what = "Outcome unknown: it was cut off and may or may not have taken effect. Do not repeat it; check with a read, or ask."
	case record.Ready, record.Running, record.Waiting:
		what = "No result yet: it waits for a person or is still running."
	}
	return strings.TrimSpace(what+" "+call.Reason) + "\n"
}
