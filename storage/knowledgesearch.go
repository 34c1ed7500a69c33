package storage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// rankBudget is about how many passages one search ranks. Finding a passage is cheap, and ranking it is not.
const rankBudget = 2000

// fullText is what differs between the databases' full-text searches.
type fullText struct {
	// list is a table, with the column value, of a JSON list.
	list func(parameter string) string
	// insert adds to source $1 and document $2 the [heading, text] pairs $3.
	insert string
	// count gives each of the words $1 as a term of the query language, and how many passages hold it.
	count   string
	and, or string
	rank    func(context.Context, querier, ranking) ([]PassageID, error)
}

// ranking asks for the passages that match filter, in the order of how well they match the terms.
type ranking struct {
	sources []SourceID
	few     bool // the sources have so few passages that it is best to start from those
	filter  string
	terms   []term
	limit   int
}

type term struct {
	Query  string  `json:"query"`
	Weight float64 `json:"weight"`
	count  int
}

func (s *Store) fullText() *fullText {
	if _, ok := s.db.(*sqlite); ok {
		return &fts5
	}
	return &tsvector
}

var fts5 = fullText{
	list:   func(parameter string) string { return "json_each(" + parameter + ")" },
	insert: `INSERT INTO knowledge_passages (source, name, heading, text) SELECT $1, $2, value ->> 0, value ->> 1 FROM json_each($3)`,
	count: `
		SELECT query, (SELECT count(*) FROM knowledge_words WHERE knowledge_words MATCH query)
		FROM (SELECT '"' || replace(value, '"', ' ') || '"' AS query FROM json_each($1))`,
	and: " AND ", or: " OR ",
	rank: func(ctx context.Context, q querier, r ranking) ([]PassageID, error) {
		// bm25 scores only the terms that a query names.
		if whole := joinTerms(r.terms, " OR "); r.filter != whole {
			r.filter = "(" + r.filter + ") AND (" + whole + ")"
		}
		const sources = `(SELECT value FROM json_each($2))`
		within := `(SELECT source FROM knowledge_passages WHERE id = knowledge_words.rowid) IN ` + sources
		if r.few {
			within = `+rowid IN (SELECT id FROM knowledge_passages WHERE source IN ` + sources + `)`
		}
		return all(ctx, q, value[PassageID], `
			SELECT rowid FROM knowledge_words WHERE knowledge_words MATCH $1 AND `+within+`
			ORDER BY bm25(knowledge_words, 3, 1), rowid LIMIT $3`, r.filter, asJSON{r.sources}, r.limit)
	},
}

var tsvector = fullText{
	list:   func(parameter string) string { return "json_array_elements_text(" + parameter + "::json)" },
	insert: `INSERT INTO knowledge_passages (source, name, heading, text) SELECT $1, $2, value ->> 0, value ->> 1 FROM json_array_elements($3::json)`,
	count: `
		SELECT query::text, CASE WHEN sampled > 20 THEN sampled * 32 ELSE (SELECT count(*) FROM knowledge_passages WHERE words @@ query) END
		FROM (SELECT DISTINCT plainto_tsquery('english', value) AS query FROM json_array_elements_text($1::json)) terms,
		LATERAL (SELECT count(*) AS sampled FROM knowledge_passages WHERE id % 32 = 0 AND words @@ query) sample
		WHERE numnode(query) > 0`,
	and: " & ", or: " | ",
	rank: func(ctx context.Context, q querier, r ranking) ([]PassageID, error) {
		// An empty suffix hides a column's index from the planner, whose statistics lag behind a new source.
		words, source := `words`, `source || ''`
		if r.few {
			words, source = `(words || ''::tsvector)`, `source`
		}
		// ts_rank knows nothing of how rare a word is, so each is ranked apart and weighed.
		return all(ctx, q, value[PassageID], `
			WITH terms AS MATERIALIZED (SELECT query::tsquery, weight FROM json_to_recordset($3::json) AS t (query text, weight float8))
			SELECT id FROM knowledge_passages
			WHERE `+words+` @@ (SELECT $1::text::tsquery) AND `+source+` = ANY (ARRAY(SELECT json_array_elements_text($2::json)))
			ORDER BY (SELECT sum(weight * ts_rank('{0, 0, 0.6, 1}', words, query)) FROM terms) DESC, id LIMIT $4`, r.filter, asJSON{r.sources}, asJSON{r.terms}, r.limit)
	},
}

// Match returns the passages of the sources that best match any of the words, best first.
func (s *Store) Match(ctx context.Context, sources []SourceID, words []string, limit int) ([]PassageID, error) {
	if len(sources) == 0 || len(words) == 0 {
		return nil, nil
	}
	search := s.fullText()
	sizes, err := s.KnowledgeSources(ctx)
	if err != nil {
		return nil, err
	}
	total, reached := 0.0, 0
	for _, size := range sizes {
		if total += float64(size.Passages); slices.Contains(sources, size.ID) {
			reached += size.Passages
		}
	}
	terms, err := all(ctx, s.q, func(t *term) []any { return []any{&t.Query, &t.count} }, search.count, asJSON{words})
	if terms = slices.DeleteFunc(terms, func(t term) bool { return t.count == 0 }); len(terms) == 0 {
		return nil, err
	}
	slices.SortFunc(terms, func(a, b term) int { return cmp.Or(a.count-b.count, strings.Compare(a.Query, b.Query)) })
	for i, t := range terms {
		terms[i].Weight = math.Log(1 + total/float64(t.count))
	}
	whole := ranking{sources, reached <= rankBudget, joinTerms(terms, search.or), terms, limit}
	narrow := whole
	if narrow.filter = search.narrow(terms, total); !whole.few && narrow.filter != whole.filter {
		if found, err := search.rank(ctx, s.q, narrow); err != nil || len(found) == limit {
			return found, err
		}
	}
	return search.rank(ctx, s.q, whole)
}

// narrow writes a query for about [rankBudget] passages: those with one of the
// rarest terms, or with two of the next. The terms come rarest first.
func (f *fullText) narrow(terms []term, total float64) string {
	var clauses []string
	expected := 0.0
	for len(terms) > 0 && (expected+float64(terms[0].count) <= rankBudget) {
		expected += float64(terms[0].count)
		clauses, terms = append(clauses, terms[0].Query), terms[1:]
	}
	if len(terms) == 1 && len(clauses) == 0 {
		return terms[0].Query
	}
	for paired := false; len(terms) > 1; terms, paired = terms[1:], true {
		var partners []term
		for _, t := range terms[1:] {
			expected += float64(terms[0].count) * float64(t.count) / max(total, 1)
			if expected > rankBudget && (paired || len(partners) > 0) {
				break
			}
			partners = append(partners, t)
		}
		if len(partners) == 0 {
			break
		}
		clauses = append(clauses, "("+terms[0].Query+f.and+"("+joinTerms(partners, f.or)+"))")
	}
	return strings.Join(clauses, f.or)
}

func joinTerms(terms []term, operator string) string {
	queries := make([]string, len(terms))
	for i, t := range terms {
		queries[i] = t.Query
	}
	return strings.Join(queries, operator)
}
