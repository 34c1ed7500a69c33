package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reprise/reprise/storage"
)

const (
	embedBatch = 32
	// probeText's vector tells one model from another, whatever they are called.
	probeText = "Which model has embedded these passages?"
	sameModel = 0.98
)

// meaning embeds passages, and finds those nearest to a question by comparing it with each.
type meaning struct {
	store    *storage.Store
	embedder Embedder
	scrub    func(string) string

	probed   atomic.Bool                // whether the stored vectors are known to be this embedder's
	complete map[storage.SourceID]int64 // the revision at which each lacked no vector; under Index.syncing

	mu     sync.Mutex
	loaded map[storage.SourceID]loaded
}

type loaded struct {
	revision int64
	vectors  []storage.Vector
	lengths  []float64
}

func newMeaning(store *storage.Store, embedder Embedder, scrub func(string) string) *meaning {
	return &meaning{store: store, embedder: embedder, scrub: scrub, complete: map[storage.SourceID]int64{}, loaded: map[storage.SourceID]loaded{}}
}

// embed gives a vector to each passage that lacks one, of the uploads and of this process's folders.
func (x *Index) embed(ctx context.Context) error {
	all, err := x.readSizes(ctx)
	m := x.meaning
	for id, source := range all {
		if m.complete[id] == source.Revision || x.folder(id) == nil && !strings.HasPrefix(string(id), uploadPrefix) {
			continue
		}
		if failure := m.fill(ctx, id); failure != nil {
			err = fmt.Errorf("embed passages; until `embedding_model` works they are found by their words alone: %w", failure)
		} else {
			m.complete[id] = source.Revision
		}
	}
	return err
}

func (m *meaning) fill(ctx context.Context, source storage.SourceID) error {
	if err := m.probe(ctx); err != nil {
		return err
	}
	missing, err := m.store.Unembedded(ctx, source)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(missing, embedBatch) {
		passages, err := m.store.Passages(ctx, ids)
		if err != nil {
			return err
		}
		if len(passages) == 0 {
			continue
		}
		texts := make([]string, len(passages))
		for i, p := range passages {
			texts[i] = strings.TrimSpace(p.Heading + "\n\n" + p.Text)
		}
		encoded, err := m.vectors(ctx, texts...)
		if err != nil {
			return err
		}
		vectors := make([]storage.Vector, len(passages))
		for i, p := range passages {
			vectors[i] = storage.Vector{Passage: p.ID, Data: encoded[i]}
		}
		if err := m.store.PutVectors(ctx, source, vectors); err != nil {
			return err
		}
	}
	return nil
}

// probe drops the stored vectors if another model made them.
func (m *meaning) probe(ctx context.Context) error {
	if m.probed.Load() {
		return nil
	}
	ours, err := m.vectors(ctx, probeText)
	if err != nil {
		return err
	}
	stored, err := m.store.Probe(ctx)
	if err == nil && dot(ours[0], stored) <= sameModel*length(ours[0])*length(stored) {
		err = m.store.ResetVectors(ctx, ours[0])
	}
	m.probed.Store(err == nil)
	return err
}

func (m *meaning) vectors(ctx context.Context, texts ...string) ([][]byte, error) {
	for i, text := range texts {
		texts[i] = m.scrub(text)
	}
	vectors, err := m.embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 }) {
		return nil, errors.New("the model did not give a vector for each text")
	}
	encoded := make([][]byte, len(vectors))
	for i, v := range vectors {
		encoded[i] = quantize(v)
	}
	return encoded, nil
}

// nearest returns the passages closest to query, best first; none until [meaning.probe] has passed.
func (m *meaning) nearest(ctx context.Context, sources []storage.KnowledgeSource, query string, limit int) ([]storage.PassageID, error) {
	if !m.probed.Load() {
		return nil, nil
	}
	asking, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	asked, err := m.vectors(asking, query)
	if err != nil {
		return nil, err
	}
	scores := make([]scored, 0, limit+1)
	for _, source := range sources {
		have, err := m.load(ctx, source)
		if err != nil {
			return nil, err
		}
		for i, v := range have.vectors {
			s := scored{v.Passage, dot(asked[0], v.Data) / have.lengths[i]}
			if s.score > 0 && (len(scores) < limit || s.score > scores[limit-1].score) {
				at, _ := slices.BinarySearchFunc(scores, s, bestFirst)
				scores = slices.Insert(scores, at, s)[:min(len(scores)+1, limit)]
			}
		}
	}
	ids := make([]storage.PassageID, len(scores))
	for i, s := range scores {
		ids[i] = s.id
	}
	return ids, nil
}

func (m *meaning) load(ctx context.Context, source storage.KnowledgeSource) (loaded, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if have := m.loaded[source.ID]; have.revision >= source.Revision {
		return have, nil
	}
	vectors, err := m.store.Vectors(ctx, source.ID)
	if err != nil {
		return loaded{}, err
	}
	have := loaded{source.Revision, vectors, make([]float64, len(vectors))}
	for i, v := range vectors {
		have.lengths[i] = length(v.Data)
	}
	m.loaded[source.ID] = have
	return have, nil
}

type scored struct {
	id    storage.PassageID
	score float64
}

func bestFirst(a, b scored) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id))
}

// quantize keeps a vector's direction in one signed byte for each dimension.
func quantize(vector []float32) []byte {
	largest := max(slices.Max(vector), -slices.Min(vector))
	encoded := make([]byte, len(vector))
	for i := 0; i < len(vector) && largest > 0; i++ {
		encoded[i] = byte(int8(math.Round(float64(vector[i] / largest * math.MaxInt8))))
	}
	return encoded
}

// dot is 0 for vectors of different sizes.
func dot(a, b []byte) float64 {
	if len(a) != len(b) {
		return 0
	}
	sum := 0
	for i, v := range a {
		sum += int(int8(v)) * int(int8(b[i]))
	}
	return float64(sum)
}

func length(v []byte) float64 { return math.Sqrt(dot(v, v)) }
