package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/checkup"
)

type doctorCommand struct {
	Timeout time.Duration `default:"1m" help:"How long each check may take."`
}

// doctor checks one setup.
type doctor struct {
	config *config.Config
	app    *trial // nil if it did not open
	broken error  // why not
}

// check is one part of the examination.
type check struct {
	subject string
	run     func(context.Context, *checkup.Findings)
}

func (cmd doctorCommand) Run(ctx context.Context, g globals) error {
	if cmd.Timeout <= 0 {
		return invalid(errors.New("--timeout must be above zero, such as 30s"))
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	d := &doctor{config: c}
	scrubber := vault.NewScrubber(secrets(c)...)
	opening, cancel := context.WithTimeout(ctx, cmd.Timeout)
	defer cancel()
	if d.app, d.broken = openTrial(opening, c); d.broken == nil {
		defer d.app.close()
		d.app.Scrubber.Learn(secrets(c)...) // a rehearsal lacks the database's password
		scrubber = d.app.Scrubber
	}

	checks := []check{
		{"config", d.checkConfig}, {"database", d.checkStore}, {"keys", d.checkKeys},
		{"slack", d.checkSlack}, {"matrix", d.checkMatrix}, {"model", d.checkModels},
		{"sandbox", d.checkSandbox}, {"commands", d.checkCommands}, {"mcp", d.checkServers}, {"sql", d.checkDatabases},
	}
	results := make([]<-chan checkup.Findings, len(checks))
	for i, check := range checks {
		results[i] = check.start(ctx, cmd.Timeout)
	}
	count := map[checkup.Grade]int{}
	for i, result := range results {
		for _, finding := range <-result {
			if ctx.Err() == nil { // otherwise it says only that it was interrupted
				count[finding.Grade]++
				label := fmt.Sprintf("%-4s  %-8s  ", finding.Grade, checks[i].subject)
				text := chat.VisibleProse(scrubber.Text(finding.Text))
				fmt.Println(label + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(label))))
			}
		}
	}
	if ctx.Err() != nil {
		return errors.New("interrupted before every check had ended")
	}
	fmt.Printf("\n%d ok, %d to consider, %d to fix\n", count[checkup.Passed], count[checkup.Warned], count[checkup.Failed])
	if count[checkup.Failed] > 0 {
		return &exitError{code: exitFailed}
	}
	return nil
}

// start runs the check beside the others, so that one silent service does not hold up the rest.
func (c check) start(ctx context.Context, timeout time.Duration) <-chan checkup.Findings {
	result := make(chan checkup.Findings, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var found checkup.Findings
		c.run(ctx, &found)
		result <- found
	}()
	return result
}

// opened reports whether a check that needs the database and the tools can run.
func (d *doctor) opened(found *checkup.Findings) bool {
	if d.broken != nil {
		found.Warn("not checked; fix the failure under config or database first")
	}
	return d.broken == nil
}
