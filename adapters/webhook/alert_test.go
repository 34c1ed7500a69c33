package webhook

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/testenv"
)

func recorded(t testing.TB) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Data(t, "alerts"), "*.json"))
	bodies := map[string]string{}
	for _, path := range paths {
		body, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		bodies[strings.TrimSuffix(filepath.Base(path), ".json")] = string(body)
	}
	return bodies
}

func checkBounds(t *testing.T, a Alert) {
	t.Helper()
	all := a.Title + a.Text + string(a.Body)
	if a.Key == "" || a.Group == "" || a.Title == "" || len(a.Title) > chat.MaxAlertTitle || strings.ContainsAny(a.Title, "\r\n") ||
		len(a.Text) > chat.MaxAlertText || !utf8.ValidString(all) || strings.Contains(all, "\x00") || !json.Valid(a.Body) {
		t.Fatalf("out of bounds: %q, %d bytes of %.500q", a.Title, len(a.Text), a.Text)
	}
}

func TestRecordedBodies(t *testing.T) {
	// The start of the title, and something in the text.
	want := map[string][2]string{
		"alertmanager-firing":           {"Firing: Fire – Something is on fire", "Source: http://localhost:9090/graph?g0.expr=vector%28666%29&g0.tab=1"},
		"alertmanager-resolved":         {"Resolved: Fire", "Resolved at 2018-11-04T22:48:13"},
		"alertmanager-grouped":          {"Firing (2): High CPU Temperature", "17.625C"},
		"alertmanager-grouped-2017":     {"Firing (11): LoadAverage_15MIN, ", "value: 122"},
		"grafana-firing":                {"Firing: Memory (copy) – High memory usage", "viewPanel=2"},
		"grafana-mixed":                 {"Firing: Second webhook test", "Test alert: Resolved at"},
		"github-workflow-run-completed": {"ci(action): update actions/setup-node digest to 8c91899 – completed – success", "Link: https://github.com/octo-org/octo-repo/actions/runs/"},
		"pagerduty-v3-triggered":        {"Test Incident 3 – incident.triggered", "Link: https://example.pagerduty.com/incidents/PFQZPSY"},
		"sentry-issue-created":          {"Exception: Custom exception! – created", "culprit: __main__ in <module>"},
	}
	bodies := recorded(t)
	if len(bodies) < len(want) {
		t.Fatalf("only %d bodies", len(bodies))
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			a := alertOf(t, body)
			checkBounds(t, a)
			t.Logf("%s\n%s", a.Title, a.Text)
			if !strings.HasPrefix(a.Title, want[name][0]) || !strings.Contains(a.Text, want[name][1]) ||
				a.Resolved != (name == "alertmanager-resolved") || string(a.Body) != body {
				t.Errorf("resolved is %v; want %q", a.Resolved, want[name])
			}
		})
	}
}

func TestResolvedJoinsItsGroup(t *testing.T) {
	bodies := recorded(t)
	incident, issue := bodies["pagerduty-v3-triggered"], bodies["sentry-issue-created"]
	for first, then := range map[string]string{
		bodies["alertmanager-firing"]: bodies["alertmanager-resolved"],
		incident:                      strings.ReplaceAll(incident, "triggered", "resolved"),
		issue:                         strings.ReplaceAll(issue, "unresolved", "resolved"),
	} {
		if a, b := alertOf(t, first), alertOf(t, then); a.Group != b.Group || a.Key == b.Key || a.Resolved || !b.Resolved {
			t.Errorf("%q is not resolved by %q", a.Title, b.Title)
		}
	}
}

// notification is Alertmanager's body for alerts written "host status start". What may change between repeats does.
func notification(group string, alerts ...string) string {
	var list []string
	for _, alert := range alerts {
		f := strings.Fields(alert)
		list = append(list, fmt.Sprintf(`{"labels":{"alertname":"Down","host":%q},"status":%q,"startsAt":"2027-01-01T%s:00Z","endsAt":%[4]q,"annotations":{"seen":%[4]q}}`,
			f[0], f[1], f[2], time.Now().Format(time.RFC3339)))
	}
	return fmt.Sprintf(`{"groupKey":%q,"alerts":[%s]}`, group, strings.Join(list, ","))
}

func TestKeysThroughAnIncident(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys []string
		other := alertOf(t, notification("other", "a firing 09:00"))
		for i, step := range []struct {
			repeat bool
			alerts []string
		}{
			{false, []string{"a firing 09:00"}},
			{true, []string{"a firing 09:00"}},
			{false, []string{"a firing 09:00", "b firing 09:00"}},
			{true, []string{"b firing 09:00", "a firing 09:00"}},
			{false, []string{"a resolved 09:00", "b firing 09:00"}},
			{true, []string{"b firing 09:00"}},
			{false, []string{"b resolved 09:00"}},
			{true, []string{"b resolved 09:00"}},
			{false, []string{"a firing 15:00"}},
			{false, []string{"a resolved 15:00"}},
		} {
			time.Sleep(4 * time.Hour) // on the fake clock
			a := alertOf(t, notification("g", step.alerts...))
			if slices.Contains(keys, a.Key) != step.repeat || a.Key == other.Key || a.Group == other.Group ||
				a.Group != alertOf(t, notification("g", "z firing 00:00")).Group {
				t.Errorf("step %d, %v: key %s after %v", i, step.alerts, a.Key, keys)
			}
			keys = append(keys, a.Key)
		}
	})
}

func TestKeysOfOtherBodies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := alertOf(t, small).Key
		time.Sleep(59 * time.Second) // on the fake clock, which starts on the minute
		if alertOf(t, small).Key != first || alertOf(t, "{}").Key == first {
			t.Error("within a minute, the key does not follow the body")
		}
		time.Sleep(time.Second)
		if alertOf(t, small).Key == first {
			t.Error("the next minute has the same key")
		}
		for _, header := range []string{"Idempotency-Key", "X-GitHub-Delivery"} {
			body := notification("g", "a firing 09:00")
			key := alertOf(t, body, header, "1").Key
			if time.Sleep(time.Hour); alertOf(t, small, header, "1").Key != key || alertOf(t, body, header, "2").Key == key {
				t.Errorf("%s does not decide the key", header)
			}
		}
	})
}

func TestLargeBodiesSayWhatIsLeftOut(t *testing.T) {
	for body, end := range map[string]string{
		notification("g", slices.Repeat([]string{"a firing 09:00"}, 4000)...): " more.",
		`{"alerts":[{"labels":{}}` + strings.Repeat(",1", maxAlerts) + "]}":   "… and more.",
		"[" + strings.Repeat("1,", 400_000) + "1]":                            "… and more.",
		`{"url":"https://example.org/` + strings.Repeat("x", maxLink) + `"}`:  "too long to show)",
		strings.Repeat("[", 5000) + strings.Repeat("]", 5000):                 "…",
	} {
		a := alertOf(t, body)
		if checkBounds(t, a); !strings.HasSuffix(a.Text, end) {
			t.Errorf("%.30s… ends %q", body, a.Text[max(len(a.Text)-50, 0):])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, body := range []string{
		small, "null", `"hi"`, "[1,[2]]", "\uFEFF{}", "payload=%7B%7D", "{\"title\":\"a\\n\\u0000\\ud800\xff\"}", `{"issue":{"id":1}}`,
		`{"alerts":[{"labels":{}},7],"truncatedAlerts":3}`, notification("g", "a firing 09:00", "b resolved 09:00"),
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		a, ok := parse(request{hook: "ops", body: body})
		if !ok {
			if json.Valid(body) {
				t.Fatal("JSON was refused")
			}
			return
		}
		checkBounds(t, a)
		if again, _ := parse(request{hook: "ops", body: body}); again.Key != a.Key || again.Group != a.Group || again.Text != a.Text {
			t.Fatal("the same body was read in two ways")
		}
	})
}
