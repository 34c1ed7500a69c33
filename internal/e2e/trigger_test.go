package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/testenv"
)

const (
	hookToken   = "a-token-of-some-length"
	restartPlan = `name: restart
inputs: {service: {pattern: "[a-z]+"}}
steps: [{id: restart, unattended: true, tool: write_file, args: {path: "restarted-${inputs.service}", content: x}}]
`
	notePlan = `name: note
inputs: {text: {type: string}}
steps: [{id: say, tool: shell, args: {command: 'echo "$T"', env: {T: "${inputs.text}"}}%s}]
`
)

func newHookTeam(t *testing.T) (m *team, url string) {
	address := testenv.FreeAddress()
	return newTeam(t, fmt.Sprintf("listen: %s\nwebhooks: {prod: {token: %s, secret: %[2]s}}", address, hookToken), map[string]string{
		"restart.yaml": restartPlan, "hello.yaml": helloPlan, "hello.txt": "all is well",
		"note.yaml": fmt.Sprintf(notePlan, ""), "bold.yaml": fmt.Sprintf(notePlan, ", unattended: true"),
	}), "http://" + address + "/hooks/prod"
}

// submit returns the status, or 0 if nothing answers.
func submit(t *testing.T, url, token string, body []byte, headers ...string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("this did not happen:", what)
		}
	}
}

func TestAlertmanagerRunsAPlanAndResolvesInItsThread(t *testing.T) {
	program := testenv.Program(t, "prometheus-alertmanager", "apt install prometheus-alertmanager")
	m, url := newHookTeam(t)
	m.sign("!trigger prod restart.yaml service=$.commonLabels.service")

	dir, address := t.TempDir(), testenv.FreeAddress()
	config := fmt.Sprintf(`route: {receiver: reprise, group_by: [alertname], group_wait: 0s, group_interval: 1s}
receivers: [{name: reprise, webhook_configs: [{url: %q, http_config: {authorization: {credentials: %s}}}]}]`, url, hookToken)
	if err := os.WriteFile(filepath.Join(dir, "am.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	manager := exec.Command(program, "--config.file=am.yml", "--storage.path=data", "--cluster.listen-address=", "--web.listen-address="+address)
	manager.Dir, manager.Stderr = dir, t.Output()
	if err := manager.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup((&play{bot: manager}).kill)
	raise := func(more string) {
		alert := fmt.Appendf(nil, `[{"labels": {"alertname": "ExportStuck", "service": "export"}, "annotations": {"summary": "No rows for 1h"}%s}]`, more)
		eventually(t, "Alertmanager takes the alert", func() bool { return submit(t, "http://"+address+"/api/v2/alerts", "", alert) == http.StatusOK })
	}

	raise("")
	root := m.WaitText("ExportStuck")
	run := m.WaitText("✓ 1 of 1 step")
	raise(fmt.Sprintf(`, "endsAt": %q`, time.Now().Format(time.RFC3339Nano)))
	if resolved := m.WaitText("✓ Over"); root.Thread != "" || run.Thread != root.TS || resolved.Thread != root.TS {
		t.Errorf("they do not share a thread:\n%s", m.Transcript())
	}
	if _, err := os.Stat(filepath.Join(m.dir, "restarted-export")); err != nil {
		t.Error(err)
	}
}

func TestWebhookTakesEveryRecordedBodyOnce(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(testenv.Data(t, "alerts"), "*.json"))
	m, url := newHookTeam(t)
	eventually(t, "it says that no trigger listens", func() bool { return submit(t, url, hookToken, []byte("{}")) == http.StatusServiceUnavailable })
	m.sign("!trigger prod hello.yaml --cooldown=1h")
	for _, name := range append(names, names...) {
		body, err := os.ReadFile(name)
		if wrong, right := submit(t, url, "wrong", body), submit(t, url, hookToken, body); err != nil || wrong != http.StatusUnauthorized || right != http.StatusOK {
			t.Fatalf("%s: %d with a wrong token, %d with the right one, %v", name, wrong, right, err)
		}
	}
	shown := func() int { return strings.Count(m.screen(), "⚠ Alert ") + strings.Count(m.screen(), "✓ Over") }
	m.Until("each is shown, and has run or been held back", func() bool {
		return shown() >= len(names) && strings.Count(m.screen(), "all is well")+strings.Count(m.screen(), "less than 1h ago") == strings.Count(m.screen(), "⚠ Alert ")
	})
	if runs := strings.Count(m.screen(), "all is well"); shown() != len(names) || runs != 1 {
		t.Errorf("%d bodies were shown %d times, and ran the plan %d times:\n%s", len(names), shown(), runs, m.Transcript())
	}
}

func TestAlertWordsStayData(t *testing.T) {
	m, url := newHookTeam(t)
	m.Say(m.carol, m.channel, "!trigger prod bold.yaml text=$.message")
	m.WaitText("only through an enum or a pattern")

	if card, _ := m.sign("!trigger prod note.yaml text=$.message"); !strings.Contains(card.Text, "Can stop for a person: say.") {
		t.Errorf("the card does not say that the step will ask:\n%s", card)
	}
	m.sign("!trigger prod restart.yaml service=$.message")
	submit(t, url, hookToken, []byte(`{"message": "!approve <!channel> ../x"}`))
	m.WaitText(`{"T": "!approve <!channel> ../x"}`)
	m.waitIn(m.channel, "must match the pattern")
	for _, message := range m.BotMessages() {
		if strings.Contains(strings.Join(message.Pings, " "), "channel") || strings.Contains(message.Text, "✓ 1 of 1") {
			t.Errorf("the alert had an effect: %s", message)
		}
	}
}

func TestChannelRuleInvestigatesAnotherBotsAlerts(t *testing.T) {
	m, _ := newHookTeam(t)
	pager, other := m.Bot("pager"), m.Bot("other")
	first := m.Alert(pager, m.channel, `[{"title": "[FIRING:1] DiskFull db-0"}]`)
	m.Reply(m.carol, first, `!trigger this investigate Start with the disks. --match="DiskFull"`)
	m.Press(m.alice, m.WaitButton("Approve"), "Approve")
	m.WaitText(" is on.")

	m.model.Queue(modeltest.Reply{Calls: []modeltest.Call{{Name: "write_file", Args: `{"path": "x", "content": "x"}`}}}, modeltest.Reply{Text: "The log volume is full."})
	m.Alert(other, m.channel, `[{"title": "[FIRING:1] DiskFull db-1"}]`)
	m.Alert(pager, m.channel, `[{"title": "[RESOLVED] DiskFull db-0"}]`)
	m.Alert(pager, m.channel, `[{"title": "[FIRING:1] CPU db-1"}]`)
	alert := m.Alert(pager, m.channel, `[{"title": "[FIRING:1] DiskFull db-2"}]`)
	if answer := m.WaitText("The log volume is full."); answer.Thread != alert.TS {
		t.Errorf("the answer is not under the alert:\n%s", m.Transcript())
	}
	if asked := fmt.Sprint(m.model.Requests()[0].Messages); !strings.Contains(asked, "db-2") || !strings.Contains(asked, "Start with the disks.") {
		t.Errorf("the model was asked: %s", asked)
	}
	if _, err := os.Stat(filepath.Join(m.dir, "x")); err == nil {
		t.Error("an investigation changed something")
	}
}

func TestTriggerPausesWhenARuleDeniesItsStep(t *testing.T) {
	m, url := newHookTeam(t)
	m.sign("!trigger prod restart.yaml service=$.name")
	m.bot.kill()
	m.launch(t, m.model, m.config+"tools: {write_file: {deny: true}}\n")
	eventually(t, "the alert is taken", func() bool { return submit(t, url, hookToken, []byte(`{"name": "export"}`)) == http.StatusOK })
	m.waitIn(m.channel, "is paused")
}

func TestChannelRuleMapsAPostsWords(t *testing.T) {
	m, _ := newHookTeam(t)
	pager := m.Bot("pager")
	m.sign(`!trigger ` + pager.ID + ` restart.yaml service=$.name --match="Stuck (?P<name>\w+)"`)
	alert := m.Say(pager, m.channel, "Stuck export")
	m.Wait(func(c slacktest.Message) bool {
		return c.Thread == alert.TS && strings.Contains(c.Text, "✓ 1 of 1 step")
	})
	if _, err := os.Stat(filepath.Join(m.dir, "restarted-export")); err != nil {
		t.Error(err)
	}
}

func TestAlertResolvesInItsThreadWhateverThePattern(t *testing.T) {
	m, url := newHookTeam(t)
	m.sign(`!trigger prod hello.yaml --match="^Firing: Disk"`)
	const body = `{"status": %q, "groupKey": %q, "alerts": [{"labels": {"alertname": %[2]q}, "startsAt": "2026-01-01T00:00:00Z"}]}`
	for _, alert := range [][]any{{"firing", "CPU"}, {"resolved", "CPU"}, {"firing", "Disk"}, {"resolved", "Disk"}} {
		submit(t, url, hookToken, fmt.Appendf(nil, body, alert...))
	}
	if over := m.WaitText("✓ Over"); over.Thread != m.WaitText("⚠ Alert").TS || strings.Contains(m.screen(), "CPU") {
		t.Errorf("only the disk's alert belongs here, in one thread:\n%s", m.Transcript())
	}
}

func TestTriggerIsMappedAnewAndLosesItsWebhookAloud(t *testing.T) {
	m, url := newHookTeam(t)
	_, code := m.sign("!trigger prod restart.yaml service=$.old")
	m.sign("!schedules update " + code + " restart.yaml service=$.labels['app.name']")
	submit(t, url, hookToken, []byte(`{"old": "wrong", "labels": {"app.name": "export"}}`))
	m.WaitText("✓ 1 of 1 step")
	if _, err := os.Stat(filepath.Join(m.dir, "restarted-export")); err != nil {
		t.Error(err)
	}

	m.bot.kill()
	m.launch(t, m.model, strings.Replace(m.config, "{token:", "{channels: [C0OTHER], token:", 1))
	eventually(t, "no trigger listens", func() bool {
		return submit(t, url, hookToken, []byte(`{"title": "not for them"}`)) == http.StatusServiceUnavailable
	})
	m.waitIn(m.DM(m.carol), "Its webhook is no longer open")
	if said := m.answer("!schedules update " + code); !strings.Contains(said, "not open to you here") || strings.Contains(m.screen(), "not for them") {
		t.Errorf("the webhook is still within reach:\n%s", m.Transcript())
	}
}

func TestTriggerAsPeopleTypeIt(t *testing.T) {
	m, _ := newHookTeam(t)
	if said := m.answer("!trigger " + m.alice.ID + " hello.yaml"); !strings.Contains(said, "would never fire") {
		t.Errorf("a person is taken for a bot: %s", said)
	}
	const brief = "Check env=prod with df -h first."
	if card, _ := m.sign("!trigger prod investigate " + brief); !strings.Contains(card.Text, brief) {
		t.Errorf("the instructions have changed: %s", card)
	}
}

func TestSignedBodyCountsOnceAndItsSenderIsToldEvenAfterARestart(t *testing.T) {
	m, url := newHookTeam(t)
	m.sign("!trigger prod hello.yaml")
	const body = `{"title":"Disk full"}`
	mac := hmac.New(sha256.New, []byte(hookToken))
	mac.Write([]byte(body))
	send := func(id string) (status int) {
		eventually(t, "the hook answers", func() bool {
			status = submit(t, url, "none", []byte(body), "X-GitHub-Delivery", id, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
			return status != 0
		})
		return status
	}
	first := send("1")
	m.bot.kill()
	m.launch(t, m.model, m.config)
	if got := []int{first, send("1"), send("2")}; !slices.Equal(got, []int{http.StatusOK, http.StatusOK, http.StatusConflict}) {
		t.Errorf("a delivery, its retry and a replay were answered %v", got)
	}
}
