package model

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/reprise/reprise/internal/modeltest"
)

func TestEmbedKeepsOrderAcrossBatches(t *testing.T) {
	server := modeltest.New(t)
	c := newClient(t, Config{BaseURL: server.URL() + "/embeddings", APIKey: modeltest.Key, Name: modeltest.Other})
	texts := []string{""}
	for n := range 2 * embedBatch {
		texts = append(texts, strings.Repeat("word ", n+1))
	}
	vectors, err := c.Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("%d vectors, %v", len(vectors), err)
	}
	for n, vector := range vectors[1:] {
		if got := slices.Max(vector); got != float32(n+1) {
			t.Errorf("vector %d is that of text %v", n+1, got)
		}
	}
}

func TestEmbedRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &provider{answer: func(attempt int, _ *http.Request) *http.Response {
			body := []string{"busy", `{"data":[{"ind`, `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`}[attempt-1]
			return response([]int{429, 200, 200}[attempt-1], strings.NewReader(body))
		}}
		vectors, err := connect(t, Config{}, p).Embed(t.Context(), []string{"a", "b"})
		if err != nil || !slices.Equal(slices.Concat(vectors...), []float32{1, 2}) || !strings.Contains(p.last(), `"model":"m"`) {
			t.Errorf("%v, %v after %s", vectors, err, p.last())
		}
	})
}

func TestEmbedFailures(t *testing.T) {
	for _, body := range []string{`{}`, `{"data":[{"embedding":[1]}]}`, `{"data":[{},{}]}`, `{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`} {
		_, err := connect(t, Config{}, always(200, body)).Embed(t.Context(), []string{"a", "b"})
		wantError(t, err, KindRejected, "embedding model")
	}
	_, err := connect(t, Config{}, always(401, "bad key "+testKey)).Embed(t.Context(), []string{"a"})
	wantError(t, err, KindAuth, "[hidden]")
}
