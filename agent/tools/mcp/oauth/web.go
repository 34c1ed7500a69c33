package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	maxDocument  = 1 << 20 // bytes
	maxRedirects = 5
	webTimeout   = 15 * time.Second
)

// web reaches the endpoints that a server names.
type web struct {
	server *url.URL
	client *http.Client
}

func newWeb(server *url.URL) web {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true // requests are rare
	return web{server, &http.Client{Transport: transport, Timeout: webTimeout, CheckRedirect: StayOnOrigin}}
}

// Origin is an address's scheme, host and port, in one spelling.
func Origin(u *url.URL) string {
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual)
}

// ErrRedirect is wrapped by the errors of [StayOnOrigin].
var ErrRedirect = errors.New("it redirects")

// StayOnOrigin is the redirect policy for requests that carry credentials.
func StayOnOrigin(next *http.Request, via []*http.Request) error {
	switch {
	case Origin(next.URL) != Origin(via[0].URL):
		return fmt.Errorf("%w to %s, where credentials do not follow", ErrRedirect, Origin(next.URL))
	case next.Method != via[0].Method:
		return fmt.Errorf("%w in a way that drops the request's body", ErrRedirect)
	case len(via) > maxRedirects:
		return fmt.Errorf("%w more than %d times", ErrRedirect, maxRedirects)
	}
	return nil
}

// Bare is err without the address that net/http adds, which may hold a key.
func Bare(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// endpoint parses an address that may be trusted with credentials.
func (w web) endpoint(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err == nil && u.Hostname() != "" && u.User == nil {
		host := strings.ToLower(u.Hostname())
		ip, _ := netip.ParseAddr(host)
		near := host == strings.ToLower(w.server.Hostname()) || host == "localhost" || ip.IsLoopback()
		if u.Scheme == "https" || u.Scheme == "http" && near {
			return u, nil
		}
	}
	return nil, fmt.Errorf("it names the OAuth endpoint %.200q, which is neither https nor on its own host or loopback", address)
}

// errAbsent reports that an address has no such document.
var errAbsent = errors.New("it was refused")

// exchange gets a JSON document, or posts one if body is not nil, and decodes the answer.
func (w web) exchange(ctx context.Context, address string, body, answer any) error {
	u, err := w.endpoint(address)
	if err != nil {
		return err
	}
	method, payload := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return Bare(err)
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := w.client.Do(request)
	if errors.Is(err, ErrRedirect) { // as to a sign-in page
		return fmt.Errorf("%w: %w", errAbsent, Bare(err))
	} else if err != nil {
		return fmt.Errorf("reach %s: %w", Origin(u), Bare(err))
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxDocument))
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("%s answered HTTP %d; try again later", Origin(u), response.StatusCode)
	case response.StatusCode >= http.StatusMultipleChoices:
		var failure struct{ Error string }
		_ = decoder.Decode(&failure) // the status is enough
		return fmt.Errorf("%w with HTTP %d%s", errAbsent, response.StatusCode, reason(failure.Error))
	case decoder.Decode(answer) != nil:
		return fmt.Errorf("%w: the answer is not the expected JSON, of at most %d MiB", errAbsent, maxDocument>>20)
	}
	return nil
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// reason quotes an OAuth error code. Anything freer could echo a credential.
func reason(code string) string {
	if !errorCode.MatchString(code) {
		return ""
	}
	return " (" + code + ")"
}
