package commands

import "github.com/reprise/reprise/storage/record"

func systemdSpecs() []Spec {
	p := map[string]string{
		"unit":   `{"pattern":"^\\w[\\w.:@\\\\-]*$"}`, // no globs
		"state":  `{"enum":["failed","active","inactive"],"default":"failed"}`,
		"since":  `{"default":"-1d"}`,
		"lines":  linesSchema,
		"action": `{"enum":["start","stop","restart","reload"]}`,
	}
	const systemctl = "systemctl --no-pager --no-ask-password "
	return []Spec{
		declare("systemd_units", record.EffectRead, "List systemd units.", systemctl+"list-units --all --plain --full --state=${state}", p),
		// The verb status would fail for a stopped unit, and the other properties include its environment.
		declare("systemd_status", record.EffectRead, "A systemd unit's state.", systemctl+"show ${unit} "+
			"--property=Id,Description,LoadState,ActiveState,SubState,UnitFileState,Result,MainPID,ExecMainStatus,NRestarts,StateChangeTimestamp,MemoryCurrent", p),
		declare("systemd_logs", record.EffectRead, "A systemd unit's latest logs, newest first.",
			"journalctl --no-pager --reverse --output=short-iso --unit=${unit} --since=${since} --lines=${lines}", p),
		// Even start is destructive: poweroff.target is a unit.
		declare("systemd_control", record.EffectDestructive, "Start, stop, restart or reload a systemd unit.", systemctl+"${action} ${unit}", p),
	}
}
