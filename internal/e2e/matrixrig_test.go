//go:build goolm

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/modeltest"
)

// rig is the bot in a room with an admin, an approver, a member and an outsider.
// With no reply queued, its model answers "Re" and the last message.
type rig struct {
	*matrix
	alice, bob, carol, dave *matrixtest.Person

	model   *modeltest.Server
	program string
	dir     string
	config  string // besides the roles
	level   string // of the room
	process play
	probes  int
}

func newRig(t testing.TB, server *matrixtest.Server, encrypted bool) *rig {
	m := newMatrix(t, server, encrypted)
	r := &rig{
		matrix: m, alice: m.people["alice"], bob: m.people["bob"], carol: m.people["carol"], dave: m.people["dave"],
		model: modeltest.New(t), program: binary, dir: t.TempDir(), level: "edit",
	}
	r.model.Script(func(q modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Re " + q.Messages[len(q.Messages)-1].Text}
	})
	t.Cleanup(r.down)
	return r
}

// sharedRig is a rig on the shared server, for a test that runs beside others.
func sharedRig(t *testing.T, encrypted bool) *rig {
	t.Parallel()
	return newRig(t, matrixtest.Shared(t), encrypted)
}

// clearAndEncrypted runs a test in each kind of room.
func clearAndEncrypted(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	t.Run("clear", func(t *testing.T) { test(t, sharedRig(t, false)) })
	t.Run("encrypted", func(t *testing.T) { test(t, sharedRig(t, true)) })
}

func (r *rig) command(env ...string) *exec.Cmd {
	r.t.Helper()
	path := filepath.Join(r.dir, "reprise.yaml")
	config := fmt.Sprintf("admins: [%q]\napprovers: [%q]\nmembers: [%q]\nchannels: {%q: {level: %s}}\n%s",
		r.alice.UserID, r.bob.UserID, r.carol.UserID, r.room.ID, r.level, r.config)
	r.check(os.WriteFile(path, []byte(config), 0o600))
	r.check(os.MkdirAll(r.path(""), 0o700))
	bot := exec.CommandContext(r.t.Context(), r.program)
	bot.Env = slices.Concat(r.env(), r.model.Env(), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "REPRISE_CONFIG=" + path,
		"REPRISE_DATA_DIR=" + filepath.Join(r.dir, "data"), "REPRISE_WORKSPACE=" + r.path(""),
	}, env)
	return bot
}

// up starts the bot, and at its first start brings it into the room.
func (r *rig) up(env ...string) {
	r.t.Helper()
	r.process.bot = r.command(env...)
	r.process.bot.Stderr = r.t.Output()
	r.check(r.start(r.t.Context(), r.process.bot))
}

// down kills the bot.
func (r *rig) down() { r.process.kill() }

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// path is where a file of the workspace is.
func (r *rig) path(name string) string { return filepath.Join(r.dir, "ws", name) }

func (r *rig) file(name string) string {
	text, _ := os.ReadFile(r.path(name))
	return string(text)
}

// ask mentions the bot at the top level of the room.
func (r *rig) ask(who *matrixtest.Person, text string) id.EventID {
	r.t.Helper()
	return r.room.Say(who, post{Text: text, To: r.user})
}

func (r *rig) see(text string) matrixtest.Message {
	r.t.Helper()
	return r.room.WaitText(r.user, text)
}

// probe has the bot answer a new question, which shows that it has heard all that came before.
func (r *rig) probe() {
	r.t.Helper()
	r.probes++
	text := fmt.Sprintf("probe %d.", r.probes)
	r.ask(r.alice, text)
	r.see(text)
}

// propose has the model call for a command that adds a line to "log", and then say "Added."
// It returns the approval card and its code.
func (r *rig) propose(who *matrixtest.Person) (matrixtest.Message, string) {
	r.t.Helper()
	r.model.Queue(calling("shell", `{"command":"echo ran >> log"}`), modeltest.Reply{Text: "Added."})
	r.room.Say(who, post{Text: "!execute add a line"})
	card := r.see("Approve: !approve")
	return card, codeLine.FindStringSubmatch(card.Body)[1]
}

func calling(tool, args string) modeltest.Reply {
	return modeltest.Reply{Calls: []modeltest.Call{{Name: tool, Args: args}}}
}

// shows fails the test unless just so many of the bot's messages hold the text.
func (r *rig) shows(text string, want int) {
	r.t.Helper()
	got := slices.DeleteFunc(r.room.Messages(r.user), func(m matrixtest.Message) bool { return !strings.Contains(m.Body, text) })
	if len(got) != want {
		r.t.Errorf("%d messages show %q, want %d:\n%s", len(got), text, want, r.room.Transcript())
	}
}

// heard returns the history in the last request to the model that holds the text, or "".
func (r *rig) heard(text string) string {
	for _, request := range slices.Backward(r.model.Requests()) {
		var history strings.Builder
		for _, m := range request.Messages {
			if m.Role != "assistant" {
				history.WriteString(m.Text + "\n")
			}
		}
		if strings.Contains(history.String(), text) {
			return history.String()
		}
	}
	return ""
}
