package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxValues = 256       // that one word or variable may have
	maxValue  = 128 << 10 // bytes

	// anything stands for a part of a word that is known only at run time.
	anything = "*"
)

// declare notes the values that node gives to a variable.
func (r *reader) declare(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Assign:
		if node.Name == nil {
			break
		}
		if node.Value != nil {
			r.assign(node.Name.Value, r.word(node.Value)...)
		}
		if node.Array != nil {
			for _, element := range node.Array.Elems {
				r.assign(node.Name.Value, r.word(element.Value)...)
			}
		}
	case *syntax.WordIter:
		r.assign(node.Name.Value, slices.Concat(r.words(node.Items)...)...)
	}
	return r.step()
}

func (r *reader) assign(name string, values ...string) {
	for _, value := range values {
		if slices.Contains(r.variables[name], value) || !r.step() {
			continue
		}
		r.variables[name] = append(r.variables[name], value)
		r.incomplete = r.incomplete || len(r.variables[name]) > maxValues
		switch name {
		case "BASH_ENV", "ENV":
			r.add(sourced, value)
		case "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CDPATH":
			r.add(entered, strings.Split(value, ":")...)
		default: // the programs that the command starts see it too
			r.add(read, value)
			if isCodeVariable(name) {
				r.add(searched, tokens(value)...)
			}
		}
	}
}

func (r *reader) words(words []*syntax.Word) [][]string {
	values := make([][]string, len(words))
	for i, word := range words {
		values[i] = r.word(word)
	}
	return values
}

// word lists the values that a word may have, of which there is at least one.
func (r *reader) word(word *syntax.Word) []string {
	if word == nil {
		return []string{""}
	}
	split := *word // the tree that is being walked must stay as it is
	syntax.SplitBraces(&split)
	values := r.parts(split.Parts, false)
	for _, value := range values {
		// In "$(dirname "$0")/lib.sh" the unknown part may be any known folder.
		if rest, ok := strings.CutPrefix(value, anything+"/"); ok {
			values = append(values, rest)
		}
	}
	return values
}

func (r *reader) parts(parts []syntax.WordPart, quoted bool) []string {
	values := []string{""}
	for _, part := range parts {
		var longer []string
		for _, end := range r.part(part, quoted) {
			for _, start := range values {
				if len(longer) == maxValues || len(start) > maxValue || !r.step() {
					r.incomplete = true
					return values
				}
				longer = append(longer, start+end)
			}
		}
		values = longer
	}
	return values
}

func (r *reader) part(part syntax.WordPart, quoted bool) (values []string) {
	switch part := part.(type) {
	case *syntax.Lit:
		if quoted {
			return []string{strings.NewReplacer(`\"`, `"`, `\$`, `$`, `\\`, `\`).Replace(part.Value)}
		}
		return []string{strings.ReplaceAll(part.Value, `\`, "")}
	case *syntax.SglQuoted:
		text, _ := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}}) // decodes $'…', and cannot fail on it
		return []string{text}
	case *syntax.DblQuoted:
		return r.parts(part.Parts, true)
	case *syntax.BraceExp:
		if !part.Sequence {
			return slices.Concat(r.words(part.Elems)...)
		}
	case *syntax.ParamExp:
		if part.Param == nil {
			break
		}
		if part.Param.Value == "PWD" {
			return []string{"."}
		}
		values = slices.Clone(r.variables[part.Param.Value])
		if part.Exp != nil { // ${name:-default} and the like
			values = append(values, r.word(part.Exp.Word)...)
		}
		if len(values) > 0 && part.Exp == nil && part.Repl == nil && part.Slice == nil && !part.Excl {
			return values
		}
	}
	return append(values, anything)
}
