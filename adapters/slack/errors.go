package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
)

// defaultRetryAfter is the wait after a rate limit that names none.
const defaultRetryAfter = 5 * time.Second

// setupError is a fault that only the operator can mend. It ends Listen.
// To Put's caller it is passing, so that cards are still due after the repair.
type setupError struct{ reason string }

func (e *setupError) Error() string { return e.reason }

// errorCode is Slack's name for err, or "" if Slack did not answer with one.
func errorCode(err error) string {
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	return response.Err
}

func httpStatus(err error) int {
	status, _ := errors.AsType[slack.StatusCodeError](err)
	return status.Code
}

// retryAfter reports whether err is a rate limit, and how long it lasts.
func retryAfter(err error) (time.Duration, bool) {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return limited.RetryAfter, true
	}
	code := errorCode(err)
	if code == "ratelimited" || code == "rate_limited" || httpStatus(err) == http.StatusTooManyRequests {
		return defaultRetryAfter, true
	}
	return 0, false
}

// rejection returns what is wrong with the token that met err, or nil if it is not at fault.
func (k tokenKind) rejection(err error) *setupError {
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	switch response.Err {
	case "missing_scope":
		if k == botToken {
			return missingScopes(cmp.Or(response.Needed, "that a call needs"))
		}
		fallthrough
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return &setupError{fmt.Sprintf("Slack rejected %s (%s): set it to %s", k.variable, response.Err, k.source)}
	}
	return nil
}

func missingScopes(names string) *setupError {
	return &setupError{"The Slack app lacks the scope " + names +
		": add it under OAuth & Permissions at https://api.slack.com/apps, then reinstall the app"}
}

// explain puts the failure of a call made with the bot token in the terms of package chat.
func (a *Adapter) explain(act string, err error) error {
	if err == nil {
		return nil
	}
	if after, ok := retryAfter(err); ok {
		return &chat.RateLimitedError{After: after}
	}
	if fault := botToken.rejection(err); fault != nil {
		select {
		case a.rejected <- fault:
		default: // Listen has a reason to end already
		}
		return fault
	}
	code := errorCode(err)
	switch code {
	case "", "internal_error", "fatal_error", "service_unavailable", "request_timeout",
		"team_added_to_org", "org_login_required", "message_limit_exceeded", "update_failed", "fetch_members_failed":
		return fmt.Errorf("%s in Slack: %w", act, err)
	}
	return &chat.RefusedError{Reason: fmt.Sprintf("Slack would not %s (%s): %s", act, code, remedy(code))}
}

// explainOptional is [Adapter.explain] for a call that needs a scope which the bot can run without.
func (a *Adapter) explainOptional(act, scope string, err error) error {
	if errorCode(err) == "missing_scope" {
		return &chat.RefusedError{Reason: fmt.Sprintf("Slack would not %s. %s", act, missingScopes(scope))}
	}
	return a.explain(act, err)
}

func refusesBlocks(err error) bool {
	code := errorCode(err)
	return code == "invalid_blocks" || code == "invalid_blocks_format" || code == "msg_blocks_too_long"
}

func remedy(code string) string {
	switch code {
	case "not_in_channel", "channel_not_found":
		return "the bot is not in the channel; add it with /invite"
	case "is_archived":
		return "the channel is archived; unarchive it or use another"
	case "user_not_in_channel":
		return "the person is not in the channel; they can ask again in a DM"
	case "user_not_found", "user_not_visible", "user_disabled", "cannot_dm_bot":
		return "the account is unknown, deactivated or a bot's; name another person"
	case "plan_upgrade_required":
		return "user groups need a paid Slack plan; list the people by their member ids"
	case "restricted_action_thread_locked":
		return "the thread is locked; start a new one"
	case "restricted_action", "restricted_action_read_only_channel":
		return "posting is restricted; ask a workspace admin to let the bot post in the channel"
	case "file_not_found", "file_deleted", "not_visible", "access_denied":
		return "the file is deleted or hidden from the bot; share it again"
	case "file_uploads_disabled", "file_uploads_except_images_disabled", "file_upload_size_restricted", "file_type_not_allowed":
		return "the workspace restricts uploads; ask a workspace admin"
	}
	return "look the code up at https://docs.slack.dev/reference/methods"
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*chat.RefusedError](err)
	return ok
}
