package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/prompt"
	"github.com/reprise/reprise/storage/record"
)

const (
	// Default names the model that a conversation starts with.
	Default = "default"

	defaultContext = 128_000
	minRoom        = 4 << 10
)

// Model completes one round.
type Model interface {
	Complete(ctx context.Context, request model.Request, onText func(soFar string)) (model.Reply, error)
}

// Named is a model of the config.
type Named struct {
	Model
	Name     string // the provider's
	Context  int    // tokens; zero for the default
	Blind    bool   // it is sent no images
	Fallback string // which to use when it is down
	Price    Price
}

// Price is that of a million tokens.
type Price struct{ Input, Cached, Output float64 }

// Models holds them by their names in the config.
type Models map[string]*Named

// Pick returns the named model, or the default if there is none of that name. It is nil if there is no default.
func (ms Models) Pick(name string) *Named { return cmp.Or(ms[name], ms[Default]) }

// room is how many bytes a request leaves for its transcript.
func (n *Named) room(request model.Request) int {
	room := cmp.Or(n.Context, defaultContext)*prompt.BytesPerToken - len(request.System)
	for _, t := range request.Tools {
		room -= len(t.Description) + len(t.Schema)
	}
	return max(room, minRoom)
}

// answer is a reply, with what it cost and what its reader should know.
type answer struct {
	model.Reply
	usage  record.Usage
	caveat string
	blind  bool // it was given without the images
}

// ask goes on to each fallback in turn while models are down. The error is the first one's.
func (ms Models) ask(ctx context.Context, n *Named, request model.Request, stream func(string)) (_ answer, first error) {
	for tried := []*Named{}; n != nil && !slices.Contains(tried, n); tried, n = append(tried, n), ms[n.Fallback] {
		a, err := n.ask(ctx, request, stream)
		if ctx.Err() != nil {
			return a, ctx.Err()
		}
		if err == nil {
			if first != nil {
				a.caveat = fmt.Sprintf("%s answered, because %s is down.", n.Name, tried[0].Name)
			}
			return a, nil
		}
		if first = cmp.Or(first, err); !isKind(err, model.KindUnavailable) && !isKind(err, model.KindRateLimit) && !isKind(err, model.KindCut) {
			break
		}
	}
	return answer{}, first
}

// ask leaves the images out if the model is known not to take them, or turns out not to.
func (n *Named) ask(ctx context.Context, request model.Request, stream func(string)) (a answer, err error) {
	if !n.Blind {
		a.Reply, err = n.Complete(ctx, request, stream)
	}
	if a.blind = n.Blind || isKind(err, model.KindNoImages); a.blind {
		request.Messages = prompt.WithoutImages(request.Messages)
		a.Reply, err = n.Complete(ctx, request, stream)
	}
	a.usage = n.usage(request, a.Reply)
	return a, err
}

// usage is estimated where a provider reports none, or a budget would never be reached.
func (n *Named) usage(request model.Request, reply model.Reply) record.Usage {
	u := reply.Usage
	if u.Input == 0 {
		u.Input, u.Output = len(request.System), len(reply.Text)/prompt.BytesPerToken
		for _, m := range request.Messages {
			u.Input += len(m.Text)
		}
		u.Input /= prompt.BytesPerToken
	}
	cost := float64(u.Input-u.Cached)*n.Price.Input + float64(u.Cached)*cmp.Or(n.Price.Cached, n.Price.Input) + float64(u.Output)*n.Price.Output
	return record.Usage{Input: int64(u.Input), Output: int64(u.Output), Cost: cost / 1e6}
}

func isKind(err error, kind model.Kind) bool {
	failed, ok := errors.AsType[*model.Error](err)
	return ok && failed.Kind == kind
}
