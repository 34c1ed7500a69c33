package commands_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

// Offline, systemctl checks its flags and verb, and contacts no manager. The journal is an empty folder.
func TestSystemdAcceptsEachToolsArguments(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd needs Linux")
	}
	testenv.Program(t, "systemctl", "install systemd; it need not run")
	const unit = `{"unit":"reprise-test@a\\x2db.service"`
	cases := map[record.ToolName]map[string]string{
		"systemd_units":  {`{}`: "list-units", `{"state":"active"}`: "list-units"},
		"systemd_status": {unit + `}`: "show"},
		"systemd_logs":   {unit + `}`: "No entries", unit + `,"since":"2026-01-02 03:04","lines":5}`: "No entries"},
		"systemd_control": {
			unit + `,"action":"start"}`: "start", unit + `,"action":"stop"}`: "stop",
			unit + `,"action":"restart"}`: "restart", unit + `,"action":"reload"}`: "reload",
		},
	}
	specs, _ := commands.Set("systemd")
	for _, spec := range specs {
		if spec.Env = map[string]string{"SYSTEMD_OFFLINE": "1"}; spec.Argv[0] == "journalctl" {
			spec.Argv = append(spec.Argv, "--directory="+t.TempDir())
		}
		made := define(t, spec)
		if len(cases[spec.Name]) == 0 {
			t.Errorf("%s has no case", spec.Name)
		}
		for args, want := range cases[spec.Name] {
			if out, err := use(t, made, in(t.TempDir()), args); err != nil || out.ExitCode != 0 || !strings.Contains(out.Stdout+out.Stderr, want) {
				t.Errorf("%s %s: got %+v, %v", spec.Name, args, out, err)
			}
		}
		if spec.Name == "systemd_status" && made.Check([]byte(`{"unit":"*"}`)) == nil {
			t.Errorf("%s takes a glob", spec.Name)
		}
	}
}
