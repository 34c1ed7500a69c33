package tool

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise/reprise/storage/record"
)

// Catalog is a set of tools, sorted by name so that prompts stay byte-identical.
type Catalog []*Tool

// NewCatalog sorts tools into a catalog.
func NewCatalog(tools ...*Tool) Catalog {
	return slices.SortedFunc(slices.Values(tools), func(a, b *Tool) int { return cmp.Compare(a.Name, b.Name) })
}

// Find returns the named tool, or nil.
func (c Catalog) Find(name record.ToolName) *Tool {
	i, ok := slices.BinarySearchFunc(c, name, func(t *Tool, name record.ToolName) int { return cmp.Compare(t.Name, name) })
	if !ok {
		return nil
	}
	return c[i]
}

// Where returns the tools that keep accepts.
func (c Catalog) Where(keep func(*Tool) bool) Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(t *Tool) bool { return !keep(t) })
}

// Names lists the tools' names.
func (c Catalog) Names() []record.ToolName {
	names := make([]record.ToolName, len(c))
	for i, t := range c {
		names[i] = t.Name
	}
	return names
}

// Pins maps each tool's name to its digest.
func (c Catalog) Pins() map[record.ToolName]record.Digest {
	pins := make(map[record.ToolName]record.Digest, len(c))
	for _, t := range c {
		pins[t.Name] = t.digest
	}
	return pins
}

// Search returns the tools that have most of a query's words, best first. A word counts more in a name, and if it is rare.
func (c Catalog) Search(query string, limit int) Catalog {
	scores := map[*Tool]float64{}
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
	for _, word := range words[:min(len(words), 20)] {
		hits := map[*Tool]float64{}
		for _, t := range c {
			switch name := strings.ToLower(string(t.Name)); {
			case name == word:
				hits[t] = 10
			case strings.Contains(name, word):
				hits[t] = 3
			case strings.Contains(strings.ToLower(t.Description), word):
				hits[t] = 1
			}
		}
		for t, weight := range hits {
			scores[t] += weight * math.Log(1+float64(len(c))/float64(len(hits)))
		}
	}
	found := c.Where(func(t *Tool) bool { return scores[t] > 0 })
	slices.SortStableFunc(found, func(a, b *Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), limit)]
}
