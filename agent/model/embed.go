package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
)

const (
	// embedBatch is the most texts in one request, the default limit of Hugging Face's server.
	embedBatch = 32
	// maxVectors is the size of the largest answer to one such request.
	maxVectors = 16 << 20
	// noText stands in for a blank text, which OpenAI refuses.
	noText = "(empty)"
)

var errVectors = errors.New("not one vector of one length for each text")

// Embed returns a vector for each text, in order and all of one length. It sends
// the texts in batches, retrying as [Client.Complete] does. The error is ctx's or an [*Error].
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, embedBatch) {
		var got []openai.Embedding
		err := retry(ctx, func() (err error) {
			if got, err = c.embed(ctx, batch); err != nil {
				return c.explain(err)
			}
			return nil
		}, func() {})
		if err != nil {
			return nil, err
		}
		for _, e := range got {
			vectors = append(vectors, e.Embedding)
			if len(e.Embedding) == 0 || len(e.Embedding) != len(vectors[0]) {
				return nil, c.explain(errVectors)
			}
		}
	}
	return vectors, nil
}

// embed makes one request.
func (c *Client) embed(ctx context.Context, texts []string) ([]openai.Embedding, error) {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			texts[i] = noText
		}
	}
	x := c.newExchange(ctx)
	defer x.close()
	config := c.library
	config.HTTPClient = bounded{x}
	answer, err := openai.NewClientWithConfig(config).CreateEmbeddings(x.ctx, openai.EmbeddingRequest{
		Input: texts, Model: openai.EmbeddingModel(c.config.Name),
	})
	switch {
	case err != nil && x.body != nil && x.ctx.Err() == nil && !errors.As(err, new(*refusal)):
		return nil, errCut
	case err != nil:
		return nil, x.cause(err)
	case len(answer.Data) != len(texts):
		return nil, errVectors
	}
	// Stable, because some servers leave the index out.
	slices.SortStableFunc(answer.Data, func(a, b openai.Embedding) int { return cmp.Compare(a.Index, b.Index) })
	return answer.Data, nil
}

// bounded is an exchange whose response the library reads, up to [maxVectors].
type bounded struct{ x *exchange }

func (b bounded) Do(request *http.Request) (*http.Response, error) {
	response, err := b.x.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxVectors)
	}
	return response, err
}
