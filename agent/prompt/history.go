package prompt

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxImages is how many of the latest images a model is sent.
const maxImages = 4

// Entry is a message of a transcript, with any calls that it made.
type Entry struct {
	record.Message
	Made  []record.Call
	shown []model.Message
}

// Transcript is what a task sees. Results are rendered from the calls' own rows,
// within the entry that made them, so none can be missing or stand alone.
type Transcript []Entry

// Loader reads one task's transcript, round after round. It reads no row again that cannot have changed.
type Loader struct {
	messages map[record.TaskID][]record.Message // by scope
	settled  map[int]Entry                      // by Seq: those whose calls have all ended
}

// Load returns the transcript of t, whose calls these are.
func (l *Loader) Load(ctx context.Context, r storage.Reader, c record.Conversation, t record.Task, calls []record.Call) (Transcript, error) {
	if l.settled == nil {
		l.messages, l.settled = map[record.TaskID][]record.Message{}, map[int]Entry{}
	}
	messages, err := l.current(ctx, r, c, t)
	if err != nil {
		return nil, fmt.Errorf("read the transcript: %w", err)
	}
	if t.Parent == "" && c.Removed > c.Forgotten && (len(messages) == 0 || messages[0].Summary == nil) {
		messages = slices.Insert(messages, 0, record.Message{Seq: c.Removed, Text: record.MessagesRemoved})
	}
	callsOf := map[record.TaskID][]record.Call{t.ID: calls}
	transcript := make(Transcript, len(messages))
	for i, m := range messages {
		e, known := l.settled[m.Seq]
		if !known {
			if e, err = entryOf(ctx, r, t, m, callsOf); err != nil {
				return nil, err
			}
		}
		if transcript[i] = e; !e.waits() {
			l.settled[m.Seq] = e
		}
	}
	return transcript, nil
}

// entryOf is a message as t sees it. It adds to callsOf those that it has to read.
func entryOf(ctx context.Context, r storage.Reader, t record.Task, m record.Message, callsOf map[record.TaskID][]record.Call) (e Entry, err error) {
	if e.Message = m; !m.FromModel() {
		if m.Summary != nil && (m.Seq <= t.Since || t.Aside) { // the requests that it kept are another turn's
			m.Summary = &record.Summary{Changes: m.Summary.Changes}
		}
		e.shown = []model.Message{Heard(m)}
		return e, nil
	}
	if _, known := callsOf[m.Task]; !known && m.Calls {
		if callsOf[m.Task], err = r.Calls(ctx, m.Task, 0); err != nil {
			return e, err
		}
	}
	for _, call := range callsOf[m.Task] {
		if call.Round == m.Round && m.Calls {
			e.Made = append(e.Made, call)
		}
	}
	e.shown, err = exchange(ctx, r, m, e.Made)
	return e, err
}

func (e Entry) waits() bool {
	return slices.ContainsFunc(e.Made, func(c record.Call) bool { return c.State.Open() })
}

// current is the messages that t sees: the conversation's, its own, or for an aside both.
func (l *Loader) current(ctx context.Context, r storage.Reader, c record.Conversation, t record.Task) (shared []record.Message, err error) {
	if t.Parent == "" {
		if shared, err = l.read(ctx, r, c.ID, "", max(c.Forgotten, c.Compacted)); err != nil || !t.Aside {
			return shared, err
		}
		shared = slices.DeleteFunc(shared, func(m record.Message) bool { return m.Seq > t.Since && m.Summary == nil })
	}
	own, err := l.read(ctx, r, c.ID, t.Scope(), t.Since)
	return append(shared, own...), err
}

// read adds a scope's new messages to those that it has.
func (l *Loader) read(ctx context.Context, r storage.Reader, in record.ConversationID, scope record.TaskID, skip int) ([]record.Message, error) {
	had := l.messages[scope]
	if len(had) > 0 {
		skip = had[len(had)-1].Seq
	}
	more, err := r.Messages(ctx, in, scope, skip)
	if err != nil {
		return nil, err
	}
	l.messages[scope] = append(had, more...)
	return sinceSummary(slices.Clone(l.messages[scope])), nil
}

// sinceSummary is the latest summary, if there is one, and the messages that it does not stand for.
func sinceSummary(messages []record.Message) []record.Message {
	for _, latest := range slices.Backward(messages) {
		if latest.Summary == nil {
			continue
		}
		rest := slices.DeleteFunc(messages, func(m record.Message) bool { return m.Summary != nil || m.Seq <= latest.Summary.Through })
		return slices.Insert(rest, 0, latest)
	}
	return messages
}

// Messages is the transcript as a model is sent it.
func (t Transcript) Messages(images artifact.Store) (history []model.Message) {
	surplus := -maxImages
	for _, e := range t {
		surplus += len(e.Images)
	}
	for _, e := range t {
		history = append(history, e.shown...)
		for _, ref := range e.Images {
			if surplus--; surplus >= 0 {
				continue
			}
			if data, err := images.Read(artifact.Ref(ref)); err == nil { // else only its name is left
				last := &history[len(history)-1]
				last.Images = append(last.Images, model.Image{Type: http.DetectContentType(data), Data: data})
			}
		}
	}
	if n := len(history); n > 0 && history[n-1].Role == model.Assistant {
		// Someone else was answered while this turn waited.
		history = append(history, Heard(record.Message{Text: "Go on with the earlier request, whose calls now have results."}))
	}
	return history
}

// HasImagesSince reports whether any came with the given message or a later one.
func (t Transcript) HasImagesSince(seq int) bool {
	return slices.ContainsFunc(t, func(e Entry) bool { return e.Seq >= seq && e.Images != nil })
}

// WithoutImages is the history for a model that cannot see. It is told so, or it might describe them from their names.
func WithoutImages(history []model.Message) []model.Message {
	history = slices.Clone(history)
	for i, m := range history {
		if m.Images != nil {
			history[i].Text, history[i].Images = m.Text+"\n(You cannot see images, so they are left out.)", nil
		}
	}
	return history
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
	if s := m.Summary; s != nil {
		m.Text = "Earlier messages, summed up:\n" + m.Text + listed("Changes that were made already", s.Changes) + listed("The request in hand", s.Requests)
	}
	return model.Message{Role: model.User, Text: "[" + label + "] " + m.Text}
}

// exchange is one message of the model's, followed by the results of its calls.
func exchange(ctx context.Context, r storage.Reader, m record.Message, calls []record.Call) ([]model.Message, error) {
	messages := []model.Message{{Role: model.Assistant, Text: m.Text, Reasoning: m.Reasoning}}
	for _, call := range calls {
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
