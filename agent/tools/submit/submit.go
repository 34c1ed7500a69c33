// Package submit is the tool with which a model hands in a plan.
package submit

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Name is the tool's name.
const Name = "plan_submit"

// The description goes out with every request, so it teaches by one example and leaves the rest to errors.
const (
	example = `name: tag-release
description: Tag the version
inputs: {prefix: {type: string, default: v}}
steps:
- {id: ver, tool: read_file, args: {path: VERSION}}
- id: tag
  title: Create the tag
  tool: shell
  args: {command: git tag "$TAG", env: {TAG: "${inputs.prefix}${trim(ver.text)}"}}
`
	description = "Submit a plan for review. Nothing runs now. Steps run in order; a failure or non-zero exit stops the run.\n" + example +
		"Inputs are optional; each needs a default. ${…} is an expr-lang expression over inputs and earlier steps' outputs. " +
		"Alone it keeps its type; string(x) makes text. $${ is a literal ${. In a command, ${…} is left to bash: pass values in env.\n" +
		"Instead of tool: check: EXPR, wait: 30s, or agent: TEXT (needs a model). Options: if: EXPR; for_each: ${list} (gives item; output items), concurrency; " +
		"retry: N; timeout; until: EXPR and every (polls a read); expect: [exit codes or statuses]; on_error: continue; confirm: true; " +
		"unattended: true (else a change that uses outputs asks). Each step also outputs ok. " +
		"Top level: on_failure: steps (they see failure.step, failure.error); lock: TEXT; files: [PATH] (pinned); report: Markdown with ${…}, tables and images."

	schema = `{"type":"object","properties":{"plan":{"anyOf":[{"type":"string"},{"type":"object"}],"description":"YAML text or an object"}},"required":["plan"]}`
)

// Tool returns plan_submit. It only reads: the gate stores and shows the plan that it returns.
func Tool() *tool.Tool {
	t, err := tool.New(tool.Spec{Name: Name, Description: description, Schema: json.RawMessage(schema), Effect: record.EffectRead}, run)
	if err != nil {
		panic(err) // the schema is a constant
	}
	t.Modes = []record.Mode{record.ModePlan, record.ModeExecute}
	return t
}

func run(_ context.Context, call tool.Call) (tool.Outcome, error) {
	var args struct {
		Plan json.RawMessage `json:"plan"`
	}
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return tool.Outcome{}, fmt.Errorf("read the arguments: %w", err)
	}
	source := args.Plan
	var text string
	if json.Unmarshal(source, &text) == nil {
		source = []byte(text)
	}
	p, err := plan.Parse(source, call.Catalog)
	if err != nil {
		return tool.Outcome{}, fmt.Errorf("The plan was not accepted. Mend it and submit all of it again.\n%w", err)
	}
	return tool.Outcome{Offer: &tool.Offer{Plan: p.Normal()}}, nil
}
