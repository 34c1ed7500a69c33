package browser

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/web"
	"github.com/reprise/reprise/storage/record"
)

const elementSchema = `"element":{"type":["string","integer"]}`

// Tools returns the browser_* tools.
func (p *Pool) Tools() []*tool.Tool {
	open := define(tool.Spec{
		Name: "browser_open", Description: "Open a page in this thread's browser, and read it.", Effect: record.EffectRead,
		Schema: object(`"url":{"type":"string"}`, `"url"`),
	}, p.open)
	open.Assess = func(call tool.Call) tool.Access {
		return web.Destination(p.network, gjson.GetBytes(call.Args, "url").String())
	}
	return []*tool.Tool{
		open,
		define(tool.Spec{
			Name: "browser_read", Description: `Read the page, from a byte offset. Elements show as [number kind "label"].`, Effect: record.EffectRead,
			Schema: object(`"offset":{"type":"integer"}`, ""),
		}, func(ctx context.Context, call tool.Call) (page, error) {
			return use(ctx, p, call, false, func(ctx context.Context, b *browser) (page, error) {
				return b.read(ctx, int(gjson.GetBytes(call.Args, "offset").Int()))
			})
		}),
		define(tool.Spec{
			Name: "browser_screenshot", Description: "Post a picture of the page.", Effect: record.EffectRead,
			Schema: object("", ""), Outputs: []string{"image", "text"},
		}, func(ctx context.Context, call tool.Call) (picture, error) {
			return use(ctx, p, call, false, func(ctx context.Context, b *browser) (picture, error) { return b.screenshot(ctx, call.Artifacts) })
		}),
		p.acting(click, tool.Spec{
			Description: "Click an element. Name it by label, or by number if that is not unique.",
			Schema:      object(elementSchema, `"element"`),
		}),
		p.acting(write, tool.Spec{
			Description: "Set a field's text or choose an option; enter submits.",
			Schema:      object(elementSchema+`,"text":{"type":"string"},"enter":{"type":"boolean"}`, `"element","text"`),
		}),
		p.acting(fill, tool.Spec{
			Description: "Put {{secret:LABEL}} into a field.",
			Schema:      object(elementSchema+`,"secret":{"type":"string"}`, `"element","secret"`),
			Code:        []string{"secret"}, // so that no earlier output can choose the secret
		}),
	}
}

func (p *Pool) open(ctx context.Context, call tool.Call) (page, error) {
	address, to, err := web.ParseURL(gjson.GetBytes(call.Args, "url").Str)
	if err != nil {
		return page{}, err
	}
	return use(ctx, p, call, true, func(ctx context.Context, b *browser) (page, error) { return b.open(ctx, address, to) })
}

func (p *Pool) acting(v verb, spec tool.Spec) *tool.Tool {
	spec.Name, spec.Effect = record.ToolName("browser_"+v), record.EffectDestructive
	t := define(spec, func(ctx context.Context, call tool.Call) (page, error) {
		// The element is settled before waiting for the browser, where another call may be changing the page.
		a, err := newAction(v, p.shown(call.Conversation), call.Args)
		if err != nil {
			return page{}, err
		}
		return use(ctx, p, call, false, func(ctx context.Context, b *browser) (page, error) { return b.act(ctx, call.Thread, a) })
	})
	t.Assess = func(call tool.Call) tool.Access { return v.access(p.shown(call.Conversation), call.Args) }
	return t
}

func define[Out any](spec tool.Spec, run func(context.Context, tool.Call) (Out, error)) *tool.Tool {
	if spec.Outputs == nil {
		spec.Outputs = []string{"url", "title", "status", "text"}
	}
	t, err := tool.New(spec, func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		out, err := run(ctx, call)
		if err != nil {
			return tool.Outcome{}, err
		}
		outcome, err := tool.Result(out)
		if p, ok := any(out).(page); ok {
			outcome.Output.Failure = p.failure
		}
		return outcome, err
	})
	if err != nil {
		panic(err) // a schema in this file is not JSON
	}
	return t
}

// object is the schema of arguments with just these properties.
func object(properties, required string) json.RawMessage {
	if required != "" {
		required = `"required":[` + required + `],`
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},%s"additionalProperties":false}`, properties, required)
}
