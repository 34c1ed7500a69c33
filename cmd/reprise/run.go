package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/reprise/reprise/adapters/console"
	"github.com/reprise/reprise/bot/batch"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

type runCommand struct {
	Plan   string   `arg:"" help:"A plan file in YAML or JSON, or the name of a saved plan."`
	Input  []string `short:"i" sep:"none" placeholder:"NAME=VALUE" help:"A value for one of the plan's inputs. Repeat it for each."`
	Yes    bool     `short:"y" help:"Approve as the local admin, without asking."`
	DryRun bool     `help:"Run only the reads, and show what the changes would be."`
	Report bool     `help:"Save the run as an HTML page, with a bundle for reprise verify."`
	JSON   bool     `help:"Print the result as JSON, and the progress to standard error."`
}

func (r runCommand) Run(ctx context.Context, g globals) error {
	p, err := r.read()
	if err != nil {
		fmt.Fprintln(os.Stderr, "reprise:", err)
		return r.report(batch.Result{Status: batch.Invalid, Error: err.Error(), Steps: []batch.Step{}})
	}
	l, err := openLocal(ctx, g)
	if err != nil {
		return err
	}
	out := os.Stdout
	if r.JSON {
		out = os.Stderr
	}
	home := "run-" + record.NewID[record.Home]()
	log := console.NewLog(console.Config{In: os.Stdin, Out: out, User: l.user, Downloads: l.downloads()}, os.Stderr)
	job := batch.Job{
		Inbox: l.Attach(home, log), Settled: l.Settled, Confirm: log.Confirm,
		Thread: chat.Thread{Channel: l.channel, Root: chat.MessageID(home)}, User: l.user, Outputs: r.JSON, Report: r.Report,
	}
	job.Inbox.Fleeting = true
	if r.Yes {
		job.Confirm = func(context.Context) error { return nil }
	}

	var result batch.Result
	// The bot outlasts a signal, to record the stop.
	if err := l.run(context.WithoutCancel(ctx), func(context.Context) (err error) {
		l.tools.ready(ctx)
		result, err = job.Run(ctx, p)
		return err
	}); err != nil {
		return err
	}
	return r.report(result)
}

func (r runCommand) read() (p inbox.Plan, err error) {
	if p.Inputs, err = command.Inputs(r.Input); err != nil {
		return p, err
	}
	p.Dry = r.DryRun
	p.Source, err = document.ReadFile(r.Plan)
	if err != nil && !library.IsFile(r.Plan) {
		p.Name = r.Plan
	} else if err != nil {
		return p, fmt.Errorf("%w; give the path of a plan file", err)
	}
	return p, nil
}

func (r runCommand) report(result batch.Result) error {
	if r.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(result); err != nil {
			return err
		}
	}
	switch result.Status {
	case batch.Status(record.Done):
		return nil
	case batch.Refused:
		return invalid(errors.New(cmp.Or(result.Error, "nothing has run")))
	case batch.Invalid:
		return &exitError{code: exitInvalid}
	default:
		return &exitError{code: exitFailed}
	}
}
