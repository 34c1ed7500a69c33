// Package distill makes a plan of what a conversation did, with no model.
package distill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// ErrNothing reports that no call has succeeded.
var ErrNothing = errors.New("no call has succeeded")

var notInID = lazy.Regexp(`\W`)

// Plan is the source of a plan that repeats the calls which succeeded since the conversation was last started afresh.
func Plan(ctx context.Context, r storage.Reader, c record.Conversation, tools tool.Catalog, name string) ([]byte, error) {
	calls, err := succeeded(ctx, r, c)
	if err != nil {
		return nil, err
	}
	steps := &document.Node{Kind: document.List}
	tables := map[string]string{} // the expression for each reference so far
	for _, call := range calls {
		t := tools.Find(call.Tool)
		args, err := document.ParseJSON(call.Args)
		if t == nil || err != nil {
			continue
		}
		for _, field := range args.Fields {
			if !slices.Contains(t.Code, field.Key) {
				literal(field.Value, tables)
			}
		}
		id := fmt.Sprintf("%.56s_%d", notInID().ReplaceAllString(string(call.Tool), "_"), len(steps.Items)+1)
		step := &document.Node{Kind: document.Object}
		step.Add("id", document.Text(id))
		step.Add("tool", document.Text(string(call.Tool)))
		step.Add("args", args)
		steps.Items = append(steps.Items, step)
		if strings.HasPrefix(call.Artifact, "table:") {
			tables[call.Artifact] = "${" + id + ".table}"
		}
	}
	if len(steps.Items) == 0 {
		return nil, ErrNothing
	}
	root := &document.Node{Kind: document.Object}
	root.Add("name", document.Text(cmp.Or(name, "thread-"+string(c.ID[len(c.ID)-6:]))))
	root.Add("steps", steps)
	return []byte(root.YAML()), nil
}

func succeeded(ctx context.Context, r storage.Reader, c record.Conversation) (done []record.Call, err error) {
	tasks, err := r.Tasks(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		// A run is a plan already, and plan mode only looks around.
		if t.Kind != record.Turn || t.Since <= c.Forgotten || t.Mode == record.ModePlan {
			continue
		}
		calls, err := r.Calls(ctx, t.ID, 0)
		if err != nil {
			return nil, err
		}
		done = append(done, slices.DeleteFunc(calls, func(c record.Call) bool { return c.State != record.Done })...)
	}
	slices.SortFunc(done, func(a, b record.Call) int { return cmp.Compare(a.ID, b.ID) }) // subagents' calls go where they were made
	return done, nil
}

var escaper = strings.NewReplacer("${", "$${", "{{inputs.", `${"{{"}inputs.`)

// literal makes text mean itself in a plan. A table is linked to the step that made it, or a replay would use the old rows.
func literal(n *document.Node, tables map[string]string) {
	if n.Kind == document.String {
		n.Text = cmp.Or(tables[n.Text], escaper.Replace(n.Text))
	}
	for _, item := range n.Items {
		literal(item, tables)
	}
	for _, field := range n.Fields {
		literal(field.Value, tables)
	}
}

// Request asks a model to improve a draft.
func Request(draft []byte) string {
	return "This draft repeats every call that succeeded here. Submit a better version under the same name, with the same effects: " +
		"drop dead ends and mere looking around, give steps titles, lift values that would vary into inputs with these defaults, " +
		"and where an argument came from an earlier output, refer to that output.\n\n```yaml\n" + string(draft) + "```"
}
