// Package ask holds the tools with which a model or a plan turns to a person.
package ask

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Limits of one call.
const (
	maxQuestions = 10
	maxOptions   = 50
	maxText      = 2000 // bytes of a question, an option or a reason
)

// Tools returns ask_user, request_secret and secret_generate.
func Tools() []*tool.Tool {
	secret := tool.Define(tool.Spec{
		Name: "request_secret", Effect: record.EffectRead, Outputs: []string{"text"},
		Description: "Ask a person privately for a secret, unless it is stored. Then write {{secret:LABEL}} or {{secretfile:LABEL}} in env, headers, body or params. " +
			`To store a secret that a call returns, add the argument capture: {LABEL: "json.token"}.`,
	}, requestSecret)
	return []*tool.Tool{
		tool.Define(tool.Spec{
			Name: "ask_user", Effect: record.EffectRead, Outputs: []string{"text", "answers"},
			Description: "Ask the requester, when you cannot go on without a choice or a fact. Never for approval or a secret.",
		}, askUser),
		secret,
		tool.Define(tool.Spec{
			Name: "secret_generate", Effect: record.EffectWrite, Outputs: []string{"text"},
			Description: "Store a new random secret that nobody sees. One that it replaces stays as LABEL.previous.",
		}, generate),
	}
}

type questions struct {
	Questions []struct {
		Text     string   `json:"text"`
		Options  []string `json:"options,omitempty"`
		Multiple bool     `json:"multiple,omitempty"`
	} `json:"questions"`
}

func askUser(_ context.Context, call tool.Call, in questions) (tool.Outcome, error) {
	var asked []record.Question
	for _, q := range in.Questions {
		flawed := func(text string) bool { return strings.TrimSpace(text) == "" || len(text) > maxText }
		if flawed(q.Text) || slices.ContainsFunc(q.Options, flawed) || len(q.Options) > maxOptions {
			return tool.Outcome{}, fmt.Errorf("a question has at most %d options, and each text from 1 to %d bytes", maxOptions, maxText)
		}
		asked = append(asked, record.Question{Text: q.Text, Options: q.Options, Several: q.Multiple && len(q.Options) > 0})
	}
	if len(asked) == 0 || len(asked) > maxQuestions {
		return tool.Outcome{}, fmt.Errorf("ask from 1 to %d questions", maxQuestions)
	}
	if call.Answers == nil {
		return tool.Outcome{Ask: asked}, nil
	}

	var out struct {
		Text    string            `json:"text"`
		Answers []json.RawMessage `json:"answers"` // text, or a list for a question that takes several
	}
	for i, chosen := range call.Answers {
		answer, err := json.Marshal(strings.Join(chosen, ""))
		if asked[i].Several {
			answer, err = json.Marshal(chosen)
		}
		if err != nil {
			return tool.Outcome{}, err
		}
		out.Text, out.Answers = out.Text+fmt.Sprintf("%s %s\n", asked[i].Text, answer), append(out.Answers, answer)
	}
	return tool.Result(out)
}

type destined struct {
	Label string   `json:"label"`
	For   []string `json:"for" jsonschema:"Hosts or tools that it may reach"`
}

type request struct {
	destined
	Reason string `json:"reason"`
	From   string `json:"from,omitempty" jsonschema:"Who has it, if not the requester"`
}

func requestSecret(_ context.Context, _ tool.Call, in request) (tool.Outcome, error) {
	if strings.TrimSpace(in.Reason) == "" || len(in.Reason) > maxText {
		return tool.Outcome{}, errors.New("give the reason in a sentence: the person is shown it")
	}
	return tool.Outcome{Secret: &tool.SecretRequest{Request: record.Request{Label: in.Label, For: in.For}, Reason: in.Reason, From: in.From}}, nil
}

func generate(_ context.Context, _ tool.Call, in destined) (tool.Outcome, error) {
	outcome, err := tool.Result(map[string]string{"text": "Stored. Write it as {{secret:" + in.Label + "}}."})
	outcome.Output.Minted = []tool.Minted{{Request: record.Request{Label: in.Label, For: in.For}, Value: rand.Text() + strings.ToLower(rand.Text())}}
	return outcome, err
}
