package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// spy counts the failures that a server reports.
type spy struct {
	testing.TB
	failures atomic.Int32
}

func (s *spy) Errorf(string, ...any) { s.failures.Add(1) }

func post(t *testing.T, url, key, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

const (
	user   = `{"role":"user","content":"hi"}`
	call   = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
	result = `{"role":"tool","tool_call_id":"a","content":"r"}`
)

func chat(fields string, messages ...string) string {
	return `{"model":"m","stream":true,"stream_options":{"include_usage":true},` + fields + `"messages":[` + strings.Join(messages, ",") + `]}`
}

func responses(items ...string) string {
	return `{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],"input":[` + strings.Join(items, ",") + `]}`
}

func tools(n int, name, schema string) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf(`{"type":"function","function":{"name":"%s%d","parameters":%s}}`, name, i, schema))
	}
	return `"tools":[` + strings.Join(all, ",") + `],`
}

func TestInvalidRequestsAreRefusedAndFailTheTest(t *testing.T) {
	const schema = `{"type":"object","properties":{}}`
	for want, body := range map[string]string{
		"no messages":           chat(""),
		"unknown field":         chat(`"colour":1,`, user),
		"has no content":        chat("", `{"role":"user"}`),
		"not followed by":       chat("", user, call),
		"answers no open call":  chat("", user, result),
		"used twice":            chat("", user, call, result, call, result),
		"must alternate":        chat("", user, call, result, user),
		"not a JSON object":     chat("", user, strings.Replace(call, "{}", "{", 1), result),
		"only allowed with":     chat(`"tool_choice":"none",`, user),
		"does not match":        chat(tools(1, "a.b", schema), user),
		"at most 128":           chat(tools(129, "f", schema), user),
		"must have type":        chat(tools(1, "f", `{}`), user),
		"must not have oneOf":   chat(tools(1, "f", `{"type":"object","properties":{},"anyOf":[{}]}`), user),
		"array has no items":    chat(tools(1, "f", `{"type":"object","properties":{"a":{"type":"array"}}}`), user),
		"No reply is queued":    chat(tools(128, "f", schema), user, call, result),
		"store must be false":   strings.Replace(responses(user), "false", "true", 1),
		"could not be verified": responses(user, `{"type":"reasoning","summary":[],"encrypted_content":"x"}`),
		"their results":         responses(user, `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`, user),
	} {
		test, path := &spy{TB: t}, "/chat/completions"
		if strings.Contains(body, `"input"`) {
			path = "/responses"
		}
		status, answer := post(t, New(test).URL()+path, Key, body)
		if status != http.StatusBadRequest || !strings.Contains(answer, want) || test.failures.Load() != 1 {
			t.Errorf("want %q, got %d %s and %d failures", want, status, answer, test.failures.Load())
		}
	}
}

func TestAWrongKeyIsRefused(t *testing.T) {
	test := &spy{TB: t}
	if status, _ := post(t, New(test).URL()+"/responses", "wrong", responses(user)); status != http.StatusUnauthorized || test.failures.Load() != 1 {
		t.Errorf("status %d and %d failures", status, test.failures.Load())
	}
}

func TestTheQueueGoesBeforeTheScript(t *testing.T) {
	s := New(t)
	s.Script(func(r Request) Reply { return Reply{Status: http.StatusConflict, Text: r.Messages[0].Text} })
	s.Queue(Reply{Text: "queued"})
	for i, want := range []int{http.StatusOK, http.StatusConflict} {
		if pending := s.Pending(); pending != 1-i {
			t.Errorf("%d pending before request %d", pending, i)
		}
		if status, answer := post(t, s.URL()+"/chat/completions", Key, chat("", user)); status != want {
			t.Errorf("request %d: %d %s", i, status, answer)
		}
	}
}
