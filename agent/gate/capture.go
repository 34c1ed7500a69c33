package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// capture names a part of an output that is a secret.
type capture struct {
	record.Request // For is nil unless it was given
	path           string
}

var (
	errCapture = errors.New(`write capture as {LABEL: "json.token"}, or {LABEL: {path: stdout, for: [api.example.org]}}`)
	errForeign = errors.New("the secret of that label is someone else's")
)

func withoutCapture(t *tool.Tool, args tool.Args) tool.Args {
	if !t.Captures() || !gjson.GetBytes(args, tool.Capture).Exists() {
		return args
	}
	rest, _ := sjson.DeleteBytes(args, tool.Capture) // the path is a constant
	return rest
}

func capturesOf(t *tool.Tool, args tool.Args) (captures []capture, err error) {
	given := gjson.GetBytes(args, tool.Capture)
	if !t.Captures() || given.Type == gjson.Null {
		return nil, nil
	}
	if slices.Contains(t.Outputs, string(artifact.Table)) {
		return nil, fmt.Errorf("%s stores its rows as a table, where a captured value would stay; get the secret with another tool", t.Name)
	}
	if !given.IsObject() {
		return nil, errCapture
	}
	for label, spec := range given.ForEach {
		c := capture{path: cmp.Or(spec.Str, spec.Get("path").Str)}
		for _, to := range spec.Get("for").Array() {
			c.For = append(c.For, to.String())
		}
		if c.Label, err = vault.ParseLabel(label.Str); err == nil && c.For != nil {
			c.For, err = vault.ParseDestinations(c.For)
		}
		if err != nil || c.path == "" {
			return nil, errors.Join(errCapture, err)
		}
		captures = append(captures, c)
	}
	return captures, nil
}

// weighCaptures denies a call whose secret could not be stored. Afterwards it would be lost, and the old one may be void.
func (p *passage) weighCaptures(ctx context.Context) error {
	captures, _ := capturesOf(p.tool, p.call.Args) // they have been validated
	for _, c := range captures {
		if s, err := p.Vault.Find(ctx, p.user(), c.Label); err == nil && !p.mayReplace(s) {
			p.verdict = policy.Verdict{Reason: fmt.Sprintf("Nothing has run. %s cannot be captured: %v. Choose another label.", c.Label, errForeign)}
		} else if err != nil && !errors.Is(err, vault.ErrUnknown) {
			return err
		}
	}
	return nil
}

func (p *passage) mayReplace(s vault.Secret) bool {
	return s.Holder != vault.Operator && (!s.Shared() || s.Owner == p.task.Actor || p.standing.Role >= record.Approver)
}

// leaves lists the strings and numbers in a part of an output.
func leaves(part gjson.Result) (values []string) {
	switch part.Type {
	case gjson.JSON:
		for _, item := range part.ForEach {
			values = append(values, leaves(item)...)
		}
	case gjson.String:
		values = []string{strings.TrimSpace(part.Str)}
	case gjson.Number:
		values = []string{part.Raw}
	default:
	}
	return values
}

// finish stores an output, with any secrets in it taken out and put in the vault.
func (p *passage) finish(ctx context.Context, output tool.Output) error {
	captures, _ := capturesOf(p.tool, p.call.Args) // they have been validated
	for _, c := range captures {
		part := gjson.GetBytes(output.Fields, c.path)
		// A call that failed stores nothing, but may have printed the secret first.
		if output.Held = append(output.Held, leaves(part)...); failure(p.call, output) == "" {
			output.Minted = append(output.Minted, tool.Minted{Request: c.Request, Value: strings.TrimSpace(part.String())})
		}
	}
	var minted []vault.Secret
	for _, m := range output.Minted {
		s, refusal, err := p.mint(ctx, m)
		if err != nil {
			return err
		}
		if refusal != nil { // the output may hold the secret somewhere else
			p.call.Step = withoutRetry(p.call.Step)
			return p.end(ctx, record.Failed, fmt.Sprintf("The call ran, but %s was not stored and the output is withheld: %v.", m.Label, refusal))
		}
		minted = append(minted, s)
	}
	p.secrets = append(p.secrets, minted...)
	p.Scrubber.Learn(p.values()...)
	if values := append(p.values(), output.Held...); values != nil {
		own := vault.NewScrubber(values...)
		mask := func(text string) string { return vault.MaskShort(own.Text(p.Scrubber.Text(text)), values) }
		output.Fields, output.Failure = vault.MaskJSON(output.Fields, mask, values), mask(output.Failure)
	}
	finish := p.Finish(p.standing.Conversation, p.task, &p.call, output)
	return p.lease.Write(ctx, func(tx *storage.Tx) error {
		for _, s := range minted {
			if err := p.Vault.Store(tx, s); err != nil {
				return err
			}
		}
		return finish(tx)
	})
}

// withoutRetry marks a call whose effect has happened, though it counts as failed.
func withoutRetry(at *record.Occurrence) *record.Occurrence {
	if at == nil {
		return nil
	}
	spent := *at
	spent.Final = true
	return &spent
}

// mint works out where a new value is kept: in place of the secret of its label, or else as the actor's own.
func (p *passage) mint(ctx context.Context, m tool.Minted) (s vault.Secret, refusal, err error) {
	if m.Label, refusal = vault.ParseLabel(m.Label); refusal == nil && m.For != nil {
		m.For, refusal = vault.ParseDestinations(m.For)
	}
	s, err = p.Vault.Find(ctx, p.user(), m.Label)
	if errors.Is(err, vault.ErrUnknown) {
		s, err = vault.Secret{Holder: vault.OfUser(p.task.Actor), Label: m.Label, For: []string{string(p.tool.Name)}}, nil
		if from, _ := url.Parse(p.access.URL); from != nil && from.Host != "" {
			s.For = []string{from.Scheme + "://" + from.Host}
		}
	}
	switch {
	case err != nil || refusal != nil:
	case m.Value == "" || len(m.Value) > vault.MaxValue:
		refusal = fmt.Errorf("its path leads to nothing, or to more than %d KiB", vault.MaxValue>>10)
	case m.Value != string(s.Value) && vault.MaskShort(p.Scrubber.Text(m.Value), p.values()) != m.Value:
		refusal = errors.New("it holds another secret, which would get new destinations")
	case m.Value == string(s.Value):
		return s, nil, nil
	case !p.mayReplace(s):
		refusal = errForeign
	}
	if m.For != nil {
		s.For = m.For
	}
	s.Value, s.Owner, s.Minted = vault.Value(m.Value), p.task.Actor, true
	return s, refusal, err
}
