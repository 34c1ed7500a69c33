package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (p *passage) user() vault.User {
	return vault.User{ID: p.task.Actor, In: p.lease.Conversation(), Covers: p.standing.Covers}
}

// isScript goes by the tool, since the config can give it any effect.
func (p *passage) isScript() bool { return p.tool.Effect == record.EffectScript }

// fills leaves out a declared command's parameters, which anyone on the machine can read in its argv.
func (p *passage) fills(argument string) bool {
	return tool.TakesSecrets(argument) && (p.tool.Server != "" || p.tool.Origin == "")
}

func (p *passage) values() (values []string) {
	for _, s := range p.secrets {
		values = append(values, string(s.Value))
	}
	return values
}

// eachString visits the strings under n.
func eachString(n *document.Node, visit func(*document.Node)) {
	if n.Kind == document.String {
		visit(n)
	}
	for _, item := range n.Items {
		eachString(item, visit)
	}
	for _, field := range n.Fields {
		eachString(field.Value, visit)
	}
}

// weighSecrets finds the secrets that the call names. It denies the call if one may not go where that leads.
func (p *passage) weighSecrets(ctx context.Context) error {
	labels := slices.Clone(p.access.Secrets)
	if tool.Placeholder.Match(p.call.Args) {
		args, _ := document.ParseJSON(p.call.Args) // they have been validated
		for _, field := range args.Fields {
			var named []string
			eachString(field.Value, func(n *document.Node) { named = append(named, tool.Labels(n.Text)...) })
			if p.fills(field.Key) {
				labels = append(labels, named...)
			} else if named != nil && !slices.Equal(named, p.access.Secrets) && (field.Key == "url" || slices.Contains(p.tool.Code, field.Key)) {
				p.verdict = policy.Verdict{Reason: "A secret is never put into " + field.Key + ". Pass it in env, headers, body or params."}
				return nil
			}
		}
	}
	for _, label := range slices.Compact(slices.Sorted(slices.Values(labels))) {
		s, err := p.Vault.Find(ctx, p.user(), label)
		if errors.Is(err, vault.ErrUnknown) {
			p.verdict = policy.Verdict{Reason: "Refused: " + err.Error() + "."}
			return nil
		} else if err != nil {
			return err
		}
		if !s.Reaches(p.tool.Name, p.access.URL) {
			p.verdict = policy.Verdict{Reason: astray(s).Error()}
			return nil
		}
		if p.secrets = append(p.secrets, s); p.isScript() && p.owner == nil {
			if released, err := p.released(ctx, s); err != nil {
				return err
			} else if !released {
				p.owner = &s
			}
		}
	}
	return nil
}

func astray(s vault.Secret) error {
	return fmt.Errorf("The secret %s may go only to: %s.", s.Label, strings.Join(s.For, ", "))
}

// released reports whether a secret's owner has approved or signed this very call.
func (p *passage) released(ctx context.Context, s vault.Secret) (bool, error) {
	consents := slices.Clone(p.call.Releases)
	if p.call.Consent != nil {
		consents = append(consents, *p.call.Consent)
	}
	for _, consent := range consents {
		role, err := p.Rights.Role(ctx, p.lease.Conversation().Channel, consent.By)
		if err != nil || p.covers(&consent) && (consent.By == s.Owner || s.Shared() && role == record.Admin) {
			return err == nil, err
		}
	}
	return false, nil
}

// private is the folder of a call's secret files.
func (g *Gate) private(call record.CallID) string { return filepath.Join(g.Private, string(call)) }

// filled is the arguments as the tool gets them.
func (p *passage) filled(ctx context.Context) (_ tool.Args, err error) {
	args := withoutCapture(p.tool, p.call.Args)
	if len(p.secrets) == 0 {
		return args, nil
	}
	root, _ := document.ParseJSON(args) // they have been validated
	for _, field := range root.Fields {
		if p.fills(field.Key) {
			eachString(field.Value, func(n *document.Node) {
				text, refused := p.Reveal(ctx, n.Text, p.access.URL)
				n.Text, err = text, cmp.Or(err, refused)
			})
		}
	}
	return root.JSON(), err
}

// Reveal implements [tool.Thread].
func (p *passage) Reveal(_ context.Context, text, url string) (_ string, err error) {
	return tool.Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		match := tool.Placeholder.FindStringSubmatch(placeholder)
		i := slices.IndexFunc(p.secrets, func(s vault.Secret) bool { return strings.EqualFold(s.Label, match[2]) })
		switch {
		case i < 0:
			err = fmt.Errorf("The secret %.80q was not named beforehand.", match[2])
		case !p.secrets[i].Reaches(p.tool.Name, url):
			err = astray(p.secrets[i])
		case match[1] == "":
			return string(p.secrets[i].Value)
		default:
			// A value that was pasted has lost its last line end, without which ssh refuses a key.
			content := string(p.secrets[i].Value)
			if strings.Contains(content, "\n") && !strings.HasSuffix(content, "\n") {
				content += "\n"
			}
			path := filepath.Join(p.private(p.call.ID), p.secrets[i].Label)
			err = cmp.Or(err, os.WriteFile(path, []byte(content), 0o600))
			return path
		}
		return ""
	}), err
}

// requestSecret asks a person, unless the actor has such a secret already.
func (p *passage) requestSecret(ctx context.Context, r tool.SecretRequest) (err error) {
	if r.Request, err = ParseRequest(r.Request); err != nil {
		return p.end(ctx, record.Failed, err.Error())
	}
	have, err := p.Vault.Find(ctx, p.user(), r.Label)
	if err != nil && !errors.Is(err, vault.ErrUnknown) {
		return err
	}
	if p.call.Answers != nil || err == nil && !slices.ContainsFunc(r.For, func(to string) bool { return !slices.Contains(have.For, to) }) {
		ready, _ := tool.Result(map[string]string{"text": fmt.Sprintf("It is stored. Write {{secret:%s}}; it may go to %s.", r.Label, strings.Join(r.For, ", "))})
		return p.lease.Write(ctx, p.Finish(p.standing.Conversation, p.task, &p.call, *ready.Output))
	}

	asked := p.task.Actor
	if r.From != "" {
		if asked, err = p.Rights.Whom(ctx, p.lease.Conversation(), r.From); err != nil {
			return err
		} else if asked == "" {
			return p.end(ctx, record.Failed, fmt.Sprintf("%.80q is not one member of this channel. Give their id, or have the requester mention them.", r.From))
		}
	}
	err = p.lease.Write(ctx, func(tx *storage.Tx) error {
		if err := Unasked(tx, asked); err != nil {
			return err
		}
		return p.wait(tx, record.Checkpoint{Kind: record.AskSecret, Asked: asked, Secret: &r.Request, Text: p.Scrubber.Text(r.Reason)})
	})
	if errors.Is(err, ErrAsked) {
		return p.end(ctx, record.Failed, err.Error())
	}
	return err
}

// ErrAsked keeps a typed value from being taken for another request's, and sent where that leads.
var ErrAsked = errors.New("That person has another request for a secret open. It must be answered or cancelled first.")

// Unasked gives [ErrAsked] if a person is being asked for a secret.
func Unasked(tx *storage.Tx, person record.UserID) error {
	open, err := tx.Waiting(tx.Context(), record.AskSecret)
	if slices.ContainsFunc(open, func(w storage.Waiting) bool { return w.Asked == person && !w.Overdue(tx.Now()) }) {
		return ErrAsked
	}
	return err
}

// ParseRequest spells a label and its destinations as they are stored.
func ParseRequest(r record.Request) (_ record.Request, err error) {
	if r.Label, err = vault.ParseLabel(r.Label); err == nil {
		r.For, err = vault.ParseDestinations(r.For)
	}
	return r, err
}
