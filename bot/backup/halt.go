package backup

import (
	"fmt"
	"time"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const timeLayout = "2006-01-02 15:04:05 MST"

// Halted counts what a restore has kept from going on.
type Halted struct{ Tasks, Checkpoints, Schedules int }

// halt ends all that was open at the backup, since any of it may have been done since.
func halt(load storage.Load, made time.Time) (h Halted, err error) {
	restored := "Reprise was restored from a backup of " + made.Format(timeLayout) + "."
	if err := load.Quiesce(func(tx *storage.Tx) error {
		return h.conversation(tx, restored+" This was open then, and may have gone on afterwards: check before you repeat it.")
	}); err != nil {
		return h, err
	}
	if err := load.EditSchedules(func(tx *storage.Tx, s *record.Schedule) error {
		if s.Running, s.Queued, s.Skipped = "", nil, (record.Missed{}); s.Paused != "" {
			return nil
		}
		h.Schedules++
		return schedule.Pause(tx, s, "", restored)
	}); err != nil {
		return h, err
	}
	return h, load.Audit(record.Entry{Kind: record.EntryConfig, Reason: fmt.Sprintf(
		"%s Later entries are lost. Tasks stopped: %d. Checkpoints voided: %d. Schedules paused: %d.", restored, h.Tasks, h.Checkpoints, h.Schedules)})
}

func (h *Halted) conversation(tx *storage.Tx, why string) error {
	open, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return err
	}
	for _, c := range open {
		c.Reason = why
		if err := tx.MoveCheckpoint(&c, record.Cancelled); err != nil {
			return err
		}
	}
	stopped, err := task.Stop(tx, "", why, func(record.Task) bool { return true })
	if h.Tasks, h.Checkpoints = h.Tasks+stopped, h.Checkpoints+len(open); err != nil || stopped == 0 {
		return err
	}
	return tx.Say("", record.Message{Text: why}) // or a model would take the stopped calls for ones that never ran
}
