package tool

import (
	"cmp"
	"slices"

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
