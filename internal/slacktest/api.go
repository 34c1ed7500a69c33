package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"
)

// method is one method of the Web API.
type method struct {
	serve     func(*Server, params) (object, *refusal)
	token     string
	scope     string // empty if there is none, or if it depends on the channel
	perMinute int
	arguments string
}

const (
	contentArguments = "channel text blocks mrkdwn parse link_names unfurl_links unfurl_media "
	listingArguments = "channel cursor limit oldest latest include_all_metadata "
)

// PostBurst is how many posts a channel takes at once. Slack allows one a second, and "short bursts".
const PostBurst = 3

var methods = map[string]method{
	"apps.connections.open": {(*Server).connectionsOpen, AppToken, "", 100, ""},
	"auth.test":             {(*Server).authTest, BotToken, "", 100, ""},
	"chat.postMessage":      {(*Server).postMessage, BotToken, "chat:write", 60, contentArguments + "thread_ts metadata"},
	"chat.postEphemeral":    {(*Server).postEphemeral, BotToken, "chat:write", 100, contentArguments + "thread_ts user"},
	"chat.update":           {(*Server).update, BotToken, "chat:write", 50, contentArguments + "ts metadata"},
	"chat.delete":           {(*Server).chatDelete, BotToken, "chat:write", 50, "channel ts"},
	"conversations.history": {(*Server).history, BotToken, "", 50, listingArguments},
	"conversations.replies": {(*Server).replies, BotToken, "", 50, listingArguments + "ts"},
	"conversations.info":    {(*Server).conversationsInfo, BotToken, "", 50, "channel include_locale include_num_members"},
	"conversations.members": {(*Server).conversationsMembers, BotToken, "", 100, "channel cursor limit"},
	"conversations.open":    {(*Server).conversationsOpen, BotToken, "im:write", 50, "users return_im"},
	"usergroups.users.list": {(*Server).groupMembers, BotToken, "usergroups:read", 20, "usergroup"},
	"users.conversations":   {(*Server).usersConversations, BotToken, "", 50, "types cursor limit exclude_archived"},
	"users.info":            {(*Server).usersInfo, BotToken, "users:read", 100, "user include_locale"},
	"views.open":            {(*Server).viewsOpen, BotToken, "", 100, "trigger_id view"},
	"views.publish":         {(*Server).viewsPublish, BotToken, "", 100, "user_id view"},

	"files.info":                   {(*Server).filesInfo, BotToken, "files:read", 100, "file"},
	"files.getUploadURLExternal":   {(*Server).getUploadURL, BotToken, "files:write", 100, "filename length"},
	"files.completeUploadExternal": {(*Server).completeUpload, BotToken, "files:write", 100, "files channel_id thread_ts blocks"},
}

// Call is one request to the Web API.
type Call struct {
	Method string
	Params map[string]string // without the token
	Error  string            // Slack's code, or "HTTP 500"; empty if the call took effect
	// Message is what a call that posted or edited a message left it showing.
	Message Message
}

// Calls returns the requests so far for the given methods, or for all, oldest first.
func (s *Server) Calls(methods ...string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return len(methods) > 0 && !slices.Contains(methods, c.Method) })
}

type params map[string]string

func (p params) flag(name string) bool { return p[name] == "true" || p[name] == "1" }

// refusal is an answer other than "ok".
type refusal struct {
	code   string
	status int
	after  time.Duration
	needed string
	defect string // what is wrong with the request, if that is the cause
}

func refuse(code string) *refusal { return &refusal{code: code} }

func malformed(code, format string, args ...any) *refusal {
	return &refusal{code: code, defect: fmt.Sprintf(format, args...)}
}

func (no *refusal) writeHeader(w http.ResponseWriter, usual int) {
	if no.after > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(no.after.Seconds()))))
	}
	w.WriteHeader(cmp.Or(no.status, usual))
}

func (s *Server) need(scope string) *refusal {
	if scope == "" || s.app.may(scope) {
		return nil
	}
	no := &refusal{code: "missing_scope", needed: scope}
	if s.opts.App == nil {
		no.defect = "the manifest lacks " + scope
	}
	return no
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the bot was stopped or killed
	}
	reply, no, fault := s.call(r, body)
	if !fault.release(s.t.Context(), r.Context()) {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.app.Scopes, ","))
	if no != nil {
		reply = object{"error": no.code, "needed": no.needed}
		no.writeHeader(w, http.StatusOK)
	}
	reply["ok"] = no == nil
	_ = json.NewEncoder(w).Encode(reply) // the bot may be gone
}

// call answers a request and records it.
func (s *Server) call(r *http.Request, body []byte) (reply object, no *refusal, fault Fault) {
	name := r.PathValue("method")
	p, token, no := readParams(r, body)
	defer s.change()()
	if no == nil {
		fault = s.nextFault(name)
		if no = fault.refusal(); no == nil {
			no = s.admit(name, token, p)
		}
	}
	if no == nil {
		reply, no = methods[name].serve(s, p)
	}
	call := Call{Method: name, Params: p}
	if ts, ok := cmp.Or(reply["ts"], reply["message_ts"]).(string); ok && no == nil {
		call.Message = *s.message(p["channel"], ts)
	}
	s.record(call, no)
	return reply, no, fault
}

// record keeps a call, and fails the test if it was malformed.
func (s *Server) record(call Call, no *refusal) {
	if no != nil {
		call.Error = no.code
		if no.defect != "" {
			s.t.Errorf("slacktest: %s: %s: %s\n%.2000s", call.Method, no.code, no.defect, fmt.Sprint(call.Params))
		}
	}
	s.calls = append(s.calls, call)
}

func readParams(r *http.Request, body []byte) (p params, token string, no *refusal) {
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if strings.HasPrefix(r.PathValue("method"), "views.") && strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		p, no = jsonParams(body)
		return p, bearer, no
	}
	if r.URL.RawQuery != "" || len(body) > 0 && r.Header.Get("Content-Type") != "application/x-www-form-urlencoded" {
		return nil, "", malformed("invalid_post_type", "only a form in the body is modelled")
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, "", malformed("invalid_form_data", "%v", err)
	}
	p = params{}
	for name, values := range form {
		if p[name] = values[0]; len(values) > 1 || !utf8.ValidString(values[0]) {
			return nil, "", malformed("invalid_form_data", "%s is repeated or is not UTF-8", name)
		}
	}
	delete(p, "token")
	return p, cmp.Or(bearer, form.Get("token")), nil
}

// jsonParams spells the members of a JSON body as a form would.
func jsonParams(body []byte) (params, *refusal) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(body, &members); err != nil {
		return nil, malformed("invalid_json", "%v", err)
	}
	p := params{}
	for name, raw := range members {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		p[name] = text
	}
	return p, nil
}

// admit makes the checks that every method shares.
func (s *Server) admit(name, token string, p params) *refusal {
	m, ok := methods[name]
	switch {
	case !ok:
		return malformed("unknown_method", "the method is not modelled")
	case token == "":
		return refuse("not_authed")
	case token != BotToken && token != AppToken:
		return refuse("invalid_auth")
	case token != m.token:
		return refuse("not_allowed_token_type")
	}
	for argument := range p {
		if !slices.Contains(strings.Fields(m.arguments), argument) {
			return malformed("invalid_arguments", "the argument %s is not modelled", argument)
		}
	}
	if no := s.need(m.scope); no != nil || s.opts.NoRateLimits {
		return no
	}
	if name == "chat.postMessage" {
		return s.spend(name+p["channel"], m.perMinute, PostBurst)
	}
	return s.spend(name, m.perMinute, m.perMinute)
}

func (s *Server) spend(allowance string, perMinute, burst int) *refusal {
	bucket := s.buckets[allowance]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(float64(perMinute)/60*s.opts.RateScale), burst)
		s.buckets[allowance] = bucket
	}
	now := time.Now()
	turn := bucket.ReserveN(now, 1)
	if wait := turn.DelayFrom(now); wait > 0 {
		turn.CancelAt(now)
		return Fault{RetryAfter: wait}.refusal()
	}
	return nil
}
