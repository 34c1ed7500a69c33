package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxQuery     = 2000 // bytes
	maxResults   = 5
	fusionDepth  = 20 // how many of each ranking are merged
	fusionOffset = 60 // the usual constant of reciprocal rank fusion
	embedTimeout = 3 * time.Second
)

type searchArgs struct {
	Query string `json:"query"`
}

type searchResult struct {
	Passages []hit  `json:"passages"`
	Note     string `json:"note,omitempty"`
}

type hit struct {
	File    string `json:"file"`
	Heading string `json:"heading,omitempty"`
	Text    string `json:"text"`
}

// searchTool is only a definition, whose schema and digest are worked out once.
var searchTool = sync.OnceValue(func() *tool.Tool {
	spec := tool.Spec{Name: "knowledge_search", Description: "Search the team's documents in plain words. Cite the file and heading of what you use.", Effect: record.EffectRead}
	return tool.Typed(spec, func(context.Context, tool.Call, searchArgs) (searchResult, error) {
		return searchResult{}, errors.ErrUnsupported
	})
})

// Tool makes knowledge_search for a scope. Its definition is the same for all.
func (x *Index) Tool(scope Scope) *tool.Tool {
	t := *searchTool()
	t.Run = func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		var in searchArgs
		if err := json.Unmarshal(call.Args, &in); err != nil {
			return tool.Outcome{}, fmt.Errorf("read the arguments: %w", err)
		}
		result, err := x.search(ctx, scope, in.Query)
		if err != nil {
			return tool.Outcome{}, err
		}
		return tool.Result(result)
	}
	return &t
}

func (x *Index) search(ctx context.Context, scope Scope, query string) (searchResult, error) {
	result := searchResult{Passages: []hit{}}
	if strings.TrimSpace(query) == "" || len(query) > maxQuery {
		return result, fmt.Errorf("give a query of 1 to %d bytes", maxQuery)
	}
	sources := x.reach(scope)
	unread := func() bool { return len(sources) > 1 && !x.looked.Load() }
	if unread() && !x.running.Load() { // as in reprise run, where nothing else reads the folders
		if err := x.Sync(ctx); err != nil {
			x.log.Warn(stale, "error", x.scrub(err.Error()))
		}
	}
	partial := unread()
	ids, err := x.rank(ctx, sources, query)
	if err != nil {
		return result, err
	}
	passages, err := x.store.Passages(ctx, ids)
	slices.SortFunc(passages, func(a, b storage.Passage) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	for _, p := range passages {
		if f := x.folder(p.Source); f != nil {
			p.Document = f.name() + "/" + p.Document
		}
		result.Passages = append(result.Passages, hit{p.Document, p.Heading, p.Text})
	}
	if len(passages) == 0 {
		result.Note = "Nothing matches. Try other words, or say that the documents do not cover it."
	}
	if partial {
		result.Note = strings.TrimSpace(result.Note + " The folders are still being read, so this may miss something; say so.")
	}
	return result, err
}

func (x *Index) rank(ctx context.Context, sources []storage.SourceID, query string) ([]storage.PassageID, error) {
	if x.meaning == nil {
		return x.store.Match(ctx, sources, keywords(query), maxResults)
	}
	byWords, err := x.store.Match(ctx, sources, keywords(query), fusionDepth)
	if err != nil {
		return nil, err
	}
	all, err := x.store.KnowledgeSources(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s storage.KnowledgeSource) bool { return !slices.Contains(sources, s.ID) })
	byMeaning, err := x.meaning.nearest(ctx, all, query, fusionDepth)
	if err != nil && ctx.Err() == nil {
		x.log.Warn("knowledge was searched by words alone; check `embedding_model`", "error", x.scrub(err.Error()))
	}
	return fuse(byWords, byMeaning), nil
}

// fuse merges rankings by reciprocal rank, which needs no common scale.
func fuse(rankings ...[]storage.PassageID) []storage.PassageID {
	scores := map[storage.PassageID]float64{}
	for _, ranking := range rankings {
		for place, id := range ranking {
			scores[id] += 1 / float64(fusionOffset+place)
		}
	}
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b storage.PassageID) int { return bestFirst(scored{a, scores[a]}, scored{b, scores[b]}) })
	return ids[:min(len(ids), maxResults)]
}
