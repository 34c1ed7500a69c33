package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// headEvery is how often the audit log's head is posted, if it has grown.
const headEvery = time.Hour

// recordConfig audits the roles and rules, if they are not those that the log has last.
func (a *app) recordConfig(ctx context.Context) error {
	now := a.Config.Rights()
	return a.Store.Administer(ctx, "", func(tx *storage.Tx) error {
		changed, err := tx.Remember("config", string(record.DigestOf(now)))
		if !changed {
			return err
		}
		return tx.Audit(record.Entry{Kind: record.EntryConfig, Args: now, Reason: "The server started with these roles and rules."})
	})
}

// postHeads leaves copies of the signed head where whoever controls this machine cannot take them back.
func (a *app) postHeads(ctx context.Context, in *inbox.Inbox) error {
	for tick := time.Tick(headEvery); ; {
		head, err := a.Audit.Seal(ctx)
		if err == nil && head.Size > 0 {
			err = in.Announce(ctx, a.Config.AuditChannel, fmt.Sprint("audit head ", head.Size), record.Notice{
				Markdown: fmt.Sprintf("The audit log has %d entries. Saved as a file, this head checks it: `reprise audit verify --head FILE`", head.Size),
				Detail:   head.String(),
			})
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			a.Log.Error("Could not post the audit log's head", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}
