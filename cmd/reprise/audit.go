package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/bot/backup"
)

type auditCommand struct {
	Verify auditVerifyCommand `cmd:"" help:"Check the whole log against its signed head."`
	Export auditExportCommand `cmd:"" help:"Print entries, as CSV or as a bundle that anyone can verify."`
	Key    auditKeyCommand    `cmd:"" help:"Print the public key."`
}

type auditVerifyCommand struct {
	Head *string `placeholder:"FILE" help:"A head that was copied earlier. The log must extend it."`
	Key  *string `placeholder:"KEY_OR_FILE" help:"The public key to trust, instead of the data folder's."`
}

func (a auditVerifyCommand) Run(ctx context.Context, g globals) error {
	var trust audit.Trust
	if a.Key != nil {
		key, err := readKey(*a.Key)
		if err != nil {
			return err
		}
		trust.Key = &key
	}
	if a.Head != nil {
		head, err := readNote(*a.Head)
		if err != nil {
			return invalid(fmt.Errorf("--head: %w; give a file that holds a copied head", err))
		}
		trust.Head = &head
	}
	return withUsedSite(ctx, g, func(site backup.Site) error {
		v, err := site.Audit.Verify(ctx, trust)
		if err != nil {
			return err
		}
		fmt.Printf("Verified: the log holds %s, signed by %s.\n", entries(v.Signed), v.Key.Name())
		if v.Copy != nil {
			fmt.Printf("It extends the copied head, of %s.\n", entries(v.Copy.Size))
		}
		if v.HeadLost {
			fmt.Println("The data folder has no head, so only the copy was checked.")
		}
		if v.Unsigned > 0 {
			fmt.Printf("Not covered by a head, and so not verified: %s.\n", entries(v.Unsigned))
		}
		return nil
	})
}

type auditExportCommand struct {
	Since   *string `placeholder:"TIME" help:"From this time: 24h, 7d, 2027-01-02 or 2027-01-02T15:04, in UTC."`
	Until   *string `placeholder:"TIME" help:"Up to this time, or to the end of this day."`
	Person  *string `placeholder:"ID" help:"What this person asked for or decided."`
	Channel *string `placeholder:"ID" help:"In this channel, room or terminal workspace."`
	Tool    *string `placeholder:"NAME" help:"Calls of this tool."`
	Outcome *string `placeholder:"STATE" help:"Such as done, failed, denied or unknown."`
	Format  string  `enum:"csv,bundle" default:"csv" help:"csv or bundle."`
}

func (a auditExportCommand) Run(ctx context.Context, g globals) error {
	flags := map[string]*string{
		"since": a.Since, "until": a.Until, "person": a.Person, "channel": a.Channel, "tool": a.Tool, "outcome": a.Outcome,
	}
	pairs := map[string]string{}
	for name, value := range flags {
		if value != nil {
			pairs[name] = *value
		}
	}
	filter, err := audit.ParseFilter(pairs, time.Now())
	if err != nil {
		return invalid(err)
	}
	return withUsedSite(ctx, g, func(site backup.Site) error {
		if a.Format == "bundle" {
			return site.Audit.WriteBundle(ctx, os.Stdout, filter)
		}
		return site.Audit.WriteCSV(ctx, os.Stdout, filter)
	})
}

type auditKeyCommand struct{}

func (auditKeyCommand) Run(ctx context.Context, g globals) error {
	return withUsedSite(ctx, g, func(site backup.Site) error {
		key, err := site.Audit.PublicKey()
		if err == nil {
			_, err = fmt.Println(key)
		}
		return err
	})
}
