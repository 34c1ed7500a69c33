package matrix

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"maunium.net/go/mautrix"

	"github.com/reprise/reprise/bot/chat"
)

// setupError is a fault that only the operator can mend.
type setupError struct{ error }

func misconfigured(format string, args ...any) error { return &setupError{fmt.Errorf(format, args...)} }

// explain turns the homeserver's answer into the errors of package chat.
func explain(act string, err error) error {
	failed, ok := errors.AsType[mautrix.HTTPError](err)
	switch {
	case err == nil:
		return nil
	case ok && failed.IsStatus(http.StatusTooManyRequests):
		return &chat.RateLimitedError{After: retryAfter(failed)}
	// A 4xx with no Matrix error in it is a proxy's, and a 401 is for the listener to mend.
	case ok && failed.RespError != nil && failed.Response.StatusCode/100 == 4 && !failed.IsStatus(http.StatusUnauthorized):
		return &chat.RefusedError{Reason: fmt.Sprintf("The homeserver would not let me %s (%s: %s). Check that I am in the room and may post there.",
			act, failed.RespError.ErrCode, failed.RespError.Err)}
	}
	return fmt.Errorf("%s: %w", act, err)
}

func retryAfter(failed mautrix.HTTPError) time.Duration {
	if failed.RespError != nil {
		if ms, _ := failed.RespError.ExtraData["retry_after_ms"].(float64); ms > 0 {
			return time.Duration(ms) * time.Millisecond
		}
	}
	seconds, _ := strconv.Atoi(failed.Response.Header.Get("Retry-After"))
	return time.Duration(max(seconds, 1)) * time.Second
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*chat.RefusedError](err)
	return ok
}

// unlessRefused drops an error that trying again would not mend.
func unlessRefused(err error) error {
	if isRefusal(err) {
		return nil
	}
	return err
}
