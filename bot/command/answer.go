package command

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) answer(ctx context.Context, text string) (Effect, error) {
	return r.decide(ctx, text, func(c record.Checkpoint, typed string) (Effect, error) {
		switch {
		case c.Kind != record.AskQuestion || typed == "" && r.form() == nil && !c.Questions[0].Optional:
			return r.wrongCommand(c), nil
		case r.Event.Author != c.Requester:
			return r.refuse(c.ID, "Only the person who was asked can answer this."), nil
		}
		answers, err := readAnswers(c.Questions, typed, r.form())
		if err != nil {
			return r.reply("That does not answer it yet:", err.Error()), nil
		}
		return func(tx *storage.Tx) error {
			return task.Settle(tx, c, task.Decision{State: record.Done, By: r.Event.Author, Answers: answers})
		}, nil
	})
}

// readAnswers takes a form's values, or typed answers that are parted by line breaks or semicolons.
func readAnswers(questions []record.Question, typed string, form map[string][]string) (record.Answers, error) {
	parts := []string{typed}
	if n := len(questions); form != nil {
		parts = make([]string, n)
	} else if n > 1 {
		if parts = strings.Split(typed, "\n"); len(parts) != n {
			parts = strings.SplitN(typed, ";", n)
		}
		if len(parts) != n {
			return nil, fmt.Errorf("There are %d questions. Answer each in order, parted by semicolons or on its own line.", n)
		}
	}
	answers := make(record.Answers, len(questions))
	for i, q := range questions {
		chosen, err := form[strconv.Itoa(i)], error(nil)
		if part := strings.TrimSpace(parts[i]); part != "" {
			chosen, err = choose(q, part)
		}
		if err == nil && len(chosen) == 0 && !q.Optional {
			err = fmt.Errorf("%.100q needs an answer.", q.Text)
		}
		if err != nil {
			return nil, err
		}
		answers[i] = append([]string{}, chosen...)
	}
	return answers, nil
}

// choose takes options by their words or their numbers.
func choose(q record.Question, typed string) (chosen []string, err error) {
	if len(q.Options) == 0 {
		return []string{typed}, nil
	}
	words := []string{typed}
	if option, _ := pick(q.Options, typed); option == "" && q.Several {
		words = strings.Split(typed, ",")
		if !strings.ContainsFunc(typed, unicode.IsLetter) {
			words = strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		}
	}
	for _, word := range words {
		option, err := pick(q.Options, word)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, option) {
			chosen = append(chosen, option)
		}
	}
	return chosen, nil
}

func pick(options []string, word string) (string, error) {
	named := slices.Index(options, strings.TrimSpace(word))
	if word = bare(word); named < 0 {
		named = slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(bare(option), word) })
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(word, "#"))
	switch numbered := n >= 1 && n <= len(options); {
	case numbered && (named < 0 || named == n-1 || word[0] == '#'):
		return options[n-1], nil
	case numbered:
		return "", fmt.Errorf("%q is an option, and also the number of another. Write #%d for the first, or #%d for the second.", word, named+1, n)
	case named >= 0:
		return options[named], nil
	}
	return "", fmt.Errorf("%.100q is not an option%s. Give its words, or a number from 1 to %d.", word, suggest.Hint(word, options), len(options))
}

func questionForm(c record.Checkpoint) *chat.Form {
	form := &chat.Form{Title: "Questions", Submit: "Answer"}
	for i, q := range c.Questions {
		form.Fields = append(form.Fields, chat.Field{
			Name: strconv.Itoa(i), Label: q.Text, Options: q.Options, Several: q.Several, Long: len(q.Options) == 0, Optional: q.Optional,
		})
	}
	return form
}
