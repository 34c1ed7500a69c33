// Package plan parses, validates and names plans.
//
// A plan has one normal form, whose SHA-256 is what an approver signs. The form
// leaves out whatever has its default value, so a key added to the format does
// not rename the plans that do not use it.
package plan

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// Limits on a plan.
const (
	MaxBytes  = document.MaxBytes // of the source, and of the normal form
	MaxSteps  = 2000
	MaxInputs = 100
	MaxFiles  = 100
	MaxItems  = 10_000 // of one for_each
)

// Plan is a valid plan, from [Parse] or [Load]. It must not be changed.
type Plan struct {
	Name        string
	Description string
	Inputs      []Input  // by name
	Files       []string // workspace paths, sorted
	Steps       []Step   // the first Main are its steps, and the rest its on_failure
	Main        int
	Tools       map[record.ToolName]record.Digest

	lock, report text
	normal       []byte
}

// text is a string that may hold ${…}. The zero text is absent.
type text struct {
	source   string
	template *expression.Template
}

// NeedsModel reports whether the plan has an agent step.
func (p *Plan) NeedsModel() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Kind == Agent })
}

// Parse reads a plan in YAML or JSON, checks it against tools and pins them. Its
// error lists every problem with its line and fix, for a person or a model.
func Parse(source []byte, tools tool.Catalog) (*Plan, error) {
	root, err := document.Parse(source)
	if err != nil {
		return nil, err
	}
	p, err := (&reader{tools: tools}).plan(root)
	if err == nil && len(p.normal) > MaxBytes {
		return nil, fmt.Errorf("as JSON the plan is larger than the limit of %d MiB; split it", MaxBytes>>20)
	}
	return p, err
}

// Load reads what [Plan.Normal] wrote. It needs no tools, so a stored plan can
// be shown after they have changed.
func Load(normal []byte) (*Plan, error) {
	root, err := document.Parse(normal)
	if err != nil {
		return nil, fmt.Errorf("load a stored plan: %w", err)
	}
	p, err := (&reader{stored: true}).plan(root)
	if err != nil {
		return nil, fmt.Errorf("load a stored plan: %w", err)
	}
	if !bytes.Equal(p.normal, normal) {
		return nil, errors.New("load a stored plan: it is not in normal form")
	}
	return p, nil
}

// Normal is the plan as compact JSON, with the digest of each tool that it uses.
func (p *Plan) Normal() []byte { return bytes.Clone(p.normal) }

// Digest names this version of the plan.
func (p *Plan) Digest() record.Digest { return record.DigestOf(p.normal) }

// YAML is the plan for a person to read and edit. With the same tools, [Parse] gives it the same digest.
func (p *Plan) YAML() string {
	tree := p.tree(false)
	if text := tree.YAML(); len(text) <= MaxBytes {
		return text
	}
	return string(tree.JSON()) // which is YAML too, and within the limit
}

// Diff shows what has changed since an older version.
func (p *Plan) Diff(older *Plan) string {
	_, diff, _ := strings.Cut(udiff.Unified("old", "new", older.YAML(), p.YAML()), "+++ new\n")
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		if pin, used := older.Tools[name]; used && pin != p.Tools[name] {
			diff += fmt.Sprintf("! the definition of %s has changed\n", name)
		}
	}
	return strings.TrimRight(diff, "\n")
}
