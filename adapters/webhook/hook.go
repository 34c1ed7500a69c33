package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxSkew is how far from now a signed timestamp may be.
const maxSkew = 5 * time.Minute

// Hook holds the credentials of one webhook. Either is enough, and an empty one admits nobody.
type Hook struct {
	Token  string // sent as a bearer token, or as the password of basic auth
	Secret string // the key of an HMAC-SHA256 of the body
}

// admits does the same work whichever credentials the hook has, and however nearly they match.
// For a request that only a signature vouches for, seal is the digest of all that was signed.
func (h Hook) admits(r *http.Request, body []byte, now time.Time) (seal string, ok bool) {
	given, want := sha256.Sum256([]byte(token(r))), sha256.Sum256([]byte(h.Token)) // so that no length shows
	stamp := firstHeader(r.Header, "X-Grafana-Alerting-Timestamp", "X-Grafana-Alerting-Signature-Timestamp")
	byToken, bySecret := hmac.Equal(given[:], want[:]), signed(r.Header, stamp, body, h.Secret, now)
	if byToken && h.Token != "" {
		return "", true
	}
	return digest("signed", stamp, string(body)), bySecret && h.Secret != ""
}

func token(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// signed checks GitHub's signature, Grafana's, Sentry's or PagerDuty's, which lists one for each of its secrets.
// If Grafana is given a header for a timestamp, it signs that too, and an old request cannot be used again.
func signed(header http.Header, stamp string, body []byte, secret string, now time.Time) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	if stamp != "" {
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > maxSkew {
			return false
		}
		mac.Write([]byte(stamp + ":"))
	}
	mac.Write(body)
	want := mac.Sum(nil)
	signatures := firstHeader(header, "X-Hub-Signature-256", "X-Grafana-Alerting-Signature", "Sentry-Hook-Signature", "X-PagerDuty-Signature")
	for signature := range strings.SplitSeq(signatures, ",") {
		digits := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(signature), "sha256="), "v1=")
		if given, err := hex.DecodeString(digits); err == nil && hmac.Equal(given, want) {
			return true
		}
	}
	return false
}
