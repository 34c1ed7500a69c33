package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

const helloPlan = "name: hello\nsteps: [{id: look, tool: read_file, args: {path: hello.txt}}]\n"

// team is a workspace in which alice is the admin and carol a member, with a folder of files.
type team struct {
	*slack
	t                 testing.TB
	model             *modeltest.Server
	dir, data, config string
	alice, carol      slacktest.User
}

func newTeam(t testing.TB, config string, files map[string]string) *team {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	s := workspace(t, slacktest.Options{RateScale: 20, Patience: patience})
	m := &team{slack: s, t: t, model: modeltest.New(t), dir: t.TempDir(), data: t.TempDir(), alice: s.people["alice"], carol: s.people["carol"]}
	m.config = fmt.Sprintf("%s\ndata_dir: %s\nchannels: {%s: {workspace: %s}}\n", config, m.data, s.channel.ID, m.dir)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(m.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.launch(t, m.model, m.config)
	return m
}

// sign has alice approve the card that a command of carol's brings, and returns its code.
func (m *team) sign(command string) (card slacktest.Message, code string) {
	asked := m.Say(m.carol, m.channel, command)
	card = m.Wait(func(c slacktest.Message) bool { return c.Thread == asked.TS && c.HasButton("Approve") })
	m.Press(m.alice, card, "Approve")
	m.Wait(func(c slacktest.Message) bool { return c.Thread == asked.TS && strings.Contains(c.Text, " is on.") })
	return card, codeLine.FindStringSubmatch(card.Text)[1]
}

func (m *team) waitIn(channel slacktest.Channel, text string) slacktest.Message {
	return m.Wait(func(c slacktest.Message) bool { return c.Channel == channel.ID && strings.Contains(c.Text, text) })
}

func newHelloTeam(t testing.TB) *team {
	return newTeam(t, "", map[string]string{"hello.yaml": helloPlan, "hello.txt": "all is well"})
}

func TestScheduleButtonUsesThePersonsZone(t *testing.T) {
	m := newHelloTeam(t)
	m.SetZone(m.carol, "Europe/Oslo")
	m.Say(m.carol, m.channel, "!run hello.yaml")
	m.Press(m.carol, m.WaitButton("Schedule"), "Schedule")
	m.Submit(m.WaitForm(m.carol), map[string][]string{"When": {"every weekday at 06:30"}})
	card := m.WaitButton("Approve")
	if !strings.Contains(card.Text, "every weekday at 06:30 (Europe/Oslo)") || strings.Count(card.Text, " 06:30 CE") != 3 {
		t.Errorf("the card lacks the words or three firings:\n%s", card)
	}
}

func TestScheduleReportsElsewhereAndFailsAtHome(t *testing.T) {
	m := newHelloTeam(t)
	reports := m.Channel("reports")
	m.sign("!schedule hello.yaml every 2 seconds --to=" + reports.ID)
	if report := m.waitIn(reports, "all is well"); len(report.Buttons) > 0 || report.Thread != "" {
		t.Errorf("the report is not a plain post: %s", report)
	}
	if err := os.Remove(filepath.Join(m.dir, "hello.txt")); err != nil {
		t.Fatal(err)
	}
	failure := m.waitIn(m.channel, "Run failed")
	if !failure.HasButton("Diagnose") || !slices.Contains(failure.Pings, m.carol.ID) || failure.Thread != "" {
		t.Errorf("the failure does not call on its owner with Diagnose: %s", failure)
	}
	m.waitIn(m.DM(m.carol), "failed, in run")
	m.model.Queue(modeltest.Reply{Text: "The file has gone."})
	m.Press(m.carol, failure, "Diagnose")
	if answer := m.WaitText("The file has gone."); answer.Thread != failure.TS {
		t.Errorf("the diagnosis is not under the failure: %s", answer)
	}
	if slices.ContainsFunc(m.BotMessages(), func(c slacktest.Message) bool {
		return c.Channel == m.channel.ID && strings.Contains(c.Text, "all is well")
	}) {
		t.Error("a success was reported in the schedule's own channel too")
	}
}

func TestScheduleMergesItsBacklogAcrossARestart(t *testing.T) {
	plan := "name: mark\nsteps: [{id: mark, unattended: true, tool: write_file, args: {path: 'run-${run.id}', content: x}}]\n"
	m := newTeam(t, "", map[string]string{"mark.yaml": plan})
	m.sign("!schedule mark.yaml every 3 seconds")
	m.Inject("chat.postMessage", slacktest.Fault{Status: http.StatusServiceUnavailable, Lasting: true})
	m.Until("three runs", func() bool {
		marks, _ := filepath.Glob(filepath.Join(m.dir, "run-*"))
		return len(marks) >= 3
	})
	m.WaitCalls("chat.postMessage", len(m.Calls("chat.postMessage"))+1)
	m.bot.kill()
	m.launch(t, m.model, m.config)
	m.Heal()
	m.WaitText("that went well and could not be posted in time")
}

func TestScheduleTellsItsOwnerOfARefusedReport(t *testing.T) {
	m := newHelloTeam(t)
	reports := m.Channel("reports")
	m.Archive(reports)
	_, code := m.sign("!schedule hello.yaml every day at 3:00 --to " + reports.ID)
	m.Say(m.carol, m.channel, "!schedules run "+code)
	m.waitIn(m.DM(m.carol), "could not be posted")
	m.Say(m.carol, m.channel, "!schedules")
	m.WaitText("done, report refused")
}

func TestScheduleIsHandedOverForANewSignature(t *testing.T) {
	m := newHelloTeam(t)
	bob := m.people["bob"]
	_, code := m.sign("!schedule hello.yaml every day at 3:00")
	m.Say(m.alice, m.channel, "!offboard "+m.carol.ID+" to "+bob.ID+" confirm")
	m.waitIn(m.DM(bob), "Its owner was offboarded.")
	m.Say(bob, m.channel, "!schedules run "+code)
	m.WaitText("It needs a new signature.")
	m.Say(bob, m.channel, "!schedules resume "+code)
	m.Press(m.alice, m.Wait(func(c slacktest.Message) bool {
		return c.HasButton("Approve") && strings.Contains(c.Text, "secrets of @bob")
	}), "Approve")
	m.Until("it is on again", func() bool { return strings.Count(m.screen(), " is on.") == 2 })
	m.Say(bob, m.channel, "!schedules run "+code)
	m.WaitText("all is well")
}

func TestSchedulePausesWhenItsOwnerLosesTheirRights(t *testing.T) {
	m := newHelloTeam(t)
	_, code := m.sign("!schedule hello.yaml every day at 3:00")
	m.bot.kill()
	m.launch(t, m.model, m.config+"members: []\n")
	m.Say(m.alice, m.channel, "!schedules run "+code) // the admin lends it nothing
	if paused := m.waitIn(m.channel, "Its owner is no longer a member here."); !strings.Contains(paused.Text, "is paused") {
		t.Errorf("it is not paused: %s", paused)
	}
	if strings.Contains(m.screen(), "all is well") {
		t.Error("it ran")
	}
}
