package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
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

func TestScheduleReportsOnlyWhereItsOwnerIs(t *testing.T) {
	m := newHelloTeam(t)
	board := m.PrivateChannel("board")
	_, code := m.sign("!schedule hello.yaml every day at 3:00 --to " + board.ID)
	m.Leave(m.carol, board)
	m.Say(m.carol, m.channel, "!schedule hello.yaml every day at 4:00 --to "+board.ID)
	m.WaitText("that you are in")
	m.Say(m.carol, m.channel, "!schedules run "+code)
	m.WaitText("no longer a member where it reports")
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

// answer is the bot's reply to a command of carol's.
func (m *team) answer(command string) string {
	asked := m.Say(m.carol, m.channel, command)
	return m.Wait(func(c slacktest.Message) bool { return c.Thread == asked.TS }).Text
}

func (m *team) waitListed(text string) {
	eventually(m.t, "the list says "+text, func() bool { return strings.Contains(m.answer("!schedules"), text) })
}

// rewind makes a schedule due at an earlier time, as downtime does.
func (m *team) rewind(code string, to time.Time) {
	ctx, channel := m.t.Context(), record.Slack.Channel(m.channel.ID)
	store, err := storage.Open(ctx, storage.Config{Dir: filepath.Join(m.data, "state"), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		m.t.Fatal(err)
	}
	defer store.Close()
	if err := store.Administer(ctx, channel, func(tx *storage.Tx) error {
		s, err := tx.ScheduleByCode(ctx, channel, record.Code(code))
		if s.Next = to; err != nil {
			return err
		}
		return tx.SaveSchedule(s)
	}); err != nil {
		m.t.Fatal(err)
	}
}

func TestScheduleAccountsForDowntime(t *testing.T) {
	m := newHelloTeam(t)
	last := time.Now().UTC().Add(-2 * time.Hour).Truncate(time.Minute)
	daily := "!schedule hello.yaml every day at " + last.Format("15:04") + " UTC --report=on_failure"
	_, strict := m.sign(daily)
	_, lenient := m.sign(daily + " --grace=3h")
	m.bot.kill()
	m.rewind(strict, last.AddDate(0, 0, -3))
	m.rewind(lenient, last.AddDate(0, 0, -2))
	m.launch(t, m.model, m.config)
	if skipped := m.WaitText("Skipped 4 runs"); !strings.Contains(skipped.Text, strict) || strings.Contains(skipped.Text, "all is well") {
		t.Errorf("one that is past its grace ran: %s", skipped)
	}
	if ran := m.WaitText("Skipped 2 runs"); !strings.Contains(ran.Text, lenient) || !strings.Contains(ran.Text, "all is well") {
		t.Errorf("one that is within its grace did not run: %s", ran)
	}

	m.bot.kill()
	m.rewind(lenient, last.AddDate(0, 0, -5))
	m.launch(t, m.model, m.config+"members: []\n")
	if paused := m.waitIn(m.channel, "is paused"); !strings.Contains(paused.Text, "Skipped 5 runs") {
		t.Errorf("the pause hides what was missed: %s", paused)
	}
}

// newQueueTeam has a schedule whose runs each wait for alice.
func newQueueTeam(t *testing.T, when string) (m *team, code string) {
	m = newTeam(t, "", map[string]string{"p.yaml": "name: p\nsteps: [{id: a, confirm: true, tool: write_file, args: {path: done, content: x}}]\n"})
	_, code = m.sign("!schedule p.yaml " + when + " --overlap=queue")
	return m, code
}

// letRun approves the run that asks after a message, and waits until n have ended.
func (m *team) letRun(n int, after string) (asked string) {
	card := m.Wait(func(c slacktest.Message) bool {
		return c.TS > after && c.HasButton("Approve") && strings.Contains(c.Text, "Approve write_file?")
	})
	m.Press(m.alice, card, "Approve")
	m.Until("the run ends", func() bool { return strings.Count(m.screen(), "✓ 1 of 1 step") == n })
	return card.TS
}

func TestScheduleQueuesAcrossARestart(t *testing.T) {
	m, code := newQueueTeam(t, "tomorrow 9am")
	m.Say(m.carol, m.channel, "!schedule run now "+code)
	m.WaitText("Approve write_file?")
	m.rewind(code, time.Now().Add(-time.Minute))
	m.waitListed("under way, 1 waiting")
	m.bot.kill()
	m.launch(t, m.model, m.config)
	m.letRun(2, m.letRun(1, ""))
}

func TestScheduleAccountsForItsQueue(t *testing.T) {
	for verb, want := range map[string]string{"pause": "It has been paused.", "delete": "The run under way goes on"} {
		t.Run(verb, func(t *testing.T) {
			m, code := newQueueTeam(t, "every second")
			eventually(t, "several wait", func() bool { return severalWait.MatchString(m.answer("!schedules")) })
			m.answer("!schedules " + verb + " " + code)
			if verb == "pause" {
				m.answer("!schedules stop " + code)
			}
			if said := m.WaitText(want); !strings.Contains(said.Text, " runs, due from ") {
				t.Errorf("those that waited are not named together: %s", said)
			}
		})
	}
}

var severalWait = regexp.MustCompile(`under way, ([2-9]|\d\d) waiting`)

func TestScheduleOnChangeSaysWhenItHasRecovered(t *testing.T) {
	m := newHelloTeam(t)
	_, code := m.sign("!schedule hello.yaml 0 3 1 1 * --report=on_change")
	file := filepath.Join(m.dir, "hello.txt")
	for i, step := range []struct{ from, to, text string }{{file, file, "all is well"}, {file, file + "~", "Run failed"}, {file + "~", file, "all is well"}} {
		if err := os.Rename(step.from, step.to); err != nil {
			t.Fatal(err)
		}
		m.rewind(code, time.Now().Add(time.Duration(i-10)*time.Second))
		m.Until(step.text, func() bool { return strings.Count(m.screen(), step.text) == 1+i/2 })
	}
}

func TestUpdateKeepsWhatItDoesNotName(t *testing.T) {
	m, _ := newHookTeam(t)
	has := func(card slacktest.Message, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(card.Text, part) {
				t.Errorf("%q is not in:\n%s", part, card)
			}
		}
	}
	const brief = "Run journalctl --no-pager, and look for “disk full”."
	_, code := m.sign("!trigger Prod Investigate " + brief + " —match=Disk")
	card, _ := m.sign("!schedules update " + code + " --cooldown 1h")
	has(card, brief, "match Disk", "once in 1h")

	_, code = m.sign("!schedule hello.yaml every day at 9 Asia/Tokyo --overlap=queue")
	if err := os.WriteFile(filepath.Join(m.dir, "hello.yaml"), []byte(strings.Replace(helloPlan, "look", "peek", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	m.answer("!save hello.yaml")
	card, _ = m.sign("!schedules update " + code + " 30 7 * * *")
	has(card, "hello v1", "07:30 (Asia/Tokyo)", "A run waits")
	card, _ = m.sign("!schedules update " + code)
	has(card, "hello v2", "07:30 (Asia/Tokyo)")
}
