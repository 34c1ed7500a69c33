package view

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
	"github.com/reprise/reprise/storage/record"
)

// How much a Report shows of each thing.
const (
	pageOutput = 8 << 10
	pageRows   = 200
	pageItems  = 200
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"kind":   func(b chat.Block) string { return fmt.Sprintf("%T", b) },
		"has":    func(s chat.Span, bit int) bool { return s.Style&chat.Style(bit) != 0 },
		"code":   chat.VisibleCode,
		"marker": layout.Marker,
	}).Parse(pageSource))
})

// section is a part of a page. It is folded unless it has no summary.
type section struct {
	Title   string
	Summary *chat.Step
	Parts   []part
}

type part struct {
	Block chat.Block
	Image template.URL
}

// Report writes a run as one HTML page that needs no other file.
func (v View) Report(ctx context.Context, w io.Writer, channel record.ChannelID, t record.Task) error {
	s := v.scene(record.Conversation{Channel: channel})
	p, err := s.records.Progress(ctx, t)
	if err != nil {
		return err
	}
	sections := []section{{Parts: parts(append([]chat.Block{chat.Paragraph{Text: verdict(p)}, chat.Paragraph{Text: plain(p.Plan.Description)}}, ending(t)...))}}
	if t.Run.Report != nil {
		sections = append(sections, section{Parts: s.withImages(s.report(t.Run.Report, pageRows))})
	}
	notes, err := s.tableNotes(ctx, p)
	if err != nil {
		return err
	}
	sections = append(sections, section{Title: "Steps", Parts: parts(notes)})
	for i, items := range p.Steps {
		for _, call := range items[:min(len(items), pageItems)] {
			if call.Step == nil {
				continue
			}
			name := stepName(p.Plan.Steps[i])
			if call.Step.Items > 0 {
				name = dotted(name, plain(fmt.Sprintf("%d of %d", call.Step.Item+1, call.Step.Items)), styled(chat.Mono, call.Step.Name))
			}
			detail, err := s.detail(ctx, call)
			if err != nil {
				return err
			}
			sections = append(sections, section{Summary: new(row(call, name)), Parts: detail})
			if ref := artifact.Ref(call.Artifact); ref.Kind() == artifact.Image && t.Run.Report == nil {
				sections = append(sections, section{Parts: s.withImages([]piece{{image: ref}})})
			}
		}
	}
	sections = append(sections, section{Title: "Signature", Parts: parts(append([]chat.Block{facts(p)}, files(p.Plan, p.Signature.Offer)...))})
	if inputs := whole(p.Signature.Offer.Inputs, nil); len(inputs) > 0 {
		sections = append(sections, section{Title: "Inputs", Parts: parts(inputs)})
	}
	sections = append(sections, section{Title: "Plan", Parts: parts([]chat.Block{chat.Code{Source: p.Plan.YAML()}})})
	return pageTemplate().Execute(w, struct {
		Title    string
		Sections []section
	}{runTitle(t.Run), sections})
}

func (s scene) detail(ctx context.Context, call record.Call) ([]part, error) {
	output, err := s.output(ctx, call, pageOutput, pageRows)
	blocks := append(whole(call.Args, nil), output...)
	if call.Consent != nil && !call.Consent.Signed {
		blocks = append(blocks, chat.Note{Text: join(plain("Approved"), by(call.Consent.By))})
	}
	if call.Output != "" {
		blocks = append(blocks, chat.Note{Text: plain("Output digest " + string(call.Output))})
	}
	return parts(blocks), err
}

func facts(p *replay.Progress) chat.Table {
	t := p.Run
	rows := [][]string{
		{"Channel", string(p.Channel)}, {"Plan digest", string(p.Signature.Offer.Plan)},
		{"Asked for by", string(t.Actor)}, {"Signed by", cmp.Or(string(p.Signature.By), "nobody: it changed nothing")},
		{"Started", t.Started.Format(time.RFC3339)},
	}
	if !t.Ended.IsZero() {
		rows = append(rows, []string{"Ended", t.Ended.Format(time.RFC3339)})
	}
	return grid([]string{"Run", string(t.Run.Code)}, rows)
}

func parts(blocks []chat.Block) (parts []part) {
	for _, block := range blocks {
		parts = append(parts, part{Block: block})
	}
	return parts
}

func (s scene) withImages(pieces []piece) (parts []part) {
	for _, p := range pieces {
		if p.block != nil {
			parts = append(parts, part{Block: p.block})
		} else if png, err := s.records.Artifacts.Read(p.image); err != nil {
			parts = append(parts, part{Block: chat.Note{Text: plain(err.Error())}})
		} else {
			parts = append(parts, part{Image: template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png))})
		}
	}
	return parts
}
