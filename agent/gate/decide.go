package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// maxShown is the size of the largest arguments that a person is asked to approve.
// They are shown whole, so anything larger is refused.
const maxShown = 64 << 10

var errNotPollable = errors.New("Only a read can be polled with until, and this call could change things. Use retry, or a tool that only reads.")

// judgement is what the gate makes of one call.
type judgement struct {
	tool    *tool.Tool
	facts   policy.Facts
	access  tool.Access
	scripts map[string]record.Digest
	binding record.Digest
	loose   record.Digest // the binding of an unattended step, which leaves the arguments open
	verdict policy.Verdict
}

// validate reports why args cannot be given to t.
func validate(t *tool.Tool, args tool.Args) error {
	if bytes.Contains(args, []byte(vault.Mask)) {
		return errors.New("The arguments hold the mask of a secret, which would replace the real value. Leave that part as it is.")
	}
	if written := ""; json.Unmarshal(args, &written) == nil { // how a model's are stored if they are not JSON
		if err := json.Unmarshal([]byte(written), new(struct{})); err != nil {
			return fmt.Errorf("The arguments are not a JSON object: %w. Send the call again.", err)
		}
	}
	if _, err := capturesOf(t, args); err != nil {
		return err
	}
	return t.Check(args)
}

// judge gathers the facts that follow from a call's tool and arguments.
func (g *Gate) judge(standing Standing, t *tool.Tool, args tool.Args) judgement {
	access := t.Access(tool.Call{Args: withoutCapture(t, args), Workspace: g.workspace(standing, t, args), Conversation: standing.Conversation})
	j := judgement{tool: t, access: access, scripts: access.Scripts}
	j.facts = policy.Facts{Role: standing.Role, Effect: access.Effect, Caution: access.Caution, Safe: access.Safe}
	g.Rules[t.Name].Apply(&j.facts, args)
	if j.facts.Effect == record.EffectRead && t.Captures() && gjson.GetBytes(args, tool.Capture).Exists() {
		j.facts.Effect = record.EffectWrite // to the vault
	}

	// Marshalling compacts the arguments as storage does, and sorts the scripts.
	bound, _ := json.Marshal(struct {
		Tool      record.Digest
		Args      json.RawMessage
		Workspace string
		Target    string                   `json:",omitempty"`
		Scripts   map[string]record.Digest `json:",omitempty"`
	}{t.Digest(), args, standing.Workspace.Dir, access.Target, access.Scripts}) // the arguments have been validated
	j.binding = record.DigestOf(bound)
	j.loose = record.DigestOf(fmt.Appendln(nil, t.Digest(), standing.Workspace.Dir))
	return j
}

// decide validates the call and reaches its verdict. An error is a failure to find out.
func (p *passage) decide(ctx context.Context) error {
	name := p.call.Tool
	t := p.standing.Tools.Find(name)
	pin, offered := p.task.Tools[name]
	switch {
	case t == nil && offered:
		p.verdict.Reason = fmt.Sprintf("%s is no longer available to the person who asked%s.", name, orDown(name))
		return nil
	case t == nil:
		p.invalid = fmt.Errorf("There is no tool %.100q%s.", name, suggest.Hint(name, slices.Sorted(maps.Keys(p.task.Tools))))
		return nil
	case offered && pin != t.Digest():
		p.verdict.Reason = drift(ctx, p.lease.Reader, t, pin) + " Ask again."
		return nil
	}
	if p.invalid = validate(t, p.call.Args); p.invalid != nil {
		return nil
	}

	p.judgement = p.judge(p.standing, t, p.call.Args)
	p.facts.Mode, p.facts.Level, p.facts.Offered = p.task.Mode, p.task.Level.AtMost(p.standing.Ceiling), offered
	// A tool that usually reads can be asked to change things. In chat mode, that takes being chosen for it.
	if p.task.ReadOnly || p.task.Mode == record.ModeChat && !p.standing.Selection[record.ModeChat].Has(string(name), false) {
		p.facts.Offered = offered && p.facts.Effect == record.EffectRead
	}
	if p.step.Polled && p.facts.Effect != record.EffectRead {
		p.invalid = errNotPollable
		return nil
	}
	if p.step.Confirm {
		p.facts.Caution = cmp.Or(p.facts.Caution, "The plan asks for confirmation of this step.")
	}
	if err := p.weighConsent(ctx); err != nil {
		return err
	}
	p.call.Effect, p.verdict = p.facts.Effect, policy.Decide(p.facts)
	for _, weigh := range []func(context.Context) error{p.weighSecrets, p.weighCaptures, p.weighGrant} {
		if p.verdict.Action == policy.Deny {
			return nil
		}
		if err := weigh(ctx); err != nil {
			return err
		}
	}
	if p.verdict.Action == policy.Ask && len(p.call.Args) > maxShown {
		p.verdict = policy.Verdict{Reason: fmt.Sprintf(
			"This needs approval, and its arguments are too long to show whole (over %d KiB). Split it into smaller calls.", maxShown>>10)}
	}
	return nil
}

// orDown adds the other reason for which an MCP server's tool can be missing.
func orDown(name record.ToolName) string {
	if strings.Contains(string(name), "__") {
		return ", or its server is down (`!tools` tells)"
	}
	return ""
}

// weighConsent counts the call's consent if it still holds, and otherwise has a person asked again.
func (p *passage) weighConsent(ctx context.Context) error {
	consent := p.call.Consent
	if consent == nil || consent.Remembered { // a grant is looked up each time
		p.call.Consent = nil
		return nil
	}
	role, err := p.Rights.Role(ctx, p.lease.Conversation().Channel, consent.By)
	switch {
	case err != nil:
		return err
	case role < record.Approver:
		p.facts.Caution, p.call.Consent = "The person who approved this is no longer an approver.", nil
	case !p.covers(consent):
		p.facts.Caution, p.call.Consent = "What this runs has changed since it was approved.", nil
	case consent.Signed:
		p.facts.Consent, p.facts.Second = policy.Signed, consent.Second
	default:
		p.facts.Consent, p.facts.Second = policy.Approved, consent.Second
	}
	return nil
}

func (j judgement) covers(consent *record.Consent) bool {
	if !consent.Unattended {
		return consent.Binding == j.binding
	}
	for path, digest := range consent.Scripts {
		if j.scripts[path] != digest {
			return false
		}
	}
	return consent.Binding == j.loose
}

// weighGrant lets the call run if its actor has had one like it remembered, and otherwise notes what could be.
func (p *passage) weighGrant(ctx context.Context) (err error) {
	if !p.verdict.Remember || p.task.Planned || p.access.Once || p.isScript() && len(p.secrets) > 0 {
		return nil
	}
	grant := &record.Grant{User: p.task.Actor, Channel: p.lease.Conversation().Channel, Rule: string(p.tool.Name) + " with any arguments"}
	grant.Key = record.DigestOf(fmt.Appendln(nil, p.tool.Digest(), p.facts.Effect, p.access.Scope))
	if p.access.Exact || p.tool.Name == "sql_execute" {
		grant.Key, grant.Rule = p.binding, fmt.Sprintf("%s with exactly %.300s", p.tool.Name, p.call.Args)
	} else if p.access.Scope != "" {
		grant.Rule = string(p.tool.Name) + ": " + p.access.Scope
	}
	if p.facts.Granted, err = p.lease.Granted(ctx, grant.User, grant.Key, time.Now()); p.facts.Granted {
		p.call.Consent = &record.Consent{By: grant.User, Binding: p.binding, Remembered: true}
	}
	p.grant, p.verdict = grant, policy.Decide(p.facts)
	return err
}
