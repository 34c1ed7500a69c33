package turn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	// Past this many configured tools, or this many bytes of them, a model loads them on demand.
	manyTools     = 30
	manyToolBytes = 24 << 10
	loadedBytes   = 4 << 10 // of the definitions that are loaded at one time
	searchHits    = 5
)

// Tools returns those that steer a turn.
func Tools() []*tool.Tool {
	return []*tool.Tool{offerChangeTool(), delegateTool(), searchTool(), todoTool()}
}

func searchTool() *tool.Tool {
	type arguments struct {
		Query string `json:"query" jsonschema:"Keywords or a name"`
	}
	type output struct {
		Text string `json:"text"`
	}
	t := tool.Typed(tool.Spec{Name: tool.Search, Effect: record.EffectRead, Description: "Find and load more tools."},
		func(_ context.Context, call tool.Call, in arguments) (output, error) {
			var b strings.Builder
			for _, t := range configured(call.Offered, call.Catalog).Search(in.Query, searchHits) {
				if fmt.Fprintf(&b, "%s: %.300s\n", t.Name, t.Description); call.Offered.Find(t.Name) == nil {
					fmt.Fprintf(&b, "Only for plans. Arguments: %s\n", t.Schema)
				}
			}
			return output{cmp.Or(b.String(), "No tool matches. Try other words.")}, nil
		})
	t.Modes = record.Modes()
	return t
}

// configured is the tools, of either catalog, that are not built in.
func configured(offered, plannable tool.Catalog) tool.Catalog {
	all := tool.NewCatalog(slices.Concat(offered, plannable)...)
	return slices.CompactFunc(all, func(a, b *tool.Tool) bool { return a.Name == b.Name }).Where((*tool.Tool).Configured)
}

func sizeOf(t *tool.Tool) int { return len(t.Name) + len(t.Description) + len(t.Schema) }

// shown narrows a large catalogue to the built-in tools and those that the turn has looked up lately.
func shown(offered, plannable tool.Catalog, mode record.Mode, calls []record.Call) (_, _ tool.Catalog) {
	searchable := configured(offered, plannable)
	counted := searchable
	if mode == record.ModeChat {
		counted = offered.Where((*tool.Tool).Configured)
	}
	size, servers := 0, map[string]int{}
	for _, t := range counted {
		size += sizeOf(t)
		servers[cmp.Or(t.Server, "commands")]++
	}
	search := offered.Find(tool.Search)
	if search == nil || len(counted) <= manyTools && size <= manyToolBytes {
		return offered.Where(func(t *tool.Tool) bool { return t != search }), plannable
	}

	hinted := *search
	hinted.Hint = fmt.Sprintf("There are %d, from: %.500s.", len(counted), strings.Join(slices.Sorted(maps.Keys(servers)), ", "))
	builtIn := func(t *tool.Tool) bool { return !t.Configured() && t != search }
	tools, room := append(offered.Where(builtIn), &hinted), loadedBytes
	for _, call := range slices.Backward(calls) {
		if call.Tool != tool.Search || call.State != record.Done {
			continue
		}
		for _, t := range searchable.Search(gjson.GetBytes(call.Args, "query").Str, searchHits) {
			if room > 0 && offered.Find(t.Name) != nil && !slices.Contains(tools, t) {
				tools, room = append(tools, t), room-sizeOf(t)
			}
		}
	}
	return tool.NewCatalog(tools...), plannable.Where(builtIn)
}
